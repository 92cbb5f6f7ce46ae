"""The default recipe's update: PPO for all five roles, on one shared estimate of the advantage."""

from collections import deque

import numpy as np
import torch

from doom_hrl_envs.agents.rl import distributions
from doom_hrl_envs.agents.rl.losses import clipped_policy_loss
from doom_hrl_envs.agents.rl.optimizers import Optimizers
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.equations import option_returns
from doom_hrl_envs.agents.starnet.network import MANAGER, ROLES, StarNet
from doom_hrl_envs.agents.starnet.replay import Acts, motion_features, replay
from doom_hrl_envs.agents.starnet.rollouts import Rollout, Steps
from doom_hrl_envs.agents.starnet.teacher import Teacher
from doom_hrl_envs.agents.training.doom_stages import plan_stages

_SHARED = -1
# Of taught steps, for `teacher_replays`. They take about 2 KB each.
_STEPS_KEPT = 500_000


class PpoUpdate:
    def __init__(self, policy: StarNet, config: StarNetConfig) -> None:
        self._policy, self._config = policy, config
        self.teacher: Teacher | None = None
        self._kept: deque[Rollout] = deque()
        self._rng = np.random.default_rng(config.seed)
        # A run that begins in ViZDoom has a low rate from the start, and still its whole teacher.
        self._first_rate = plan_stages(config, config.steps)[0].learning_rate
        matrices = policy.hidden_matrices()
        self.optimizers = Optimizers(policy, matrices, config.weight_decay, config.precision)

    def update(self, rollout: Rollout, learning_rate: float) -> dict[str, float]:
        config = self._config
        self.optimizers.set_learning_rate(learning_rate)
        # The entropy bonus and the teacher fade with the learning rate.
        entropy_weight = learning_rate / (config.learning_rate or 1) * config.entropy
        teacher_weight = learning_rate / (self._first_rate or 1) * config.teacher_weight
        size = config.envs // config.minibatches
        advantages, returns = self._targets(rollout.steps)
        parts = zip(rollout.split(size), advantages.split(size), returns.split(size), strict=True)
        rows = [self._update_minibatch(*part, entropy_weight, teacher_weight) for part in parts]
        if self.teacher and config.teacher_replays:
            self._replay_taught(self.teacher, rollout.split(size))
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}

    def _replay_taught(self, teacher: Teacher, latest: list[Rollout]) -> None:
        """DAgger's aggregation: a step from pixels costs a hundred times as much as an update."""
        self._kept += latest
        while len(self._kept) > max(_STEPS_KEPT / latest[0].steps.ends.numel(), 1):
            self._kept.popleft()
        for index in self._rng.integers(len(self._kept), size=self._config.teacher_replays):
            batch = self._kept[index]
            if acted := replay(self._policy, batch, range(MANAGER)):
                loss = self._divergence(teacher, batch.steps, acted)
                self.optimizers.optimizer_step(loss, self._config.max_gradient)

    def _targets(self, steps: Steps) -> tuple[torch.Tensor, torch.Tensor]:
        """Advantages by role, and the returns that the critics learn, in the columns of `values`.

        A worker's own critic learns its intrinsic return, and the manager's the extrinsic one.
        """
        config, values = self._config, steps.values[..., _SHARED]
        after = steps.next_values[..., _SHARED]
        shared = generalised_advantages(
            rewards=(steps.extrinsic + config.gamma * after * steps.ends).T,
            values=torch.cat([values, after[:, -1:]], 1).T,
            ends=steps.ends.T,
            gamma=config.gamma,
            lambda_=config.gae_lambda,
        ).T
        weight = config.intrinsic_weight * config.joint_intrinsic
        own = option_returns(
            rewards=weight * steps.intrinsic[..., :MANAGER],
            next_values=steps.worker_bootstraps(0),
            option_ends=steps.option_ends[..., None],
            gamma=config.gamma,
        )
        extra = (own - steps.values[..., :MANAGER]) * config.joint_intrinsic
        advantages = (shared - shared.mean())[..., None] + torch.nn.functional.pad(extra, (0, 1))
        whole = (shared + values)[..., None]
        return advantages / (shared.std(correction=0) + 1e-8), torch.cat([own, whole, whole], -1)

    def _update_minibatch(
        self,
        batch: Rollout,
        advantages: torch.Tensor,
        returns: torch.Tensor,
        entropy_weight: float,
        teacher_weight: float,
    ) -> dict[str, float]:
        config, motion, steps = self._config, self._policy.motion, batch.steps
        features = motion_features(self._policy, batch)
        critic = self._policy.threat_critic if steps.threats.numel() else None
        # The plain critic cannot fit these returns, and its gradient would drown the policy's.
        values = motion.value(features.detach() if critic else features, steps.path_distance)
        value_loss = (values - returns[..., _SHARED]).square().mean()
        compass_loss = (motion.compass(features) - steps.path_direction).square().mean()
        policy_loss, own_value_loss, entropy = features.new_zeros(3)
        acted = replay(self._policy, batch, range(len(ROLES)), features)
        for role, acts in acted.items():
            # Each role counts by its share of the steps, as it would in one joint policy.
            share = len(acts.choices) / acts.where.numel()
            chosen = acts.log_probs.gather(1, acts.choices[:, None])[:, 0]
            log_ratios = chosen - steps.log_probs[..., role][acts.where]
            own = advantages[..., role][acts.where]
            policy_loss = policy_loss + share * clipped_policy_loss(log_ratios, own, config.clip)
            errors = acts.values - returns[..., role][acts.where]
            own_value_loss = own_value_loss + share * errors.square().mean()
            entropy = entropy + share * distributions.entropy(acts.log_probs).mean()
        metrics = {"loss/policy": policy_loss, "loss/value": value_loss, "policy/entropy": entropy}
        metrics["loss/compass"] = compass_loss
        loss = policy_loss + config.value_weight * (value_loss + own_value_loss)
        loss = loss + config.compass_weight * compass_loss - entropy_weight * entropy
        if critic:
            errors = critic(features, steps.threats, values) - returns[..., _SHARED]
            metrics["loss/threat_value"] = told = errors.square().mean()
            metrics["loss/threat_guess"] = guessed = critic.guess_loss(features, steps.threats)
            loss = loss + config.value_weight * told + config.threat_weight * guessed
        if self.teacher:
            metrics["loss/teacher"] = taught = self._divergence(self.teacher, steps, acted)
            if self.teacher.teaches_features:
                metrics["loss/features"] = (features - steps.taught).square().mean()
                taught = taught + metrics["loss/features"]
            metrics["weight/teacher"] = torch.tensor(teacher_weight)
            loss = loss + teacher_weight * taught
        self.optimizers.optimizer_step(loss, config.max_gradient)
        return {name: figure.item() for name, figure in metrics.items()}

    def _divergence(self, teacher: Teacher, steps: Steps, acted: dict[int, Acts]) -> torch.Tensor:
        """KL(teacher, worker), summed over the workers that it teaches, per game step."""
        total = steps.extrinsic.new_zeros(())
        for role, advice in enumerate(teacher.advice(steps.taught, steps.awareness, steps.choices)):
            if role in acted:
                log_probs = advice[acted[role].where]
                total = total + (log_probs.exp() * (log_probs - acted[role].log_probs)).sum()
        return total / steps.ends.numel()
