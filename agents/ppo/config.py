"""The flat PPO's settings. `docs/training.md` explains each."""

from dataclasses import dataclass

from doom_hrl_envs.agents.common.config import choice
from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.agents.heads import DOOM_HEADS


@dataclass(frozen=True)
class PpoConfig(DoomConfig):
    heads: str = choice(*DOOM_HEADS)
