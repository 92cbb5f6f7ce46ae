"""Starting a network from a shipped agent: its checkpoint, or its ONNX file, less the critics."""

import onnx
import torch

from doom_hrl_envs.agents.policies.aware import WEIGHTS
from doom_hrl_envs.agents.rl.networks import LEAST_VARIANCE, MAGNIFIED, THREAT_CRITIC
from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.opponents import SHIPPED_POLICIES

# The agents whose networks each algorithm can take up.
_FITTING = {
    "ppo": ("ppo-oracle",),
    "starnet": ("starnet", "starnet-oracle", "starnet-v1", "starnet-v1-oracle"),
    "frontier": ("ppo-oracle",),
    "starnet-memory": ("ppo-oracle", "starnet-memory", "starnet-memory-oracle"),
    "ppo-memory": ("ppo-oracle", "ppo-memory-oracle"),
    "sol": ("ppo-oracle", "sol-oracle"),
    "ppg": ("ppg", "champion", "ppg-multitask", "baseline-1", "baseline-2", "baseline-3"),
    "starnet-moba": ("starnet-moba",),
}
# About as many as the statistics in a MOBA policy's file have seen.
_UPDATES_SEEN = 1000


def algorithm_for(agent: str) -> str:
    """The one that made a shipped agent."""
    for algorithm, agents in _FITTING.items():
        if agent in agents:
            return algorithm
    known = dict.fromkeys(name for agents in _FITTING.values() for name in agents)
    raise InputError(f"{agent} has no network for torch; these do: {', '.join(known)}")


@torch.no_grad()
def load_shipped(network: torch.nn.Module, agent: str, algorithm: str) -> None:
    """Inputs that the agent did not have start with weights of zero."""
    if agent not in (fitting := _FITTING.get(algorithm, ())):
        choices = ", ".join(("a run folder", "a checkpoint", *fitting))
        raise InputError(f"{algorithm} cannot start from {agent}; init may be {choices}")
    own, is_of_moba = network.state_dict(), agent in SHIPPED_POLICIES
    for name, weight in _weights_of(SHIPPED[agent].arguments[0]).items():
        if name not in own and name.startswith(THREAT_CRITIC):
            continue
        if name not in own and is_of_moba:
            raise InputError(f"{agent} has {name}, which this network lacks; keep its settings")
        if name not in own:
            raise InputError(f"{agent} reads the spatial memory; set spatial_memory = true")
        is_wider = name.endswith("first.weight") and own[name].shape[1] > weight.shape[1]
        if is_wider and not is_of_moba:
            added = weight.new_zeros(len(weight), own[name].shape[1] - weight.shape[1])
            weight = torch.cat([weight[:, :-MAGNIFIED], added, weight[:, -MAGNIFIED:]], 1)
        if weight.shape != own[name].shape:
            raise InputError(f"{agent} has another shape of {name}; keep its width, heads and env")
        own[name].copy_(weight)


def _weights_of(stem: str) -> dict[str, torch.Tensor]:
    if (checkpoint := WEIGHTS / f"{stem}.safetensors").exists():
        return load_checkpoint(checkpoint).part("policy")
    # The exporter turns some matrices over and renames them; the biases beside them tell which.
    graph = onnx.load(SHIPPED_POLICIES.get(stem, WEIGHTS / f"{stem}.onnx")).graph
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    weights = {name: stored[name] for name in stored if name.endswith((".weight", ".bias"))}
    products = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for node in graph.node:
        if node.op_type == "Add" and node.input[0] in products and node.input[1] in weights:
            layer = node.input[1].removesuffix(".bias")
            weights[f"{layer}.weight"] = stored[products[node.input[0]]].T
    if stem == "starnet-v1":  # two weights with no bias beside them
        weights["motion.from_goal.weight"] = stored["val_542"].T
        weights["motion.snail.blocks.5.lag_bias"] = stored["index_1"][0].flip(0)
    if stem in SHIPPED_POLICIES:  # likewise, and the inputs' statistics
        weights |= {
            "own.weight": stored["val_382"].T,
            "enemy.weight": stored["val_393"].T,
            "usual_inputs.mean": stored["usual_inputs.mean"],
            "usual_inputs.variance": stored["sqrt_1"].square() - LEAST_VARIANCE,
            "usual_inputs.count": torch.tensor(_UPDATES_SEEN),
        }
    return weights
