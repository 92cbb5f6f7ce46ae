"""The four workers' intrinsic rewards, for a vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rewards import WORKERS, intrinsic_rewards
from doom_hrl_envs.wrappers.intrinsic import Weights, weights_in_order
from doom_hrl_envs.wrappers.stack import require_awareness, require_vector
from doom_hrl_envs.wrappers.vector.episodes import add_step_info, before_autoreset


class IntrinsicReward(VectorWrapper):
    """Adds `info["intrinsic"]`, unweighted. With `weights`, their sum joins the reward."""

    def __init__(self, env: VectorEnv, weights: Weights = None) -> None:
        super().__init__(require_vector(env, "IntrinsicReward"))
        self._source = require_awareness(env, "IntrinsicReward")
        self._weights = weights_in_order(weights)
        is_quest = env.unwrapped.rules.is_quest  # type: ignore[attr-defined]
        self._before = np.zeros((self.num_envs, layout.size(is_quest)), np.float32)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        self._before[:] = observations["awareness"]
        return observations, add_step_info(info, _columns(self._nothing()), {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        after = before_autoreset({"awareness": observations["awareness"]}, info)["awareness"]
        intrinsic = intrinsic_rewards(self._before, after, self._source.events)
        self._before[:] = observations["awareness"]
        info = add_step_info(info, _columns(intrinsic), _columns(self._nothing()))
        return observations, rewards + intrinsic @ self._weights, terminated, truncated, info

    def _nothing(self) -> np.ndarray:
        return np.zeros((self.num_envs, len(WORKERS)))


def _columns(rewards: np.ndarray) -> dict[str, Any]:
    return {"intrinsic": dict(zip(WORKERS, rewards.T, strict=True))}
