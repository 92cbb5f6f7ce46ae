"""What PPG needs from a game, and a network playing it."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from doom_hrl_envs.agents.common.devices import in_precision, number_type
from doom_hrl_envs.agents.heads import checked_logits, gumbel_noise
from doom_hrl_envs.agents.ppg.network import ActorCritic

# Finite, so that a forbidden choice adds 0 to an entropy, and not NaN. Any lower, and its
# probability would be a subnormal number, on which CPUs are slow.
FORBIDDEN = -60.0


class Step(NamedTuple):
    """Envs reset in the same step. `cut_off` holds the last observations of the truncated ones."""

    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    cut_off: np.ndarray | None
    episodes: list[dict[str, Any]]


class Arena(Protocol):
    """A batch of envs, with flat observations and one choice per head."""

    def reset(self, seed: int) -> np.ndarray: ...

    def allowed(self, observations: np.ndarray) -> np.ndarray:
        """The choices that are available, [N, logits]."""
        ...

    def used(self, choices: np.ndarray) -> np.ndarray:
        """The heads whose choices will matter, [N, heads]."""
        ...

    def step(self, choices: np.ndarray) -> Step: ...

    def close(self) -> None: ...


class Decision(NamedTuple):
    prepared: torch.Tensor
    allowed: torch.Tensor
    logits: torch.Tensor
    features: torch.Tensor
    choices: np.ndarray


class Player:
    """Samples a network's choices for `count` envs, and keeps its memory of each."""

    def __init__(self, network: ActorCritic, count: int, precision: str, seed: int) -> None:
        self.network, self._precision = network, precision
        self._rng, self._borders = np.random.default_rng(seed), np.cumsum(network.sizes)[:-1]
        self.memory = network.actor.bias.new_zeros(count, network.memory_size)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.memory.device)

    @torch.no_grad()
    def decide(self, observations: np.ndarray, allowed: np.ndarray) -> Decision:
        prepared, logits, features, self.memory = self._think(observations, self.memory)
        logits = logits.masked_fill_(~self.tensor(allowed), FORBIDDEN)
        noise = gumbel_noise(self._rng, logits.shape)
        noisy = checked_logits(logits.cpu().numpy()) + noise
        heads = np.split(np.where(allowed, noisy, -np.inf), self._borders, 1)
        choices = np.stack([head.argmax(1) for head in heads], 1)
        return Decision(prepared, self.tensor(allowed), logits, features, choices)

    @torch.no_grad()
    def value_of(self, observations: np.ndarray, slots: Any = slice(None)) -> torch.Tensor:
        return self.values(self._think(observations, self.memory[slots])[2])

    def values(self, features: torch.Tensor) -> torch.Tensor:
        with in_precision(self._precision, self.network):
            return self.network.value(features)

    def forget(self, ends: np.ndarray) -> None:
        if self.network.memory_size:
            self.memory = self.memory * self.tensor(~ends)[:, None]

    def _think(self, observations: np.ndarray, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        prepared = self.network.prepare(self.tensor(observations))
        prepared = prepared.to(number_type(self._precision, prepared.device))
        with in_precision(self._precision, self.network):
            (logits,), (features,), memory = self.network.unroll(prepared[None], memory)
        return prepared, logits, features, memory
