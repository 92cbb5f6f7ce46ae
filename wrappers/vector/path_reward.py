"""Pay for progress along the shortest path, in a vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs import checks
from doom_hrl_envs.wrappers.path_reward import PER_UNIT, path_source
from doom_hrl_envs.wrappers.stack import require_vector


class PathReward(VectorWrapper):
    """Adds `weight` for each map unit by which a step shortens the walk to the exit."""

    def __init__(self, env: VectorEnv, weight: float = PER_UNIT) -> None:
        super().__init__(require_vector(env, "PathReward"))
        self._source, self._weight = path_source(env), checks.number("weight", weight, 0, 1e6)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        paid = self._weight * self._source.events["progress"]
        return observations, rewards + paid, terminated, truncated, info
