"""MaskablePPO learns a manager over the scripted workers, and saves it as manager.zip.

python examples/manager_maskable_ppo.py [STEPS] [ENV_ID]
stardoom evaluate manager.zip --split validation
"""

import sys

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO

from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.wrappers import Awareness, CombinedOptions, IntrinsicReward


def wrappers(env: gym.Env) -> gym.Env:
    if "awareness" not in env.observation_space.spaces:  # the sketch observes it already
        env = Awareness(env, screen=False)
    env = CombinedOptions(IntrinsicReward(env, "default"), scripted_workers())
    return gym.wrappers.FilterObservation(env, ["awareness"])


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
env_id = sys.argv[2] if len(sys.argv) > 2 else "StarDoom-Level1-v0"
env = wrappers(gym.make(env_id, skill=1, time_limit=60))
trace = env.get_wrapper_attr("trace")

# MaskablePPO discounts each option alike; info["option"]["discount"] has the exact factor.
model = MaskablePPO("MultiInputPolicy", env, n_steps=512, gamma=0.95, seed=0, device="cpu")
model.learn(steps)
model.wrappers = wrappers  # saved in the zip, so that every command plays it as it trained
if __name__ == "__main__":
    model.save("manager.zip")

returns = [episode["r"] for episode in model.ep_info_buffer]
print(f"mean return of the last {len(returns)} episodes: {np.mean(returns or 0):.2f}")
for name, use in trace.summary()["options"].items():
    print(f"{name:<30} {use['uses']:>6} uses, {use['mean_length']:.1f} steps each")
env.close()
