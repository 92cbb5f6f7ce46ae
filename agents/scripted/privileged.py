"""The base of scripted Doom agents that read the engine instead of the observation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.settings import DoomSettings
from doom_hrl_envs.doom.vector import DoomVectorEnv


class Script(Protocol):
    """Plays one life."""

    def act(self, now: Any) -> np.ndarray: ...


class PrivilegedAgent:
    def __init__(
        self,
        script: Callable[[GameState, DoomSettings, np.random.Generator], Script],
        privileges: tuple[str, ...],
        threads: int = 1,
    ) -> None:
        self._new_script, self._privileges = script, privileges
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if not isinstance(envs.unwrapped, DoomVectorEnv):
            raise InputError(f"{type(self).__name__} plays only the Doom envs that run in ViZDoom")
        self._games = envs.unwrapped.games
        for game in self._games:
            game.request(*self._privileges)
        self._make_slots(len(self._games))
        return envs

    def _make_slots(self, count: int) -> None:
        self._rngs = [np.random.default_rng(0) for _ in range(count)]
        self._scripts: dict[int, Script] = {}

    def begin(self, slot: int, seed: int) -> None:
        self._rngs[slot] = np.random.default_rng(seed)

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        slots = range(len(self._rngs))
        return np.array(list((self._pool.map if self._pool else map)(self._act_in, slots)))

    def _act_in(self, slot: int) -> np.ndarray:
        game = self._games[slot]
        now = game.state
        if now is None or now.outcome != "running":
            return DOOM_ACTIONS.press()
        if now.is_fresh:
            self._scripts[slot] = self._new_script(now, game.settings, self._rngs[slot])
        return self._scripts[slot].act(now)
