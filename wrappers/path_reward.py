"""Pay for progress along the shortest path, which only training may know."""

import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs import checks
from doom_hrl_envs.doom.unmodelled import UnmodelledWarning
from doom_hrl_envs.signals.tally import PROGRESS
from doom_hrl_envs.specs import plain
from doom_hrl_envs.wrappers.stack import find_shared, require_single
from doom_hrl_envs.wrappers.tallies import read_awareness

PER_UNIT = 0.005


class PathPay:
    """What the single and the vector wrapper share."""

    def __init__(self, env: Any, weight: float) -> None:
        self._reader = read_awareness(env, "PathReward")
        sensing = find_shared(env, "sensing")
        if sensing and sensing.source == "learned" and not sensing.privileged:
            raise TypeError("PathReward needs the path; give learned Awareness privileged=True")
        self._weight, self._told = checks.number("weight", weight, 0, 1e6), set[str]()
        self.take()

    def take(self, dtype: type = np.float64) -> np.ndarray:
        """Each env's pay since the last call."""
        paid = self._weight * self._reader.read()[:, PROGRESS].astype(dtype)
        if names := self._reader.tally.routeless - self._told:
            self._told |= names
            message = f"no route to an exit is known in {', '.join(sorted(names))}"
            warnings.warn(f"{message}, so PathReward pays 0 there", UnmodelledWarning, stacklevel=3)
        return paid


class PathReward(gym.Wrapper, RecordConstructorArgs):
    """Adds `weight` for each map unit by which a step shortens the walk to the exit."""

    def __init__(self, env: gym.Env, weight: float = PER_UNIT) -> None:
        RecordConstructorArgs.__init__(self, weight=plain(weight))
        super().__init__(require_single(env, "PathReward"))
        self._pay = PathPay(env, weight)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        started = self.env.reset(seed=seed, options=options)
        self._pay.take()
        return started

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, float(reward) + self._pay.take().item(), terminated, truncated, info
