"""A small recurrent actor-critic on the awareness vector."""

import torch

from doom_hrl_envs.agents.rl.gru import unroll_gru
from doom_hrl_envs.agents.rl.networks import PathAwareHeads, Policy, dense


class ActorCritic(PathAwareHeads, Policy):
    def __init__(self, width: int, is_quest: bool, logits: int) -> None:
        super().__init__(width, is_quest)
        self.memory_size = width
        self.first = dense(self.inputs.size, 2 * width, 1.4)
        self.second = dense(2 * width, width, 1.4)
        self.from_input = dense(width, 3 * width)
        self.from_memory = dense(width, 3 * width, bias=False)
        self.mixer = dense(width, width)
        self.actor = dense(width, logits, 0.01)

    def hidden_matrices(self) -> list[torch.Tensor]:
        layers = (self.first, self.second, self.from_input, self.from_memory, self.mixer)
        return [layer.weight for layer in (*layers, self.critic_hidden)]

    def prepare(self, observations: torch.Tensor) -> torch.Tensor:
        return self.inputs(observations)

    def unroll(
        self, inputs: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        seen = self.second(self.first(inputs).relu_()).relu_()
        memories = unroll_gru(self.from_input(seen), memory, self.from_memory.weight, ends)
        features = (self.mixer(memories) + seen).relu_()
        return self.actor(features).float(), features, memories[-1]
