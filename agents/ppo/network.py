"""A small recurrent actor-critic on the awareness vector."""

import torch

from doom_hrl_envs.agents.common.doom_networks import Guided, dense
from doom_hrl_envs.agents.common.gru import GruSequence, gru_step
from doom_hrl_envs.agents.heads import doom_heads


class ActorCritic(Guided):
    def __init__(self, width: int, is_quest: bool = False, heads: str = "groups") -> None:
        super().__init__(width, is_quest)
        self.heads, self.memory_size = heads, width
        self.first = dense(self.inputs.size, 2 * width, 1.4)
        self.second = dense(2 * width, width, 1.4)
        self.from_input = dense(width, 3 * width)
        self.from_memory = dense(width, 3 * width, bias=False)
        self.mixer = dense(width, width)
        self.actor = dense(width, doom_heads(heads).width, 0.01)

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
        """Features [T, N, width] and the last memory. Without `ends`, T must be 1."""
        seen = self.second(self.first(self.inputs(awareness)).relu_()).relu_()
        given, weights = self.from_input(seen), self.from_memory.weight
        if ends is None:
            memories = gru_step(given[0], memory, weights)[0][None]
        else:
            memories = GruSequence.apply(given, memory, weights, ends)
        return (self.mixer(memories) + seen).relu_(), memories[-1]
