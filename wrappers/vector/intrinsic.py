"""The four workers' intrinsic rewards, for a vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.signals.tally import INTRINSIC
from doom_hrl_envs.wrappers.intrinsic import Weights, weights_in_order
from doom_hrl_envs.wrappers.stack import require_arrays, require_vector
from doom_hrl_envs.wrappers.tallies import read_awareness
from doom_hrl_envs.wrappers.vector.episodes import add_step_info


class IntrinsicReward(VectorWrapper):
    """Adds `info["intrinsic"]`, unweighted. With `weights`, their sum joins the reward."""

    adds_intrinsic = True

    def __init__(self, env: VectorEnv, weights: Weights = None) -> None:
        super().__init__(require_vector(env, "IntrinsicReward"))
        require_arrays(env, "IntrinsicReward")
        self._reader = read_awareness(env, "IntrinsicReward")
        self._weights = weights_in_order(weights)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        self._reader.read()
        return observations, add_step_info(info, _columns(self._nothing()), {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        intrinsic = self._reader.read()[:, INTRINSIC].copy()
        info = add_step_info(info, _columns(intrinsic), _columns(self._nothing()))
        return observations, rewards + intrinsic @ self._weights, terminated, truncated, info

    def _nothing(self) -> np.ndarray:
        return np.zeros((self.num_envs, len(WORKERS)))


def _columns(rewards: np.ndarray) -> dict[str, Any]:
    return {"intrinsic": dict(zip(WORKERS, rewards.T, strict=True))}
