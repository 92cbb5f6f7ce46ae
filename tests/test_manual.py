"""The manual's examples run, its links lead somewhere, and its tables agree with the code."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from doom_hrl_envs.benchmarks.studies import tiers
from doom_hrl_envs.signals import layout

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_PYTHON = [p for p in PAGES if "```python" in p.read_text() and "moba" not in p.name]


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall("```python\n(.*?)```", page.read_text(), re.S)), {})


@pytest.mark.parametrize("topic", ["libraries", "baselines"])
def test_an_sb3_example_runs(topic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        "\n".join(re.findall("```py\n(.*?)```", (ROOT / f"docs/{topic}.md").read_text(), re.S)), {}
    )
    assert list(tmp_path.glob("*.zip"))


def test_links_lead_to_files():
    links = [(p, link) for p in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", p.read_text())]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_readmes_scores_are_those_of_the_result_files():
    rows = re.findall(
        r"^\| `([\w-]+)`, .*\| ([\d.]+%) \| ([\d.]+) s \|$", PAGES[0].read_text(), re.M
    )
    assert len(rows) >= 4
    for agent, rate, seconds in rows:
        summary = json.loads((ROOT / f"benchmarks/results/{agent}.json").read_text())["summary"]
        assert (rate, seconds) == (f"{summary['pass_rate']:.1%}", f"{summary['pmat']:.1f}")


def test_the_environments_page_has_the_table_of_tiers():
    assert tiers.table(ROOT / "benchmarks") in (ROOT / "docs/environments.md").read_text()


@pytest.mark.parametrize(
    ("topic", "fields"),
    [("awareness", layout.FIELDS | layout.FIELDS_2), ("quest", layout.QUEST_FIELDS)],
)
def test_the_pages_have_the_awareness_layout(topic, fields):
    page = (ROOT / f"docs/{topic}.md").read_text()
    for name, field in fields.items():
        span = layout.SLICES[name]
        assert f"| {span.start}:{span.stop} | `{name}` | {field.meaning} |" in page


def test_the_training_pages_name_every_setting():
    from doom_hrl_envs.agents.doomnet.config import DoomNetConfig
    from doom_hrl_envs.agents.feudal.training import FeudalConfig
    from doom_hrl_envs.agents.memory.config import MemoryConfig
    from doom_hrl_envs.agents.perception.detector import DetectorConfig
    from doom_hrl_envs.agents.perception.vision import VisionConfig
    from doom_hrl_envs.agents.ppg.config import PpgConfig
    from doom_hrl_envs.agents.ppo.algorithm import PpoConfig
    from doom_hrl_envs.agents.starnet.config import StarNetConfig
    from doom_hrl_envs.agents.starnet_moba.algorithm import MobaStarNetConfig

    for config, pages in (
        (PpoConfig, ["training"]),
        (DoomNetConfig, ["training", "baselines"]),
        (FeudalConfig, ["training", "baselines"]),
        (StarNetConfig, ["training", "starnet"]),
        (MemoryConfig, ["training", "memory-agents"]),
        (PpgConfig, ["training", "ppg", "moba-league"]),
        (MobaStarNetConfig, ["training", "ppg", "moba-league", "moba-hierarchy"]),
        (DetectorConfig, ["perception", "detectors"]),
        (VisionConfig, ["perception"]),
    ):
        text = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
        assert [name for name in config.model_fields if f"`{name}`" not in text] == []


def test_maskable_ppo_trains_a_manager(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["example", "512"])
    example = runpy.run_path(str(ROOT / "examples/manager_maskable_ppo.py"))
    assert example["trace"].uses.sum() == example["model"].num_timesteps == 512
