"""RLlib's PPO: on either game, or in the MOBA with one policy for both players.

python examples/rllib_ppo.py doom|moba|duel STEPS
"""

import os
import sys
from typing import Any

import gymnasium as gym
import ray
from games import make_env, print_returns
from ray import tune
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv

from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv

game, steps = sys.argv[1], int(float(sys.argv[2]))


class Duel(ParallelPettingZooEnv):
    """RLlib has no head for MultiBinary. Wins cancel out in self-play, so this pays for farming."""

    def __init__(self, _: Any) -> None:
        super().__init__(MobaParallelEnv())
        heads = gym.spaces.MultiDiscrete([len(part.choices) for part in MOBA_ACTIONS.subspaces])
        self.action_space = gym.spaces.Dict(dict.fromkeys(self.possible_agents, heads))

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.gold = dict.fromkeys(self.possible_agents, 0.0)
        return super().reset(seed=seed, options=options)

    def step(self, choices: dict[str, Any]) -> Any:
        buttons = {side: MOBA_ACTIONS.to_buttons(own) for side, own in choices.items()}
        observations, rewards, terminated, truncated, infos = super().step(buttons)
        for side, info in infos.items():
            rewards[side] += (info["gold"] - self.gold[side]) / 100
            self.gold[side] = info["gold"]
        return observations, rewards, terminated, truncated, infos


returns: list[float] = []
config = (
    PPOConfig()
    .environment("stardoom")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=1 if game == "duel" else 8)
    .training(train_batch_size_per_learner=2048, minibatch_size=512, num_epochs=3, lr=1e-3)
    .training(lambda_=0.95)
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64]))
    .callbacks(on_episode_end=lambda episode, **_: returns.append(episode.get_return()))
    .debugging(seed=0)
)
if game == "duel":
    tune.register_env("stardoom", Duel)
    config.multi_agent(policies={"both"}, policy_mapping_fn=lambda *_, **__: "both")
else:
    tune.register_env("stardoom", lambda _: make_env(game))

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Without "local", Ray joins any cluster that happens to run on this machine.
ray.init("local", include_dashboard=False, ignore_reinit_error=True)
algorithm = config.build_algo()
for _ in range(-(-steps // config.train_batch_size_per_learner)):
    algorithm.train()
algorithm.stop()
print_returns(returns)
