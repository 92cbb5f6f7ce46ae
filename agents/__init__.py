"""Reference agents, and the protocol that any agent follows."""

from doom_hrl_envs.agents.protocol import Agent

__all__ = ["Agent"]
