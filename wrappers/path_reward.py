"""Pay for progress along the shortest path, which only training may know."""

from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs import checks
from doom_hrl_envs.wrappers.stack import require_awareness, require_single

PER_UNIT = 0.005


def path_source(env: Any) -> Any:
    """The layer whose `events` know the path."""
    source = require_awareness(env, "PathReward")
    sensing = getattr(source, "sensing", None)
    if sensing and sensing.source == "learned" and not sensing.privileged:
        raise TypeError("PathReward needs the path; give learned Awareness privileged=True")
    return source


class PathReward(gym.Wrapper, RecordConstructorArgs):
    """Adds `weight` for each map unit by which a step shortens the walk to the exit."""

    def __init__(self, env: gym.Env, weight: float = PER_UNIT) -> None:
        RecordConstructorArgs.__init__(self, weight=weight)
        super().__init__(require_single(env, "PathReward"))
        self._source, self._weight = path_source(env), checks.number("weight", weight, 0, 1e6)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        paid = self._weight * float(self._source.events["progress"][0])
        return observation, float(reward) + paid, terminated, truncated, info
