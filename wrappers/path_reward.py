"""Pay for progress along the shortest path, which only training may know."""

import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.core.specs import plain
from doom_hrl_envs.doom.maps.unmodelled import UnmodelledWarning
from doom_hrl_envs.signals.tally import PROGRESS
from doom_hrl_envs.wrappers.offers import HasAwareness, find
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import refuse_inside, require_single, require_vector
from doom_hrl_envs.wrappers.tallies import read_awareness

PER_UNIT = 0.005


class PathPay:
    """What the single and the vector wrapper share."""

    def __init__(self, env: Any, weight: float) -> None:
        self._reader = read_awareness(env, "PathReward")
        if (awareness := find(env, HasAwareness)) and not awareness.knows_route:
            raise UsageError("PathReward needs the path; give learned Awareness privileged=True")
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


class PathReward(Restorable, gym.Wrapper, RecordConstructorArgs):
    """Pays for progress along the shortest path. It reads the map, so it is for training only.

    Args:
        env: The sketch, a Doom env inside `Awareness`, or another with `HasEvents`.
        weight: The pay for each map unit by which a step shortens the walk to the exit.

    Example:
        >>> env = PathReward(gym.make("StarDoom-Sketch-v0"))
        >>> _ = env.reset(seed=0)
        >>> sum(env.step([0, 0, 1, 0, 0, 0, 0])[1] for _ in range(5)) > 0
        True
    """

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


class VectorPathReward(Restorable, VectorWrapper):
    """`PathReward` for a vector env, with the same arguments.

    Rewards are [envs].

    Example:
        >>> envs = VectorPathReward(gym.make_vec("StarDoom-Sketch-v0", 2))
        >>> _ = envs.reset(seed=0)
        >>> envs.step(np.zeros((2, 7)))[1].tolist()
        [0.0, 0.0]
    """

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
