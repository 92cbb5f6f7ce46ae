"""Stable-Baselines3's PPO, and sb3-contrib's MaskablePPO and RecurrentPPO.

python examples/sb3_agents.py doom|moba STEPS [ppo|maskable|recurrent] [MODEL.zip]
"""

import sys
from typing import Any

from games import make_envs, print_returns
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO

from doom_hrl_envs.agents.sb3 import SB3VecEnv

game, steps = sys.argv[1], int(float(sys.argv[2]))
algorithm = sys.argv[3] if len(sys.argv) > 3 else "ppo"

envs = SB3VecEnv(make_envs(game, 32))
settings = {"n_steps": 64, "batch_size": 512, "n_epochs": 3, "learning_rate": 1e-3, "seed": 0}
if algorithm == "recurrent":
    small = {"lstm_hidden_size": 64, "shared_lstm": True, "enable_critic_lstm": False}
    model = RecurrentPPO("MlpLstmPolicy", envs, policy_kwargs=small, **settings)
else:
    model = {"ppo": PPO, "maskable": MaskablePPO}[algorithm]("MlpPolicy", envs, **settings)

returns: list[float] = []


def note_returns(variables: dict[str, Any], _: Any) -> bool:
    returns.extend(info["episode"]["r"] for info in variables["infos"] if info)
    return True


model.learn(steps, note_returns)
print_returns(returns)
if len(sys.argv) > 4:
    model.save(sys.argv[4])  # `stardoom benchmark` takes this file
