"""skrl's PPO, on a native vector env.

python examples/skrl_ppo.py doom|moba STEPS
"""

import sys

import gymnasium as gym
from games import make_envs, print_returns
from skrl.agents.torch.ppo import PPO, PPO_CFG
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import DeterministicMixin, Model, MultiCategoricalMixin
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from torch import nn

game, steps = sys.argv[1], int(float(sys.argv[2]))
ENVS, ROLLOUT = 16, 64
set_seed(0)
logged = gym.wrappers.vector.RecordEpisodeStatistics(make_envs(game, ENVS), buffer_length=10**6)
envs = wrap_env(logged, "gymnasium", verbose=False)
spaces = {"observation_space": envs.observation_space, "action_space": envs.action_space}


def layers(inputs: int, outputs: int) -> nn.Module:
    hidden = (nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh())
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


class Actor(MultiCategoricalMixin, Model):
    def __init__(self) -> None:
        Model.__init__(self, **spaces, device=envs.device)
        MultiCategoricalMixin.__init__(self)
        self.net = layers(self.num_observations, int(envs.action_space.nvec.sum()))

    def compute(self, inputs, role):
        return self.net(inputs["observations"]), {}


class Critic(DeterministicMixin, Model):
    def __init__(self) -> None:
        Model.__init__(self, **spaces, device=envs.device)
        DeterministicMixin.__init__(self)
        self.net = layers(self.num_observations, 1)

    def compute(self, inputs, role):
        return self.net(inputs["observations"]), {}


config = PPO_CFG(rollouts=ROLLOUT, learning_epochs=4, mini_batches=4, learning_rate=1e-3)
config.experiment.write_interval = config.experiment.checkpoint_interval = 0
agent = PPO(
    models={"policy": Actor(), "value": Critic()},
    memory=RandomMemory(memory_size=ROLLOUT, num_envs=ENVS, device=envs.device),
    cfg=config,
    device=envs.device,
    **spaces,
)
settings = {"timesteps": steps // ENVS, "headless": True, "disable_progressbar": True}
SequentialTrainer(
    env=envs, agents=agent, cfg=settings | {"close_environment_at_exit": False}
).train()
envs.close()
print_returns(list(logged.return_queue))
