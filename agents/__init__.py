"""Reference agents, and the protocol that any agent follows."""

from doom_hrl_envs.agents.from_python import load_network, train
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.scripted.workers import scripted_workers
from doom_hrl_envs.agents.starnet.agent import trained_workers

__all__ = ["Agent", "load_agent", "load_network", "scripted_workers", "train", "trained_workers"]
