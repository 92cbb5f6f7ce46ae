"""Each library example runs for a few updates on each game."""

import re
import runpy
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"
QUICKER = ("tianshou_ppo", "skrl_ppo")
# The walk-through in short form: one update, and episodes of two seconds on few maps.
SHORTENED = {
    "= 3, 10_240": "= 1, 64",
    "n_steps=1024, batch_size=256": "n_steps=64",
    "time_limit=60)\n    curve": "time_limit=2, level='level1', workers=1)\n    curve",
    'mp4", time_limit=60': 'mp4", time_limit=2',
    "quick=True,": "quick=True, workers=1,",
    'report(mine, "report")': 'report(mine, "report", references=False)',
}
SHORT_PROTOCOL = """
from dataclasses import replace
from doom_hrl_envs.benchmarks.evaluation.protocols import PROTOCOLS as P
name = "doom-quick-validation-v1"
P[name] = replace(P[name], envs=P[name].envs[:1], time_limit=2.0)
"""
# In one process, as starting Ray and importing RLlib take longer than the updates.
EACH_RLLIB_GAME = """
import runpy, sys
for game in ("doom", "moba", "duel"):
    sys.argv = ["rllib_ppo.py", game, "4096"]
    runpy.run_path("rllib_ppo.py")
"""


@pytest.mark.parametrize("game", ["doom", "moba"])
@pytest.mark.parametrize(
    ("example", "more"),
    [
        *(("sb3_agents", [kind]) for kind in ("ppo", "maskable", "recurrent")),
        ("torchrl_ppo", []),
        ("tianshou_ppo", []),
        ("skrl_ppo", []),
        ("single_file_ppo", []),
    ],
)
def test_an_example_trains(monkeypatch, capsys, game, example, more):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(
        sys, "argv", [example, game, "2048" if example in QUICKER else "4096", *more]
    )
    runpy.run_path(str(EXAMPLES / f"{example}.py"))
    assert "episodes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("steps", "least"), [(40_000, 0.02), pytest.param(1_200_000, 0.8, marks=pytest.mark.slow)]
)
def test_dqn_with_hindsight_replay_reaches_goals(monkeypatch, steps, least):
    monkeypatch.setattr(sys, "argv", ["her_dqn", str(steps)])
    assert runpy.run_path(str(EXAMPLES / "her_dqn.py"))["reached"] > least


def test_rllib_trains(python_with_ray):
    assert python_with_ray(EACH_RLLIB_GAME, EXAMPLES).count(" episodes") == 3


def test_the_walk_through_runs_as_a_notebook_and_is_the_page(tmp_path):
    notebook = nbformat.read(EXAMPLES / "own_hierarchy.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    page = (EXAMPLES.parent / "docs/own-hierarchy.md").read_text()
    assert [cell.source for cell in cells] == re.findall("```py\n(.*?)\n```", page, re.S)
    for long, short in SHORTENED.items():
        (cell,) = [cell for cell in cells if long in cell.source]
        cell.source = cell.source.replace(long, short)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(SHORT_PROTOCOL))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [cell.outputs[-1]["data"]["text/html"] for cell in (cells[2], cells[-1])]
    assert "pass_rate" in shown[0] and "Options of mine" in shown[1]
    assert (tmp_path / "mine.mp4").exists() and (tmp_path / "report/report-routes-1.pdf").exists()
