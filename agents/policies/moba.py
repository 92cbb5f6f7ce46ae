"""The MOBA's bots and policies as agents."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.layout import OBSERVATION_SIZE
from doom_hrl_envs.moba.opponents import Opponent, load_opponent
from doom_hrl_envs.wrappers.stack import button_layout


class MobaAgent:
    """The code that would play the opponent, given the observation only."""

    def __init__(self, player: str | Opponent) -> None:
        self._name = player if isinstance(player, str) else "this policy"
        self.player = load_opponent(player, is_batched=True)
        self._streams = self._ticks = np.zeros(0, np.int64)

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if button_layout(envs, self._name) != MOBA_ACTIONS:
            raise InputError(f"{self._name} plays only StarMOBA-1v1-v0")
        self._streams, self._ticks = np.zeros((2, envs.num_envs), np.int64)
        self._memory = np.zeros((envs.num_envs, self.player.memory_size), np.float32)
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._streams[slot], self._ticks[slot] = np.random.default_rng([seed, 1]).integers(2**62), 0
        self._memory[slot] = 0

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        views = np.ascontiguousarray(observations, np.float32)
        if views.shape != (len(self._ticks), OBSERVATION_SIZE):
            raise InputError(
                f"the agent needs the observations of the envs it was attached to, shape "
                f"{(len(self._ticks), OBSERVATION_SIZE)}; got {views.shape}"
            )
        buttons = self.player.act(views, self._streams, self._ticks, self._memory)
        self._ticks += 1
        return buttons
