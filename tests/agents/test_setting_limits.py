import pytest

from doom_hrl_envs.agents.doomnet.config import DoomNetConfig
from doom_hrl_envs.agents.ppg.config import PpgConfig


@pytest.mark.parametrize(
    ("kind", "name", "limit"),
    [
        (DoomNetConfig, "validation_episodes", 100),
        (PpgConfig, "validation_episodes", 4096),
        (DoomNetConfig, "exit_reward", 1e6),
        (PpgConfig, "checkpoint_seconds", 1e6),
    ],
)
def test_a_setting_is_refused_past_its_limit(kind, name, limit):
    values = {"env": "StarDoom-Level1-v0"} if kind is DoomNetConfig else {}
    assert getattr(kind.of(values | {name: limit}), name) == limit
    with pytest.raises(ValueError, match=name):
        kind.of(values | {name: limit + 1})
