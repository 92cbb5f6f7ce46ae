"""PPG's actor-critic: one trunk, with heads for the policy and for the value."""

from collections.abc import Sequence

import torch
from torch import nn

from doom_hrl_envs.agents.rl.gru import unroll_gru
from doom_hrl_envs.agents.rl.networks import LEAST_VARIANCE, Policy, dense

_BOUND = 6.0


class RunningMeanStd(nn.Module):
    """A running mean and variance, which forget at the rate `forgetting` once they are settled."""

    mean: torch.Tensor
    variance: torch.Tensor
    count: torch.Tensor

    def __init__(self, size: int, forgetting: float) -> None:
        super().__init__()
        self._forgetting = forgetting
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("count", torch.zeros(()))

    def update(self, rows: torch.Tensor) -> None:
        self.count += 1
        share, shift = max(1 / self.count.item(), self._forgetting), rows.mean(0) - self.mean
        self.variance.lerp_(rows.var(0, correction=0) + (1 - share) * shift.square(), share)
        self.mean += share * shift

    def scale(self) -> torch.Tensor:
        return (self.variance + LEAST_VARIANCE).sqrt()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return (rows - self.mean) / self.scale()


class ActorCritic(Policy):
    """A subclass may feed the trunk `pooled` values of its own making, in place of the inputs, and
    have another number of `features` than `width`."""

    def __init__(
        self,
        inputs: int,
        sizes: Sequence[int],
        width: int,
        memory: bool,
        pooled: int = 0,
        features: int = 0,
    ) -> None:
        super().__init__()
        self.memory_size = width * memory
        self.usual_inputs, self.usual_returns = RunningMeanStd(inputs, 0.0), RunningMeanStd(1, 0.01)
        self.first = dense(pooled or inputs, width, 1.4)
        self.second = dense(width, features or width, 1.4)
        if memory:
            self.from_input = dense(width, 3 * width)
            self.from_memory = dense(width, 3 * width, bias=False)
        self.actor = dense(width, sum(sizes), 0.01)
        self.critic_hidden, self.critic = dense(width, width // 2), dense(width // 2, 1, 0.1)

    def hidden_matrices(self) -> list[torch.Tensor]:
        recurrent = (self.from_input, self.from_memory) if self.memory_size else ()
        return [layer.weight for layer in (self.first, self.second, self.critic_hidden, *recurrent)]

    def describe(self, observations: torch.Tensor) -> torch.Tensor:
        return observations

    def prepare(self, observations: torch.Tensor) -> torch.Tensor:
        return self.standardised(observations)

    def standardised(self, described: torch.Tensor) -> torch.Tensor:
        return self.usual_inputs(described).clamp(-_BOUND, _BOUND)

    def unroll(
        self, prepared: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        seen = self.second(self.first(prepared).relu()).relu()
        features, memory = self.remember(seen, memory, ends)
        return self.actor(features).float(), features, memory

    def remember(
        self, seen: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.memory_size:
            return seen, memory
        memories = unroll_gru(self.from_input(seen), memory, self.from_memory.weight, ends)
        return memories + seen, memories[-1]

    def standard_value(self, features: torch.Tensor) -> torch.Tensor:
        """In the units of `usual_returns`, so that the reward's size does not matter."""
        return self.critic(self.critic_hidden(features).relu())[..., 0].float()

    def value(self, features: torch.Tensor) -> torch.Tensor:
        return self.standard_value(features) * self.usual_returns.scale() + self.usual_returns.mean
