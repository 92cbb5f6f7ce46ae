"""PPO's update: one pass over a rollout, in minibatches of whole sequences."""

import numpy as np
import torch

from doom_hrl_envs.agents.common.distributions import entropy, log_likelihood, log_probabilities
from doom_hrl_envs.agents.common.losses import clipped_policy_loss, normalised
from doom_hrl_envs.agents.common.muon import Muon
from doom_hrl_envs.agents.ppo.config import PPOConfig
from doom_hrl_envs.agents.ppo.network import HEADS, ActorCritic
from doom_hrl_envs.agents.ppo.rollouts import Rollout


class Learner:
    def __init__(self, policy: ActorCritic, config: PPOConfig) -> None:
        self.policy, self._config = policy, config
        matrices = policy.hidden_matrices()
        others = [p for p in policy.parameters() if not any(p is matrix for matrix in matrices)]
        self.optimizers = {
            "muon": Muon(matrices, weight_decay=config.weight_decay),
            "adam": torch.optim.Adam(others, eps=1e-6),
        }

    def update(
        self, rollout: Rollout, learning_rate: float, entropy_weight: float
    ) -> dict[str, float]:
        for optimizer in self.optimizers.values():
            optimizer.param_groups[0]["lr"] = learning_rate
        rollout = rollout._replace(advantages=normalised(rollout.advantages))
        # Envs are independent of their slots, so neighbours make as good a minibatch as any.
        size = self._config.envs // self._config.minibatches
        parts = zip(*(tensor.split(size, 1) for tensor in rollout), strict=True)
        figures = [self._descend(Rollout(*part), entropy_weight) for part in parts]
        names = ("loss/policy", "loss/value", "loss/compass", "policy/entropy", "policy/kl")
        return dict(zip(names, np.mean(figures, 0).tolist(), strict=True))

    def _descend(self, batch: Rollout, entropy_weight: float) -> list[float]:
        policy, config = self.policy, self._config
        features, _ = policy.unroll(batch.awareness, batch.memory[0], batch.ends)
        logs = log_probabilities(policy.actor(features), HEADS.sizes)
        log_ratios = log_likelihood(logs, batch.choices, HEADS.sizes) - batch.log_likelihoods
        policy_loss = clipped_policy_loss(log_ratios, batch.advantages, config.clip)
        value_loss = (policy.value(features, batch.path_distance) - batch.returns).square().mean()
        compass_loss = (policy.compass(features) - batch.path_direction).square().mean()
        spread = entropy(logs).mean()
        loss = policy_loss + config.value_weight * value_loss + config.compass_weight * compass_loss
        policy.zero_grad()
        (loss - entropy_weight * spread).backward()
        torch.nn.utils.clip_grad_norm_(
            policy.parameters(), config.max_gradient, error_if_nonfinite=True
        )
        for optimizer in self.optimizers.values():
            optimizer.step()
        kl = (log_ratios.exp() - 1 - log_ratios).mean()
        return torch.stack([policy_loss, value_loss, compass_loss, spread, kl]).tolist()
