"""The floor of any comparison: random buttons, and a rule that only walks."""

import math
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.scripted.privileged import PrivilegedAgent
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.settings import DoomSettings


class RandomAgent:
    """Presses each button with probability one half. Plays either game."""

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._shape = envs.single_action_space.shape
        self._rngs = [np.random.default_rng(0) for _ in range(envs.num_envs)]
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._rngs[slot] = np.random.default_rng(seed)

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        return np.array([rng.integers(2, size=self._shape, dtype=np.int8) for rng in self._rngs])


class RuleAgent(PrivilegedAgent):
    """Walks forward; when blocked, tries use, and then turns by a random angle.

    It reads its own position and heading from the engine, and nothing of the map.
    """

    def __init__(self) -> None:
        super().__init__(_Walker, ("pose",))


class _Walker:
    _BLOCKED_SPEED = 2.0  # units a tic; walking reaches 8.3
    _PATIENCE = 8  # tics to gather speed
    _DOOR_TICS = 40  # a door needs 28 to rise above the player

    def __init__(self, first: GameState, settings: DoomSettings, rng: np.random.Generator) -> None:
        self._rng, self._last = rng, first
        self._blocked_for = 0
        self._has_tried_use = False
        self._turn_left_to_go = 0.0
        self._turn = "turn_left"

    def act(self, now: GameState) -> np.ndarray:
        last, self._last = self._last, now
        tics = now.tic - last.tic
        if self._turn_left_to_go > 0:
            turned = now.variables[engine.ANGLE] - last.variables[engine.ANGLE]
            self._turn_left_to_go -= abs((turned + 180) % 360 - 180)
            if self._turn_left_to_go > 0:
                return DOOM_ACTIONS.press(self._turn)
        place = slice(engine.X, engine.Y + 1)
        if math.dist(now.variables[place], last.variables[place]) > self._BLOCKED_SPEED * tics:
            self._blocked_for, self._has_tried_use = 0, False
        else:
            self._blocked_for += tics
        if self._blocked_for > self._PATIENCE and not self._has_tried_use:
            self._blocked_for, self._has_tried_use = 0, True
            return DOOM_ACTIONS.press("move_forward", "use")
        if self._blocked_for > self._DOOR_TICS:
            self._blocked_for, self._has_tried_use = 0, False
            self._turn_left_to_go = self._rng.uniform(30, 180)
            self._turn = "turn_left" if self._rng.random() < 0.5 else "turn_right"
            return DOOM_ACTIONS.press(self._turn)
        return DOOM_ACTIONS.press("move_forward")
