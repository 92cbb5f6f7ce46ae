"""The four workers' intrinsic rewards."""

import operator
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.specs import plain
from doom_hrl_envs.signals.rewards import DEFAULT_WEIGHTS, WORKERS
from doom_hrl_envs.signals.tally import INTRINSIC
from doom_hrl_envs.wrappers.autoreset import add_step_info
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import require_arrays, require_single, require_vector
from doom_hrl_envs.wrappers.tallies import read_awareness

Weights = Mapping[str, float] | str | None


def weights_in_order(weights: Weights) -> np.ndarray:
    """None adds nothing, "default" takes DEFAULT_WEIGHTS, and a worker left out has weight 0."""
    if not isinstance(weights, Mapping):
        if not (weights is None or weights == "default"):
            raise InputError(
                f"weights must be None, 'default' or a dict by worker; got {weights!r}"
            )
        weights = DEFAULT_WEIGHTS if weights else {}
    for name, weight in weights.items():
        checks.one_of("a key of weights", name, WORKERS)
        checks.number(f"weights[{name!r}]", weight, -1e6, 1e6)
    return np.array([weights.get(name, 0.0) for name in WORKERS], float)


class IntrinsicReward(Restorable, gym.Wrapper, RecordConstructorArgs):
    """Adds `info["intrinsic"]`: the unweighted rewards of motion, attack, tool and resource.

    Args:
        env: The sketch, a Doom env inside `Awareness`, or another with `HasEvents`.
        weights: With "default" or a dict by worker, the weighted sum joins the reward.

    Example:
        >>> env = IntrinsicReward(gym.make("StarDoom-Sketch-v0"), {"attack": 0.5})
        >>> _ = env.reset(seed=0)
        >>> env.step([0, 0, 0, 0, 0, 1, 0])[1]  # a shot at nothing
        -0.5
    """

    adds_intrinsic = True

    def __init__(self, env: gym.Env, weights: Weights = None) -> None:
        RecordConstructorArgs.__init__(self, weights=plain(weights))
        super().__init__(require_single(env, "IntrinsicReward"))
        self._reader = read_awareness(env, "IntrinsicReward")
        self._weights = weights_in_order(weights).tolist()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return self._restored([], *self.env.reset(seed=seed, options=options))

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._reader.read()
        return observation, info | {"intrinsic": dict.fromkeys(WORKERS, 0.0)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        rewards = self._reader.read().tolist()[0][INTRINSIC]
        reward = sum(map(operator.mul, rewards, self._weights), float(reward))
        info = info | {"intrinsic": dict(zip(WORKERS, rewards))}  # noqa: B905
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
        self._reader = read_awareness(env, "IntrinsicReward")
        self._weights = weights_in_order(weights)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._restored([], *self.env.reset(seed=seed, options=options))

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._reader.read()
        return observation, add_step_info(info, _columns(self._nothing()), {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        intrinsic = self._reader.read()[:, INTRINSIC].copy()
        info = add_step_info(info, _columns(intrinsic), _columns(self._nothing()))
        return observations, rewards + intrinsic @ self._weights, terminated, truncated, info

    def _nothing(self) -> np.ndarray:
        return np.zeros((self.num_envs, len(WORKERS)))


def _columns(rewards: np.ndarray) -> dict[str, Any]:
    return {"intrinsic": dict(zip(WORKERS, rewards.T, strict=True))}
