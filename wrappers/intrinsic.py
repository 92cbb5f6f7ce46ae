"""The four workers' intrinsic rewards."""

import operator
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs import checks
from doom_hrl_envs.signals.rewards import DEFAULT_WEIGHTS, WORKERS
from doom_hrl_envs.signals.tally import INTRINSIC
from doom_hrl_envs.specs import plain
from doom_hrl_envs.wrappers.stack import require_single
from doom_hrl_envs.wrappers.tallies import read_awareness

Weights = Mapping[str, float] | str | None


def weights_in_order(weights: Weights) -> np.ndarray:
    """None adds nothing, "default" takes DEFAULT_WEIGHTS, and a worker left out has weight 0."""
    if not isinstance(weights, Mapping):
        if not (weights is None or weights == "default"):
            raise ValueError(
                f"weights must be None, 'default' or a dict by worker; got {weights!r}"
            )
        weights = DEFAULT_WEIGHTS if weights else {}
    for name, weight in weights.items():
        checks.one_of("a key of weights", name, WORKERS)
        checks.number(f"weights[{name!r}]", weight, -1e6, 1e6)
    return np.array([weights.get(name, 0.0) for name in WORKERS], float)


class IntrinsicReward(gym.Wrapper, RecordConstructorArgs):
    """Adds `info["intrinsic"]`, unweighted. With `weights`, their sum joins the reward."""

    adds_intrinsic = True

    def __init__(self, env: gym.Env, weights: Weights = None) -> None:
        RecordConstructorArgs.__init__(self, weights=plain(weights))
        super().__init__(require_single(env, "IntrinsicReward"))
        self._reader = read_awareness(env, "IntrinsicReward")
        self._weights = weights_in_order(weights).tolist()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._reader.read()
        return observation, info | {"intrinsic": dict.fromkeys(WORKERS, 0.0)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        rewards = self._reader.read().tolist()[0][INTRINSIC]
        reward = sum(map(operator.mul, rewards, self._weights), float(reward))
        info = info | {"intrinsic": dict(zip(WORKERS, rewards))}  # noqa: B905
        return observation, reward, terminated, truncated, info
