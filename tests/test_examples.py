"""Each library example runs for a few updates on each game."""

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
    ("example", "more"),
    [
        *(("sb3_agents", [kind]) for kind in ("ppo", "maskable", "recurrent")),
        ("torchrl_ppo", []),
        ("single_file_ppo", []),
    ],
)
def test_an_example_trains(monkeypatch, capsys, game, example, more):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [example, game, "4096", *more])
    runpy.run_path(str(EXAMPLES / f"{example}.py"))
    assert "episodes" in capsys.readouterr().out


def test_rllib_trains(python_with_ray):
    assert python_with_ray(EACH_RLLIB_GAME, EXAMPLES).count(" episodes") == 3
