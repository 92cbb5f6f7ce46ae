"""Each library example runs for a few updates on each game."""

import importlib.util
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("game", ["doom", "moba"])
@pytest.mark.parametrize(
    ("library", "example", "more"),
    [
        *(("sb3_contrib", "sb3_agents", [kind]) for kind in ("ppo", "maskable", "recurrent")),
        ("torchrl", "torchrl_ppo", []),
        ("torch", "single_file_ppo", []),
    ],
)
def test_an_example_trains(monkeypatch, capsys, game, library, example, more):
    pytest.importorskip(library)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [example, game, "4096", *more])
    runpy.run_path(str(EXAMPLES / f"{example}.py"))
    assert "episodes" in capsys.readouterr().out


@pytest.mark.skipif(not importlib.util.find_spec("tree"), reason="needs RLlib's dependencies")
@pytest.mark.parametrize("game", ["doom", "moba", "duel"])
def test_rllib_trains(ray_environment, game):
    command = [sys.executable, EXAMPLES / "rllib_ppo.py", game, "4096"]
    done = subprocess.run(command, env=ray_environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0 and "episodes" in done.stdout, done.stderr[-3000:]
