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

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._guards.see(observation["awareness"], np.ones(1, bool))
        return observation, info | {"action_taken": DOOM_ACTIONS.press(), "guarded": False}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        buttons = np.array([DOOM_ACTIONS.check_one(action)], np.int8)
        report = {"action_taken": buttons[0], "guarded": self._guards.steer(buttons).item()}
        observation, reward, terminated, truncated, info = self.env.step(buttons[0])
        self._guards.see(observation["awareness"])
        return observation, reward, terminated, truncated, info | report
