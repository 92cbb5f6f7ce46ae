"""What the networks on the awareness vector share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from doom_hrl_envs.agents.common.checkpoints import load_checkpoint
from doom_hrl_envs.agents.common.config import build
from doom_hrl_envs.agents.common.exporting import onnx_bytes
from doom_hrl_envs.agents.common.run import checkpoint_in, load_weights
from doom_hrl_envs.files import write_atomically
from doom_hrl_envs.signals import layout

C = TypeVar("C")
N = TypeVar("N", bound=nn.Module)
# Aiming turns on tiny offsets, so a network also gets these magnified.
_AIMED_AT = [layout.SLICES[name].start + layout.OFFSET for name in ("enemy", "door", "switch")]
_MAGNIFICATION = 12.0
_LONGEST_ROUTE, _LONGEST_QUEST = 4000.0, 16_000.0


class Inputs(nn.Module):
    """The awareness vector, centred and scaled. It has no weights."""

    centre: torch.Tensor

    def __init__(self, is_quest: bool) -> None:
        super().__init__()
        centre = torch.zeros(layout.size(is_quest))
        self.size = len(centre) + len(_AIMED_AT)
        for name, usual in (("free", 0.45), ("last_action", 0.4), ("status", 0.4)):
            centre[layout.SLICES[name]] = usual
        self.register_buffer("centre", centre, persistent=False)

    def forward(self, awareness: torch.Tensor) -> torch.Tensor:
        aim = torch.tanh(_MAGNIFICATION * awareness[..., _AIMED_AT])
        return torch.cat([2 * (awareness - self.centre), aim], -1)


class Guided(nn.Module):
    """A network with two heads that are told the way to the exit, in training only.

    The critic hears the path distance. The compass guesses where the path leads, which teaches a
    memory faster than the reward alone does.
    """

    def __init__(self, width: int, is_quest: bool) -> None:
        super().__init__()
        self.width, self.inputs = width, Inputs(is_quest)
        self.awareness_size = layout.size(is_quest)
        self._longest = _LONGEST_QUEST if is_quest else _LONGEST_ROUTE
        self.compass = dense(width, 2, 0.01)
        self.from_distance = dense(2, width // 2, bias=False)
        self.critic_hidden, self.critic = dense(width, width // 2), dense(width // 2, 1)

    def value(self, features: torch.Tensor, path_distance: torch.Tensor) -> torch.Tensor:
        share = (path_distance / self._longest).clamp(0, 1.5)
        told = self.from_distance(4 * torch.stack([share - 0.3, share.sqrt() - 0.5], -1))
        return self.critic((self.critic_hidden(features) + told).relu_())[..., 0]

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.inputs.centre.device)


def dense(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.orthogonal_(layer.weight, gain)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


def on_arrays(network: Any) -> Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]:
    device = next(network.parameters()).device

    @torch.no_grad()
    def forward(awareness: np.ndarray, memory: np.ndarray) -> list[np.ndarray]:
        awareness = layout.fitted(awareness, network.awareness_size)
        inputs = (torch.from_numpy(array).to(device) for array in (awareness, memory))
        return [output.cpu().numpy() for output in network(*inputs)]

    return forward


def load_policy(
    source: Path, algorithm: str, settings: type[C], kind: Callable[[C], N]
) -> tuple[N, dict[str, Any]]:
    """The policy of a checkpoint or of a run folder's best one, and the awareness it plays with."""
    path = checkpoint_in(source)
    state = load_checkpoint(path, algorithm).state
    layout.check_version(state.get("awareness_version"), path)
    policy = kind(build(settings, state.get("config", {})))
    load_weights(policy, path, algorithm)
    return policy.eval(), state.get("sensing", {})


def export_policy(network: Any, metadata: Mapping[str, object], out: Path) -> None:
    sizes = {"awareness": network.awareness_size, "memory": network.memory_size}
    inputs = {name: (torch.zeros(2, size), "batch") for name, size in sizes.items()}
    write_atomically(out, onnx_bytes(network, inputs, ["logits", "next_memory"], metadata))
