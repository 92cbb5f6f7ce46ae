"""PPO's update: one pass over a rollout, in minibatches of whole sequences."""

import copy
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.common.distributions import entropy, log_likelihood, log_probabilities
from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.agents.common.doom_stages import Stage
from doom_hrl_envs.agents.common.flat_policies import flat_agent
from doom_hrl_envs.agents.common.losses import clipped_policy_loss, normalised
from doom_hrl_envs.agents.common.muon import Optimizers
from doom_hrl_envs.agents.heads import doom_heads
from doom_hrl_envs.agents.policy import PolicyAgent
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.agents.ppo.rollouts import Collector, Rollout


class Learner:
    def __init__(self, policy: ActorCritic, config: DoomConfig) -> None:
        self.policy, self._config = policy, config
        self._optimizers = Optimizers(policy, policy.hidden_matrices(), config.weight_decay)
        self.tensors, self.restore = self._optimizers.tensors, self._optimizers.restore

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> Collector:
        return Collector(envs, copy.deepcopy(self.policy), self._config, seed)

    def may_lag(self, stage: Stage) -> bool:
        return True

    def agent(self, sensing: dict[str, Any]) -> PolicyAgent:
        return flat_agent(self.policy, sensing, is_batched=True)

    def update(self, rollout: Rollout, stage: Stage, share: float) -> dict[str, float]:
        rate = stage.learning_rate * share
        self._optimizers.set_rate(rate)
        # The entropy bonus fades with the learning rate.
        entropy_weight = self._config.entropy * rate / (self._config.learning_rate or 1)
        rollout = rollout._replace(advantages=normalised(rollout.advantages))
        # Envs are independent of their slots, so neighbours make as good a minibatch as any.
        size = self._config.envs // self._config.minibatches
        parts = zip(*(tensor.split(size, 1) for tensor in rollout), strict=True)
        figures = [self._descend(Rollout(*part), entropy_weight) for part in parts]
        names = ("loss/policy", "loss/value", "loss/compass", "policy/entropy", "policy/kl")
        return dict(zip(names, np.mean(figures, 0).tolist(), strict=True))

    def _descend(self, batch: Rollout, entropy_weight: float) -> list[float]:
        policy, config = self.policy, self._config
        sizes = doom_heads(policy.heads).sizes
        features, _ = policy.unroll(batch.awareness, batch.memory[0], batch.ends)
        logs = log_probabilities(policy.actor(features), sizes)
        log_ratios = log_likelihood(logs, batch.choices, sizes) - batch.log_likelihoods
        policy_loss = clipped_policy_loss(log_ratios, batch.advantages, config.clip)
        value_loss = (policy.value(features, batch.path_distance) - batch.returns).square().mean()
        compass_loss = (policy.compass(features) - batch.path_direction).square().mean()
        spread = entropy(logs).mean()
        loss = policy_loss + config.value_weight * value_loss + config.compass_weight * compass_loss
        self._optimizers.descend(loss - entropy_weight * spread, config.max_gradient)
        kl = (log_ratios.exp() - 1 - log_ratios).mean()
        return torch.stack([policy_loss, value_loss, compass_loss, spread, kl]).tolist()
