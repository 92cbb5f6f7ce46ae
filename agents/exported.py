"""Agents from ONNX files, which play without torch."""

from pathlib import Path

from doom_hrl_envs.agents.policies import flat_policy, pixel_policy
from doom_hrl_envs.agents.policies.aware import MAX_POLICY_BYTES, WEIGHTS, AwareAgent, OnnxPolicy
from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.starnet import agent as starnet
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.moba.opponents import Policy

_MEMORY_FORMAT = "stardoom-memory-policy"


def onnx_agent(path: Path) -> Agent:
    model = OnnxModel.read(path, "policy", MAX_POLICY_BYTES)
    if model.metadata.get("format") == pixel_policy.FORMAT:
        network = pixel_policy.OnnxPixelPolicy(model)
        return pixel_policy.PixelAgent(network, network.memory_size)
    if model.metadata.get("format") == _MEMORY_FORMAT:
        # Imported late, as the other agents start faster without its kernels.
        from doom_hrl_envs.agents.memory.agent import onnx_memory_agent

        return onnx_memory_agent(model)
    return MobaAgent(Policy(model)) if "observation" in model.inputs else _doom_agent(model)


def _doom_agent(model: OnnxModel) -> AwareAgent:
    if model.metadata.get("format") == starnet.FORMAT:
        own = starnet.OnnxStarNet(model)
        return starnet.StarNetAgent(
            own,
            own.memory_size,
            own.sensing,
            remembers=own.remembers,
            guard_chance=own.guard_chance,
        )
    network = OnnxPolicy(model, flat_policy.FORMAT, flat_policy.VERSION)
    heads = model.metadata.get("heads", "groups")
    return flat_policy.PolicyAgent(network, network.memory_size, network.sensing, heads=heads)


def shipped_agent(weights: str, source: str = "engine", manager: str | None = None) -> Agent:
    agent = onnx_agent(WEIGHTS / f"{weights}.onnx")
    if isinstance(agent, AwareAgent):
        agent.sensing["source"] = source
    if manager:
        agent.manager = manager  # type: ignore[attr-defined]
    return agent
