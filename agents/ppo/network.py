"""A small recurrent actor-critic on the awareness vector."""

import torch
from torch import nn

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.agents.heads import Heads
from doom_hrl_envs.signals import layout

HEADS = Heads(DOOM_ACTIONS)
# Aiming turns on tiny offsets, so the network also gets these magnified.
_AIMED_AT = [layout.SLICES[name].start + layout.OFFSET for name in ("enemy", "door", "switch")]
_MAGNIFICATION = 12.0
_LONGEST_ROUTE = 4000.0


class ActorCritic(nn.Module):
    """Only the critic is told the path distance to the exit; the actor never sees it."""

    centre: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.first = nn.Linear(layout.SIZE + len(_AIMED_AT), 2 * width)
        self.second = nn.Linear(2 * width, width)
        self.from_input = nn.Linear(width, 3 * width)
        self.from_memory = nn.Linear(width, 3 * width, bias=False)
        self.mixer = nn.Linear(width, width)
        self.actor = nn.Linear(width, HEADS.width)
        # Guessing where the path leads teaches the memory faster than the reward alone does.
        self.compass = nn.Linear(width, 2)
        self.from_distance = nn.Linear(2, width // 2, bias=False)
        self.critic_hidden = nn.Linear(width, width // 2)
        self.critic = nn.Linear(width // 2, 1)
        centre = torch.zeros(layout.SIZE)
        for name, usual in (("free", 0.45), ("last_action", 0.4), ("status", 0.4)):
            centre[layout.SLICES[name]] = usual
        self.register_buffer("centre", centre, persistent=False)
        for layer in self.children():
            gain = (
                0.01
                if layer in (self.actor, self.compass)
                else 1.4
                if layer in (self.first, self.second)
                else 1
            )
            nn.init.orthogonal_(layer.weight, gain)  # type: ignore[arg-type]
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)  # type: ignore[arg-type]

    def hidden_matrices(self) -> list[torch.Tensor]:
        layers = (self.first, self.second, self.from_input, self.from_memory, self.mixer)
        return [layer.weight for layer in (*layers, self.critic_hidden)]

    def forward(
        self, awareness: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """One step of the actor alone: logits and the next memory."""
        features, memory = self.unroll(awareness[None], memory)
        return self.actor(features[0]), memory

    def unroll(
        self, awareness: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Features [T, N, width] and the last memory. It is cleared after each step in `ends`."""
        aim = torch.tanh(_MAGNIFICATION * awareness[..., _AIMED_AT])
        seen = torch.cat([2 * (awareness - self.centre), aim], -1)
        seen = self.second(self.first(seen).relu_()).relu_()
        memories = []
        # A GRU, written out because torch's cannot forget in the middle of a sequence.
        for t, given in enumerate(self.from_input(seen).unbind()):
            gates, news = given.split([2 * self.width, self.width], -1)
            own_gates, recalled = self.from_memory(memory).split([2 * self.width, self.width], -1)
            reset, keep = (gates + own_gates).sigmoid_().chunk(2, -1)
            memory = torch.lerp(torch.addcmul(news, reset, recalled).tanh_(), memory, keep)
            memories.append(memory)
            if ends is not None:
                memory = memory * ~ends[t, :, None]
        return (self.mixer(torch.stack(memories)) + seen).relu_(), memory

    def value(self, features: torch.Tensor, path_distance: torch.Tensor) -> torch.Tensor:
        share = (path_distance / _LONGEST_ROUTE).clamp(max=1.5)
        told = self.from_distance(4 * torch.stack([share - 0.3, share.sqrt() - 0.5], -1))
        return self.critic((self.critic_hidden(features) + told).relu_())[..., 0]
