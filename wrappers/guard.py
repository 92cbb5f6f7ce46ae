"""The paper's random turn away from a wall."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import WALL_DASH
from doom_hrl_envs.wrappers.guarding import Guards
from doom_hrl_envs.wrappers.stack import require_single


class WallDashGuard(gym.Wrapper, RecordConstructorArgs):
    """Adds `info["action_taken"]`, and `info["guarded"]`: whether the guard chose its motion."""

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(require_single(env, "WallDashGuard"))
        self._guards = Guards(env, 1)
        self._seen, self._is_guarded = np.zeros(layout.SIZE, np.float32), False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._seen, self._is_guarded = observation["awareness"].copy(), False
        self._guards.see(self._seen, np.ones(1, bool))
        return observation, info | {"action_taken": DOOM_ACTIONS.press(), "guarded": False}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        buttons = np.array(DOOM_ACTIONS.check_one(action), np.int8)
        # Most steps need no guard, and on one env numpy's calls would be most of the cost.
        if self._is_guarded or self._seen.item(WALL_DASH):
            self._guards.see(self._seen)
            self._is_guarded = self._guards.steer(buttons[None]).item()
        report = {"action_taken": buttons, "guarded": self._is_guarded}
        observation, reward, terminated, truncated, info = self.env.step(buttons)
        self._seen = observation["awareness"].copy()
        return observation, reward, terminated, truncated, info | report
