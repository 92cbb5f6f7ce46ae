"""Play a match, keep only its seed and actions, and replay it into a video."""

import sys
from pathlib import Path

import gymnasium as gym

from doom_hrl_envs.benchmarks.video import write_video

out = Path(sys.argv[1] if len(sys.argv) > 1 else "replay.mp4")

env = gym.make("doom_hrl_envs:StarMOBA-1v1-v0", opponent="easy")
_, info = env.reset()
actions = [env.action_space.sample() for _ in range(120)]
for action in actions:
    *_, info = env.step(action)

replay = gym.make("StarMOBA-1v1-v0", opponent="easy", render_mode="rgb_array")
replay.reset(seed=info["seed"])
with write_video(out, fps=16) as add_frame:
    for action in actions:
        *_, replayed = replay.step(action)
        add_frame(replay.render())  # type: ignore[arg-type]
print(f"wrote {out}; the same match: {replayed == info}")
