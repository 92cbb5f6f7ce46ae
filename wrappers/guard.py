"""The paper's random turn away from a wall."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.wrappers.guarding import Guards
from doom_hrl_envs.wrappers.stack import require_single


class WallDashGuard(gym.Wrapper, RecordConstructorArgs):
    """Adds `info["action_taken"]`, and `info["guarded"]`: whether the guard chose its motion."""

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(require_single(env, "WallDashGuard"))
        self._guards = Guards(env, 1)
        self._seconds, self._is_guarded = 0.0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._restart(info)
        return observation, info | {"action_taken": DOOM_ACTIONS.press(), "guarded": False}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        buttons = np.array(DOOM_ACTIONS.check_one(action), np.int8)
        # Most steps need no guard, and on one env numpy's calls would be most of the cost.
        if self._is_guarded or self._guards.sees_wall_dash():
            self._is_guarded = self._guards.steer(buttons[None]).item()
        observation, reward, terminated, truncated, info = self.env.step(buttons)
        if info["seconds"] == 0:  # a wrapper further in has reset the env
            self._restart(info)
            report = {"action_taken": DOOM_ACTIONS.press(), "guarded": False}
        else:
            report = {"action_taken": self._guards.pressed()[0], "guarded": self._is_guarded}
        if self._is_guarded:
            self._guards.allow_for_repeats(info["seconds"] - self._seconds)
        self._seconds = info["seconds"]
        return observation, reward, terminated, truncated, info | report

    def _restart(self, info: dict[str, Any]) -> None:
        self._seconds, self._is_guarded = info["seconds"], False
        self._guards.restart(np.ones(1, bool))
