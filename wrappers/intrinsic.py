"""The intrinsic rewards of Doom's four workers, or of the MOBA's four sub-tasks."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.core.specs import plain
from doom_hrl_envs.wrappers.autoreset import add_step_info
from doom_hrl_envs.wrappers.intrinsic_reader import IntrinsicReader, Weights
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import (
    TakesParallelEnvs,
    require_arrays,
    require_single,
    require_vector,
)


class IntrinsicReward(TakesParallelEnvs, Restorable, gym.Wrapper, RecordConstructorArgs):
    """Adds `info["intrinsic"]`: the unweighted rewards of motion, attack, tool and resource.

    In the MOBA they are those of farm, fight, push and retreat.

    Args:
        env: The sketch, a Doom env inside `Awareness`, another with `HasEvents`, or the MOBA,
            also as a PettingZoo env.
        weights: With "default" or a dict by worker, the weighted sum joins the reward.

    Example:
        >>> env = IntrinsicReward(gym.make("StarDoom-Sketch-v0"), {"attack": 0.5})
        >>> _ = env.reset(seed=0)
        >>> env.step([0, 0, 0, 0, 0, 1, 0])[1]  # a shot at nothing
        -0.5
    """

    adds_intrinsic = True
    _parallel = "parallel:ParallelIntrinsicReward"

    def __init__(self, env: gym.Env, weights: Weights = None) -> None:
        RecordConstructorArgs.__init__(self, weights=plain(weights))
        super().__init__(require_single(env, "IntrinsicReward"))
        self._reader = IntrinsicReader(env)
        self._weights = self._reader.in_order(weights).tolist()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return self._restored([], *self.env.reset(seed=seed, options=options))

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._reader.read()
        return observation, info | {"intrinsic": dict.fromkeys(self._reader.names, 0.0)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        rewards = self._reader.read().tolist()[0]
        reward = sum(map(operator.mul, rewards, self._weights), float(reward))
        info = info | {"intrinsic": dict(zip(self._reader.names, rewards))}  # noqa: B905
        return observation, reward, terminated, truncated, info


class VectorIntrinsicReward(Restorable, VectorWrapper):
    """`IntrinsicReward` for a vector env, with the same arguments.

    Each entry of `info["intrinsic"]` is [envs].

    Example:
        >>> envs = VectorIntrinsicReward(gym.make_vec("StarDoom-Sketch-v0", 2))
        >>> envs.reset(seed=0)[1]["intrinsic"]["tool"].shape
        (2,)
    """

    adds_intrinsic = True

    def __init__(self, env: VectorEnv, weights: Weights = None) -> None:
        super().__init__(require_vector(env, "IntrinsicReward"))
        require_arrays(env, "IntrinsicReward")
        self._reader = IntrinsicReader(env)
        self._weights = self._reader.in_order(weights)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._restored([], *self.env.reset(seed=seed, options=options))

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._reader.read()
        return observation, add_step_info(info, self._nothing(), {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        intrinsic = self._reader.read()
        info = add_step_info(info, self._reader.columns(intrinsic), self._nothing())
        return observations, rewards + intrinsic @ self._weights, terminated, truncated, info

    def _nothing(self) -> dict[str, Any]:
        return self._reader.columns(np.zeros((self.num_envs, len(self._reader.names))))
