"""Train sb3-contrib's MaskablePPO against the easy bot. Needs the `agents` extra."""

import sys

import gymnasium as gym
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from doom_hrl_envs.wrappers import ActionView, RewardCurriculum

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000


def make_env() -> gym.Env:
    env = gym.make("doom_hrl_envs:StarMOBA-1v1-v0", opponent="easy")
    return ActionView(RewardCurriculum(env, stage=2), "multi_discrete")


envs = make_vec_env(make_env, n_envs=8, seed=0)
model = MaskablePPO("MlpPolicy", envs, n_steps=128, batch_size=256, gamma=0.995, verbose=1, seed=0)
model.learn(steps)
