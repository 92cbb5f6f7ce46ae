"""Playing an arena: for experience to learn from, or for a score."""

from typing import Any, NamedTuple

import numpy as np
import torch

from doom_hrl_envs.agents.common.distributions import log_likelihood, log_probabilities
from doom_hrl_envs.agents.common.returns import generalised_advantages
from doom_hrl_envs.agents.ppg.arena import Arena, Player
from doom_hrl_envs.agents.ppg.config import PpgConfig

# An env with no time limit must not hold up a validation for ever.
_LONGEST_EPISODE = 20_000


class Rollout(NamedTuple):
    """Every tensor is [T, N, ...]; T is 1 for `memory`, which is from before the first step."""

    prepared: torch.Tensor
    allowed: torch.Tensor
    memory: torch.Tensor
    ends: torch.Tensor
    returns: torch.Tensor
    advantages: torch.Tensor
    choices: torch.Tensor
    used: torch.Tensor
    log_likelihoods: torch.Tensor


class Collector:
    """`finished` gathers the episodes that end."""

    def __init__(self, arena: Arena, player: Player, config: PpgConfig, seed: int) -> None:
        self._arena, self._player, self._config = arena, player, config
        self._observations = arena.reset(seed)
        self.finished: list[dict[str, Any]] = []

    @torch.no_grad()
    def collect(self) -> Rollout:
        config, player, network = self._config, self._player, self._player.network
        network.usual_inputs.note(network.describe(player.tensor(self._observations)))
        memory = player.memory[None]
        steps = [self._step() for _ in range(config.rollout)]
        prepared, allowed, logits, features, choices, used, rewards, ends = map(
            torch.stack, zip(*steps, strict=True)
        )
        values = torch.cat([player.values(features), player.value_of(self._observations)[None]])
        advantages = generalised_advantages(rewards, values, ends, config.gamma, config.gae_lambda)
        logs = log_probabilities(logits, network.sizes)
        return Rollout(
            *(prepared, allowed, memory, ends, advantages + values[:-1], advantages),
            *(choices, used, log_likelihood(logs, choices, network.sizes, used)),
        )

    def _step(self) -> tuple[torch.Tensor, ...]:
        arena, player = self._arena, self._player
        decision = player.decide(self._observations, arena.allowed(self._observations))
        used = arena.used(decision.choices)
        step = arena.step(decision.choices)
        rewards, ends = player.tensor(step.rewards), step.terminated | step.truncated
        if step.cut_off is not None:
            cut = player.tensor(step.truncated)
            rewards[cut] += self._config.gamma * player.value_of(step.cut_off, cut)
        player.forget(ends)
        self._observations = step.observations
        self.finished += step.episodes
        choices, used_heads = player.tensor(decision.choices), player.tensor(used)
        return (*decision[:4], choices, used_heads, rewards, player.tensor(ends))


def first_episodes(arena: Arena, player: Player, seed: int) -> list[dict[str, Any]]:
    """Each env's first episode. Counting later ones would favour the short."""
    observations = arena.reset(seed)
    episodes: dict[int, dict[str, Any]] = {}
    for _ in range(_LONGEST_EPISODE):
        step = arena.step(player.decide(observations, arena.allowed(observations)).choices)
        observations = step.observations
        player.forget(np.logical_or(step.terminated, step.truncated))
        episodes = {episode["slot"]: episode for episode in step.episodes} | episodes
        if len(episodes) == len(observations):
            break
    return list(episodes.values())
