"""The default recipe's update: PPO for all five roles, on one shared estimate of the advantage."""

import numpy as np
import torch

from doom_hrl_envs.agents.common.distributions import entropy
from doom_hrl_envs.agents.common.losses import clipped_policy_loss
from doom_hrl_envs.agents.common.muon import Optimizers
from doom_hrl_envs.agents.common.returns import generalised_advantages
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.equations import option_returns
from doom_hrl_envs.agents.starnet.network import MANAGER, MOTION, ROLES, StarNet
from doom_hrl_envs.agents.starnet.replaying import Acts, motion_features, replay
from doom_hrl_envs.agents.starnet.rollouts import Rollout, Steps
from doom_hrl_envs.agents.starnet.teacher import Teacher

_SHARED = -1


class PPO:
    def __init__(self, policy: StarNet, config: StarNetConfig, teacher: Teacher | None) -> None:
        self._policy, self._config, self._teacher = policy, config, teacher
        self.optimizers = Optimizers(policy, policy.hidden_matrices(), config.weight_decay)

    def update(self, rollout: Rollout, learning_rate: float) -> dict[str, float]:
        config = self._config
        self.optimizers.set_rate(learning_rate)
        # The entropy bonus and the teacher fade with the learning rate.
        fade, size = learning_rate / (config.learning_rate or 1), config.envs // config.minibatches
        advantages, returns = self._targets(rollout.steps)
        parts = zip(rollout.split(size), advantages.split(size), returns.split(size), strict=True)
        rows = [self._descend(*part, fade) for part in parts]
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}

    def _targets(self, steps: Steps) -> tuple[torch.Tensor, torch.Tensor]:
        """Advantages by role, and the returns that the critics learn, in the columns of `values`.

        A worker's own critic learns its intrinsic return, and the manager's the extrinsic one.
        """
        config, values = self._config, steps.values[..., _SHARED]
        after = steps.next_values[..., _SHARED]
        shared = generalised_advantages(
            (steps.extrinsic + config.gamma * after * steps.ends).T,
            *(torch.cat([values, after[:, -1:]], 1).T, steps.ends.T),
            *(config.gamma, config.gae_lambda),
        ).T
        weight = config.intrinsic_weight * config.joint_intrinsic
        own = option_returns(
            *(weight * steps.intrinsic[..., :MANAGER], steps.worker_bootstraps(0)),
            *(steps.option_ends[..., None], config.gamma),
        )
        extra = (own - steps.values[..., :MANAGER]) * config.joint_intrinsic
        advantages = (shared - shared.mean())[..., None] + torch.nn.functional.pad(extra, (0, 1))
        whole = (shared + values)[..., None]
        return advantages / (shared.std(correction=0) + 1e-8), torch.cat([own, whole, whole], -1)

    def _descend(
        self, batch: Rollout, advantages: torch.Tensor, returns: torch.Tensor, fade: float
    ) -> dict[str, float]:
        config, motion, steps = self._config, self._policy.motion, batch.steps
        features = motion_features(self._policy, batch)
        value_loss = (
            (motion.value(features, steps.path_distance) - returns[..., _SHARED]).square().mean()
        )
        compass_loss = (motion.compass(features) - steps.path_direction).square().mean()
        policy_loss, own_value_loss, spread = features.new_zeros(3)
        acted = replay(self._policy, batch, range(len(ROLES)), features)
        for role, acts in acted.items():
            # Each role counts by its share of the steps, as it would in one joint policy.
            share = len(acts.choices) / acts.where.numel()
            chosen = acts.logs.gather(1, acts.choices[:, None])[:, 0]
            log_ratios = chosen - steps.log_likelihoods[..., role][acts.where]
            own = advantages[..., role][acts.where]
            policy_loss = policy_loss + share * clipped_policy_loss(log_ratios, own, config.clip)
            errors = acts.values - returns[..., role][acts.where]
            own_value_loss = own_value_loss + share * errors.square().mean()
            spread = spread + share * entropy(acts.logs).mean()
        figures = {"loss/policy": policy_loss, "loss/value": value_loss, "policy/entropy": spread}
        figures["loss/compass"] = compass_loss
        loss = policy_loss + config.value_weight * (value_loss + own_value_loss)
        loss = loss + config.compass_weight * compass_loss - fade * config.entropy * spread
        if self._teacher:
            figures["loss/teacher"] = self._divergence(self._teacher, steps, acted)
            figures["loss/features"] = (features - steps.taught).square().mean()
            taught = figures["loss/teacher"] + figures["loss/features"]
            loss = loss + fade * config.teacher_weight * taught
        self.optimizers.descend(loss, config.max_gradient)
        return {name: figure.item() for name, figure in figures.items()}

    def _divergence(self, teacher: Teacher, steps: Steps, acted: dict[int, Acts]) -> torch.Tensor:
        """KL(teacher, worker), summed over the workers that press buttons, per game step."""
        total = steps.extrinsic.new_zeros(())
        for role, advice in enumerate(teacher.advice(steps.taught, steps.awareness), MOTION):
            if role in acted:
                logs = advice[acted[role].where]
                total = total + (logs.exp() * (logs - acted[role].logs)).sum()
        return total / steps.ends.numel()
