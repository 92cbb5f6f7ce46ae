"""A FeUdal Network (Vezhnevets et al., 2017) as a Stable-Baselines3 algorithm."""

from doom_hrl_envs.core import checks

with checks.needs_extra("agents", "FeUdal"):
    from doom_hrl_envs.agents.feudal.algorithm import FeUdal

__all__ = ["FeUdal"]
