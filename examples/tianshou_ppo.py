"""Tianshou's PPO.

python examples/tianshou_ppo.py doom|moba STEPS
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from games import make_env, print_returns
from heads import Heads
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import ProbabilisticActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import DiscreteActor, DiscreteCritic

game, steps = sys.argv[1], int(float(sys.argv[2]))
torch.manual_seed(0)
returns: list[float] = []


class Logged(gym.wrappers.RecordEpisodeStatistics):
    """Keeps the returns and drops `info`, whose text and nested keys Tianshou would buffer."""

    def reset(self, **arguments):
        return super().reset(**arguments)[0], {}

    def step(self, action):
        *stepped, info = super().step(action)
        returns.extend([info["episode"]["r"]] if "episode" in info else [])
        return *stepped, {}


envs = DummyVectorEnv([lambda: Logged(make_env(game))] * 4)
envs.seed(0)
# Tianshou would read the spaces from under the wrappers.
sample = make_env(game)
seen, done = sample.observation_space, sample.action_space
actor = DiscreteActor(
    preprocess_net=Net(state_shape=seen.shape, hidden_sizes=[64, 64]),
    action_shape=len(done.nvec) * int(np.max(done.nvec)),
    softmax_output=False,
)
algorithm = PPO(
    policy=ProbabilisticActorPolicy(
        actor=actor,
        dist_fn=lambda logits: Heads(logits, done.nvec),
        action_space=done,
        action_scaling=False,
    ),
    critic=DiscreteCritic(preprocess_net=Net(state_shape=seen.shape, hidden_sizes=[64, 64])),
    optim=AdamOptimizerFactory(lr=1e-3),
)
algorithm.run_training(
    OnPolicyTrainerParams(
        training_collector=Collector(algorithm, envs, VectorReplayBuffer(1024, len(envs))),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=1024,
        batch_size=256,
        update_step_num_repetitions=4,
        verbose=False,
        show_progress=False,
    )
)
envs.close()
print_returns(returns)
