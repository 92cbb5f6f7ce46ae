"""Stable-Baselines3 on our native vector envs. Needs the `agents` extra."""

from doom_hrl_envs.core import checks

with checks.needs_extra("agents", "Stable-Baselines3"):
    from doom_hrl_envs.agents.sb3.vec_env import SB3VecEnv

__all__ = ["SB3VecEnv"]
