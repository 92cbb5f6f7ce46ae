"""StarMOBA, a 1v1 MOBA with a compiled core. `gym.make("StarMOBA-1v1-v0")` is the usual way in."""

from doom_hrl_envs.moba.catalog import ALL_HEROES, HEROES
from doom_hrl_envs.moba.controls import MOBA_ACTIONS, MOBA_ACTIONS_V1
from doom_hrl_envs.moba.layout import named, observation_span
from doom_hrl_envs.moba.parallel import MobaParallelEnv

__all__ = [
    "ALL_HEROES",
    "HEROES",
    "MOBA_ACTIONS",
    "MOBA_ACTIONS_V1",
    "MobaParallelEnv",
    "named",
    "observation_span",
]
