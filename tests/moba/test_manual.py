"""The manual's examples run, and its tables agree with the code."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.benchmarks.studies.balance import duel
from doom_hrl_envs.moba.catalog import HEROES, STAT_LIMITS, Skill, read_hero
from doom_hrl_envs.moba.layout import BLOCKS, NEW_BLOCKS, observation_span
from doom_hrl_envs.moba.opponents import Bot
from doom_hrl_envs.moba.state import WIN
from doom_hrl_envs.wrappers.curriculum_schedule import Schedule

ROOT = Path(__file__).parents[2]


def code_blocks(page, language):
    blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert blocks
    return blocks


def observation_tables():
    lines = []
    for block in BLOCKS + NEW_BLOCKS:
        span, size = observation_span(block.name), sum(field.size for field in block.fields)
        shape = f"{block.rows} rows of {size}" if block.rows > 1 else f"{size} values"
        lines += [f"## `{block.name}`" + ", in version 1" * (block in NEW_BLOCKS), ""]
        lines += [f"`[{span.start}:{span.stop}]`, {shape}: {block.meaning}.", ""]
        lines += ["| offset | field | meaning |", "|---|---|---|"]
        offset = 0
        for field in block.fields:
            lines.append(f"| {offset} | `{field.name}` | {field.meaning} |")
            offset += field.size
        lines.append("")
    return "\n".join(lines)


def test_the_observation_page_is_the_layout():
    """To bring the page up to date, run this file with Python."""
    assert (ROOT / "docs/moba-observation.md").read_text().endswith(observation_tables())


@pytest.mark.parametrize(
    "page", ["moba", "moba-hierarchy", "moba-observation", "moba-rewards", "moba-rules", "moba-v1"]
)
def test_a_pages_python_runs(page):
    exec("\n".join(code_blocks(f"{page}.md", "python")), {})


def test_the_hero_page_names_every_number_and_its_example_can_win(tmp_path):
    page = (ROOT / "docs/moba-heroes.md").read_text()
    assert [key for key in (*STAT_LIMITS, *Skill.model_fields) if f"`{key}`" not in page] == []
    (tmp_path / "hero.toml").write_text(code_blocks("moba-heroes.md", "toml")[0])
    assert read_hero(tmp_path / "hero.toml")["name"] == b"rime"
    reports = duel(Bot("hard"), Bot("hard"), [(tmp_path / "hero.toml", h) for h in HEROES], 64, 0)
    assert 0.3 < np.mean(reports["outcome"] == WIN) < 0.7


def test_the_reward_pages_example_loads(tmp_path):
    (tmp_path / "rewards.toml").write_text(code_blocks("moba-rewards.md", "toml")[0])
    assert Schedule(tmp_path / "rewards.toml", None).stage == 1


def run_example(name, argument, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, str(argument)])
    return runpy.run_path(str(ROOT / "examples" / name))


def test_the_replay_example(tmp_path, monkeypatch, capsys):
    run_example("moba_replay.py", tmp_path / "replay.mp4", monkeypatch)
    assert "the same match: True" in capsys.readouterr().out


if __name__ == "__main__":
    path = ROOT / "docs/moba-observation.md"
    path.write_text(path.read_text().partition("## `")[0] + observation_tables())
