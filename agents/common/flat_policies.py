"""A network with named `heads` and a memory: as an agent, and as a file."""

from pathlib import Path
from typing import Any

from doom_hrl_envs.agents import policy
from doom_hrl_envs.agents.aware import policy_metadata
from doom_hrl_envs.agents.common.doom_networks import export_policy, on_arrays


def flat_agent(
    network: Any, sensing: dict[str, Any], is_batched: bool = False
) -> policy.PolicyAgent:
    forward = on_arrays(network)
    return policy.PolicyAgent(forward, network.memory_size, sensing, is_batched, network.heads)


def export_flat(network: Any, sensing: dict[str, Any], out: Path) -> None:
    metadata = policy_metadata(policy.FORMAT, policy.VERSION, sensing)
    export_policy(network, metadata | {"heads": network.heads}, out)
