"""The two tasks that the library examples learn, and the line with which each of them ends."""

from collections.abc import Sequence

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs import wrappers
from doom_hrl_envs.wrappers import vector

SKETCH = {"id": "StarDoom-Sketch-v0", "level": "level1", "skill": 1, "time_limit": 20}
MOBA = {"id": "StarMOBA-1v1-v0", "opponent": "easy"}


def make_env(game: str) -> gym.Env:
    """`game` is doom or moba. An observation is flat, and an action has a choice per subspace."""
    if game == "doom":
        env = wrappers.AwarenessView(wrappers.PathReward(gym.make(**SKETCH)))
    else:
        env = wrappers.RewardCurriculum(gym.make(**MOBA), stage=2)
    return wrappers.ActionView(env, "multi_discrete")


def make_envs(game: str, count: int) -> VectorEnv:
    """The same as a native vector env, which is many times as fast."""
    if game == "doom":
        bare = gym.make_vec(**SKETCH, num_envs=count, autoreset_mode="same_step")
        envs = vector.AwarenessView(vector.PathReward(bare))
    else:
        bare = gym.make_vec(**MOBA, num_envs=count, autoreset_mode="same_step")
        envs = vector.RewardCurriculum(bare, stage=2)
    return vector.ActionView(envs, "multi_discrete")


def print_returns(returns: Sequence[float]) -> None:
    if len(returns) < 5:
        print("too few episodes have ended to tell")
        return
    first, *_, last = (part.mean() for part in np.array_split(returns, 5))
    print(f"mean return of {len(returns)} episodes: first fifth {first:.1f}, last fifth {last:.1f}")
