"""The base of a flat policy, and the layers that networks on the awareness vector share."""

from collections.abc import Callable

import torch
from torch import nn

from doom_hrl_envs.signals import layout

# Aiming turns on tiny offsets, so a network also gets these magnified.
_AIMED_AT = [layout.SLICES[name].start + layout.OFFSET for name in ("enemy", "door", "switch")]
MAGNIFIED, _MAGNIFICATION = len(_AIMED_AT), 12.0
# Added to a running variance, so that an input which seldom varies is not blown up.
LEAST_VARIANCE = 0.01
# How the names of its weights begin. They have no part in acting, so loading may skip them.
THREAT_CRITIC = "threat_critic."
_LONGEST_ROUTE, _LONGEST_QUEST = 4000.0, 16_000.0


class Policy(nn.Module):
    """An actor-critic on a flat observation, with one categorical head for each part of the action.

    A subclass defines `unroll`, and `value(features)`, which gives the values, [...], of features
    [..., width]. With a `memory_size` above 0 it is recurrent.

    Example:
        >>> class Linear(Policy):
        ...     def __init__(self):
        ...         super().__init__()
        ...         self.actor = nn.Linear(4, 2)
        ...
        ...     def unroll(self, inputs, memory, ends=None):
        ...         return self.actor(inputs), inputs, memory
        >>> Linear()(torch.zeros(3, 4))[0].shape
        torch.Size([3, 2])
    """

    memory_size = 0
    # Of forward passes in training.
    precision = "float32"
    value: Callable[..., torch.Tensor]

    def prepare(self, observations: torch.Tensor) -> torch.Tensor:
        """Observations [N, inputs] as `unroll` takes them, and a rollout keeps them. No weights."""
        return observations

    def unroll(
        self, inputs: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Run over T steps of N envs.

        Args:
            inputs: Prepared observations, [T, N, inputs].
            memory: From before the first step, [N, memory_size].
            ends: The steps after which the memory is cleared, [T, N]. Without it, T is 1.

        Returns:
            The heads' logits side by side, [T, N, logits]; features for `value`, [T, N, width];
            and the memory after the last step.
        """
        raise NotImplementedError

    def forward(
        self, observations: torch.Tensor, memory: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, ...]:
        """One step of the actor alone: logits, and the next memory if one is given."""
        before = observations[:, :0] if memory is None else memory
        logits, _, after = self.unroll(self.prepare(observations)[None], before)
        return (logits[0],) if memory is None else (logits[0], after)


class Inputs(nn.Module):
    """The awareness vector and whatever follows it, centred and scaled. It has no weights."""

    centre: torch.Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        centre = torch.zeros(length)
        self.size = len(centre) + MAGNIFIED
        for name, usual in (("free", 0.45), ("last_action", 0.4), ("status", 0.4)):
            centre[layout.SLICES[name]] = usual
        self.register_buffer("centre", centre, persistent=False)

    def forward(self, awareness: torch.Tensor) -> torch.Tensor:
        aim = torch.tanh(_MAGNIFICATION * awareness[..., _AIMED_AT])
        return torch.cat([2 * (awareness - self.centre), aim], -1)


class PathAwareHeads(nn.Module):
    """A network with two heads that are told the way to the exit, in training only.

    The critic hears the path distance. The compass guesses where the path leads, which teaches a
    memory faster than the reward alone does.
    """

    def __init__(self, width: int, is_quest: bool) -> None:
        super().__init__()
        self.width, self.inputs = width, Inputs(layout.size(is_quest))
        self._longest = _LONGEST_QUEST if is_quest else _LONGEST_ROUTE
        self.compass = dense(width, 2, 0.01)
        self.from_distance = dense(2, width // 2, bias=False)
        self.critic_hidden, self.critic = dense(width, width // 2), dense(width // 2, 1)

    def value(self, features: torch.Tensor, path_distance: torch.Tensor) -> torch.Tensor:
        share = (path_distance / self._longest).clamp(0, 1.5)
        told = self.from_distance(4 * torch.stack([share - 0.3, share.sqrt() - 0.5], -1))
        return self.critic((self.critic_hidden(features) + told).relu_())[..., 0].float()


def dense(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.orthogonal_(layer.weight, gain)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer
