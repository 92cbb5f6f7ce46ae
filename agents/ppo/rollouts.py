"""Playing a batch of envs with the policy."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.common.distributions import log_likelihood, log_probabilities
from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.agents.common.returns import generalised_advantages
from doom_hrl_envs.agents.heads import doom_heads, gumbel_noise
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.wrappers.stack import find_attribute


class Rollout(NamedTuple):
    """Every tensor is [T, N, ...]; T is 1 for `memory`, which is from before the first step."""

    awareness: torch.Tensor
    path_distance: torch.Tensor
    path_direction: torch.Tensor
    memory: torch.Tensor
    choices: torch.Tensor
    log_likelihoods: torch.Tensor
    ends: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor


class Collector:
    """`envs` observe awareness and reset in the same step. `finished` gathers their episodes."""

    def __init__(self, envs: VectorEnv, policy: ActorCritic, config: DoomConfig, seed: int) -> None:
        self.policy, self._envs, self._config = policy, envs, config
        self._tensor, self._heads = policy.tensor, doom_heads(policy.heads)
        self._rng = np.random.default_rng(seed)
        self._awareness = self._tensor(envs.reset(seed=seed)[0]["awareness"])
        self._distance = self._tensor(find_attribute(envs, "path_distance"))
        self._memory = self._awareness.new_zeros(envs.num_envs, policy.width)
        self.finished: list[dict[str, Any]] = []

    @torch.no_grad()
    def collect(self) -> Rollout:
        config, first_memory = self._config, self._memory
        steps = [self._step() for _ in range(config.rollout)]
        awareness, distance, direction, logits, features, choices, rewards, ends = map(
            torch.stack, zip(*steps, strict=True)
        )
        values = self.policy.value(features, distance)
        last_value = self._value(self._awareness, self._memory, self._distance)
        advantages = generalised_advantages(
            rewards, torch.cat([values, last_value[None]]), ends, config.gamma, config.gae_lambda
        )
        sizes = self._heads.sizes
        likelihoods = log_likelihood(log_probabilities(logits, sizes), choices, sizes)
        return Rollout(
            *(awareness, distance, direction, first_memory[None], choices, likelihoods, ends),
            *(advantages, advantages + values),
        )

    def _step(self) -> tuple[torch.Tensor, ...]:
        awareness, distance = self._awareness, self._distance
        direction = self._tensor(find_attribute(self._envs, "path_direction"))
        (features,), memory = self.policy.unroll(awareness[None], self._memory)
        logits = self.policy.actor(features)
        noise = gumbel_noise(self._rng, logits.shape)
        choices = self._heads.choose(logits.cpu().numpy() + noise)
        buttons = self._heads.buttons(choices)
        observations, sparse, terminated, truncated, info = self._envs.step(buttons)
        events = find_attribute(self._envs, "events")
        rewards = self._tensor(self._config.shaped(sparse, events, truncated))
        if truncated.any():
            cut = self._tensor(truncated)
            last = np.stack([final["awareness"] for final in info["final_obs"][truncated]])
            left = distance[cut] - self._tensor(events["progress"][truncated])
            rewards[cut] += self._config.gamma * self._value(self._tensor(last), memory[cut], left)
        for slot in np.flatnonzero(terminated | truncated):
            self.finished.append(
                {key: info["final_info"][key][slot] for key in ("outcome", "seconds")}
            )
        ends = self._tensor(terminated | truncated)
        self._memory = memory * ~ends[:, None]
        self._awareness = self._tensor(observations["awareness"])
        self._distance = self._tensor(find_attribute(self._envs, "path_distance"))
        return (
            awareness,
            distance,
            direction,
            logits,
            features,
            self._tensor(choices),
            rewards,
            ends,
        )

    def _value(
        self, awareness: torch.Tensor, memory: torch.Tensor, distance: torch.Tensor
    ) -> torch.Tensor:
        return self.policy.value(self.policy.unroll(awareness[None], memory)[0][0], distance)
