"""Each library example runs for a few updates on each game."""

import importlib.util
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
# In one process, as starting Ray and importing RLlib take longer than the updates.
EACH_RLLIB_GAME = """
import runpy, sys
for game in ("doom", "moba", "duel"):
    sys.argv = ["rllib_ppo.py", game, "4096"]
    runpy.run_path("rllib_ppo.py")
"""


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
def test_rllib_trains(python_with_ray):
    assert python_with_ray(EACH_RLLIB_GAME, EXAMPLES).count(" episodes") == 3
