"""Starting a network from a shipped agent's ONNX file, which has all but the critic."""

from pathlib import Path

import onnx
import torch

from doom_hrl_envs.agents.policies.aware import WEIGHTS
from doom_hrl_envs.agents.rl.networks import MAGNIFIED
from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.core.errors import InputError

# The agents whose networks each algorithm can take up.
_FITTING = {
    "ppo": ("ppo-oracle",),
    "frontier": ("ppo-oracle",),
    "starnet-memory": ("ppo-oracle", "starnet-memory-oracle"),
    "ppo-memory": ("ppo-oracle", "ppo-memory-oracle"),
    "sol": ("ppo-oracle", "sol-oracle"),
}


def is_shipped(init: str) -> bool:
    return init in SHIPPED and not Path(init).exists()


@torch.no_grad()
def load_shipped(network: torch.nn.Module, agent: str, algorithm: str) -> None:
    """Inputs that the agent did not have start with weights of zero."""
    if agent not in (fitting := _FITTING.get(algorithm, ())):
        choices = ", ".join(("a run folder", "a checkpoint", *fitting))
        raise InputError(f"{algorithm} cannot start from {agent}; init may be {choices}")
    own = dict(network.named_parameters())
    for name, weight in _weights_of(WEIGHTS / f"{agent}.onnx").items():
        if name == "first.weight":
            added = weight.new_zeros(len(weight), own[name].shape[1] - weight.shape[1])
            weight = torch.cat([weight[:, :-MAGNIFIED], added, weight[:, -MAGNIFIED:]], 1)
        if weight.shape != own[name].shape:
            raise InputError(f"{agent} has another shape of {name}; keep its width and heads")
        own[name].copy_(weight)


def _weights_of(path: Path) -> dict[str, torch.Tensor]:
    """The exporter turns some matrices over and renames them; the biases beside them tell which."""
    graph = onnx.load(path).graph
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    weights = {name: stored[name] for name in stored if name.endswith((".weight", ".bias"))}
    products = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for node in graph.node:
        if node.op_type == "Add" and node.input[0] in products and node.input[1] in weights:
            layer = node.input[1].removesuffix(".bias")
            weights[f"{layer}.weight"] = stored[products[node.input[0]]].T
    return weights
