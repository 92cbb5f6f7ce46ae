"""TorchRL's PPO.

python examples/torchrl_ppo.py doom|moba STEPS
"""

import sys

import torch
from games import make_env, print_returns
from heads import Heads
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardSum, TransformedEnv
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

game, steps = sys.argv[1], int(float(sys.argv[2]))
torch.manual_seed(0)
game_env = make_env(game)
inputs, sizes = game_env.observation_space.shape[0], game_env.action_space.nvec
env = TransformedEnv(GymWrapper(game_env, categorical_action_encoding=True), RewardSum())
env.set_seed(0)

network = MLP(inputs, int(len(sizes) * max(sizes)), num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(network, "observation", "logits"),
    ["logits"],
    distribution_class=Heads,
    distribution_kwargs={"sizes": sizes},
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]))
advantages = GAE(gamma=0.99, lmbda=0.95, value_network=critic, average_gae=True)
losses = ClipPPOLoss(actor, critic, entropy_bonus=False)
optimizer = torch.optim.Adam(losses.parameters(), 1e-3)

returns: list[float] = []
for batch in Collector(env, actor, frames_per_batch=1024, total_frames=steps):
    returns += batch["next", "episode_reward"][batch["next", "done"]].tolist()
    with torch.no_grad():
        advantages(batch)
    for _ in range(4):
        for part in torch.randperm(len(batch)).chunk(4):
            terms = losses(batch[part])
            optimizer.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"]).backward()
            optimizer.step()
print_returns(returns)
