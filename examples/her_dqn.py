"""Stable-Baselines3's DQN with hindsight replay learns to reach places in the sketch.

python examples/her_dqn.py [STEPS]
"""

import sys

import gymnasium as gym
import torch
from stable_baselines3 import DQN, HerReplayBuffer
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from doom_hrl_envs.agents.sb3 import SB3VecEnv
from doom_hrl_envs.wrappers import vector


def make_envs(split: str) -> SB3VecEnv:
    task = {"split": split, "monsters": 0, "time_limit": 8}
    envs = gym.make_vec("StarDoom-Sketch-v0", 32, autoreset_mode="same_step", **task)
    return SB3VecEnv(vector.ActionView(vector.GoalConditioned(envs, "places"), "one_button"))


class RelativeGoal(BaseFeaturesExtractor):
    """The observation, and where the goal lies as the player sees it."""

    def __init__(self, space: gym.spaces.Dict) -> None:
        super().__init__(space, space["observation"].shape[0])

    def forward(self, observations: dict[str, torch.Tensor]) -> torch.Tensor:
        seen, pose = observations["observation"][:, :-4], observations["observation"][:, -4:]
        x, y, cos, sin = pose.T
        dx, dy = observations["desired_goal"][:, 1] - x, observations["desired_goal"][:, 2] - y
        offset = torch.stack([dx * cos + dy * sin, dy * cos - dx * sin], 1)
        return torch.cat([seen, 4 * offset, 2 * torch.nn.functional.normalize(offset)], 1)


torch.set_num_threads(1)
model = DQN(
    "MultiInputPolicy",
    make_envs("train"),
    replay_buffer_class=HerReplayBuffer,
    policy_kwargs={"net_arch": [128, 128], "features_extractor_class": RelativeGoal},
    learning_rate=lambda left: 1e-3 * left,
    buffer_size=200_000,
    learning_starts=5000,
    batch_size=256,
    gamma=0.96,
    train_freq=1,
    target_update_interval=6400,
    exploration_fraction=0.15,
    exploration_final_eps=0.1,
    seed=0,
).learn(int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_200_000)

unseen = make_envs("validation")
unseen.seed(0)
reached = evaluate_policy(model, unseen, 512, warn=False)[0]
print(f"reached {reached:.0%} of 512 goals on validation maps")
