"""Pay for progress along the shortest path, in a vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.wrappers.path_reward import PER_UNIT, PathPay
from doom_hrl_envs.wrappers.stack import refuse_inside, require_vector


class PathReward(VectorWrapper):
    """Adds `weight` for each map unit by which a step shortens the walk to the exit."""

    def __init__(self, env: VectorEnv, weight: float = PER_UNIT) -> None:
        super().__init__(require_vector(env, "PathReward"))
        refuse_inside(env, "PathReward", "ArrayConversion", "NumpyToTorch")
        self._pay = PathPay(env, weight)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        started = self.env.reset(seed=seed, options=options)
        self._pay.take()
        return started

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        return observations, rewards + self._pay.take(np.float32), terminated, truncated, info
