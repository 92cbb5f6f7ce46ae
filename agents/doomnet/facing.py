"""A reward for turning toward the path."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.core.contract import HasRoute
from doom_hrl_envs.wrappers.offers import require


class Facing(VectorWrapper):
    """Pays `weight` for each radian by which the view comes nearer to the path's direction.

    With one button a step, a turn makes no progress, and so would be paid only much later.
    """

    def __init__(self, env: VectorEnv, weight: float) -> None:
        super().__init__(env)
        self._weight, self._route = weight, require(env, HasRoute, "facing_reward")

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        started = self.env.reset(seed=seed, options=options)
        self._angles = self._off_course()
        return started

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        before, self._angles = self._angles, self._off_course()
        turned = (before - self._angles) * ~(terminated | truncated)
        return observations, rewards + self._weight * turned, terminated, truncated, info

    def _off_course(self) -> np.ndarray:
        ahead, right = self._route.path_direction.T
        return np.abs(np.arctan2(right, ahead))
