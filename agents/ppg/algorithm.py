"""PPG's two phases (Cobbe et al., 2021), on a shared trunk."""

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppg.moba_network import MobaNetwork
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.ppg.teacher import TaughtRollout, Teacher
from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.rl.devices import in_precision
from doom_hrl_envs.agents.rl.optimizers import Optimizers
from doom_hrl_envs.agents.training.algorithm import Algorithm
from doom_hrl_envs.agents.training.collector import Collector, Columns
from doom_hrl_envs.agents.training.policy_actor import PolicyActor, Rollout
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage, Task
from doom_hrl_envs.moba.versions import BY_ID


class NormalisingActor(PolicyActor):
    """Updates the inputs' statistics as a rollout starts, so that they hold throughout it."""

    teacher: Teacher | None = None

    def begin(self, observations: Any) -> None:
        super().begin(observations)
        self.started = time.perf_counter()
        described = self.policy.describe(self.tensor(self.task.flatten(observations)))
        self.policy.usual_inputs.update(described)

    def act(self, observations: Any) -> tuple[Any, Columns]:
        actions, kept = super().act(observations)
        if self.teacher:
            kept["taught"] = self.tensor(self.teacher.probabilities(observations)).float()
        self.rollout_type = TaughtRollout if self.teacher else Rollout
        return actions, kept


class PPG(Algorithm[PpgConfig]):
    name, config_type = "ppg", PpgConfig
    # How many ratios, advantages and values a step has, along a last axis if more than one.
    objectives = 1

    def __init__(self, config: PpgConfig, task: Task) -> None:
        super().__init__(config, task)
        self.policy = self.network()
        # Each phase has its own optimiser, as their gradients differ in size.
        self._main, self._auxiliary = (
            Optimizers(
                self.policy, self.policy.hidden_matrices(), config.weight_decay, config.precision
            )
            for _ in range(2)
        )
        self.optimizers = self._main.named("policy-") | self._auxiliary.named("auxiliary-")
        self._buffer: list[Rollout] = []
        self._teacher: Teacher | None = None
        self._teacher_weight = 0.0

    def network(self) -> ActorCritic:
        config, task = self.config, self.task
        if config.env in BY_ID:
            return MobaNetwork(BY_ID[config.env], config.width, config.memory, config.attention)
        return ActorCritic(task.inputs, task.sizes, config.width, config.memory)

    def actor(self, envs: VectorEnv, policy: Any, stage: Stage, seed: int) -> NormalisingActor:
        actor = NormalisingActor(envs, policy, self.task, seed)
        actor.teacher = self._teacher
        return actor

    def log_likelihood(self, log_probs: torch.Tensor, batch: Rollout) -> torch.Tensor:
        return distributions.log_likelihood(log_probs, batch.choices, self.task.sizes, batch.used)

    def prepare(self) -> None:
        self.policy.precision = self.config.precision
        if self.config.teacher:
            self._teacher = Teacher(self.config.teacher, BY_ID[self.config.env])

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> Collector:
        self._actor = self.actor(envs, self.policy, stage, seed)
        self._rng = np.random.default_rng([seed, 3])
        return Collector(self._actor, self.config.rollout, seed + 1)

    def update(self, rollout: Rollout, progress: Progress) -> Metrics:
        config, done = self.config, progress.iteration + 1
        if done <= config.critic_warm_up:
            return self._warm_up(rollout)
        left = 1 - progress.iteration / progress.stage.iterations / config.teacher_share
        self._teacher_weight = config.teacher_weight * max(left, 0)
        if left <= 0:
            self._actor.teacher = None
        metrics = self.policy_phase(rollout, progress.lr_fraction)
        seconds = time.perf_counter() - self._actor.started
        metrics["speed/policy_phase"] = rollout.ends.numel() / seconds
        # A last auxiliary phase would only blur the policy.
        is_due = done % config.policy_updates == 0 and done < progress.stage.iterations
        if config.auxiliary and is_due:
            metrics |= self.auxiliary_phase(progress.lr_fraction)
        return metrics

    def policy_phase(self, rollout: Rollout, lr_fraction: float) -> Metrics:
        """One update of dual-clip PPO. The entropy bonus fades with the learning rate."""
        config = self.config
        self.policy.usual_returns.update(rollout.returns.reshape(-1, self.objectives))
        if config.normalise:
            rollout = dataclasses.replace(rollout, advantages=losses.normalised(rollout.advantages))
        self._main.set_learning_rate(config.learning_rate * lr_fraction)
        epochs = [
            list(rollout.minibatches(config.minibatch, self._rng)) for _ in range(config.epochs)
        ]
        entropy_weight = config.entropy * lr_fraction
        rows = [self._improve_policy(batch, entropy_weight) for epoch in epochs for batch in epoch]
        if config.auxiliary:
            self._buffer += epochs[0]
        return _means(("loss/policy", "loss/value", "policy/entropy", "policy/kl"), rows)

    def auxiliary_phase(self, lr_fraction: float) -> Metrics:
        """Teach the trunk the buffer's returns, while the policy stays where it stands."""
        batches, self._buffer = self._buffer, []
        with torch.no_grad():
            old_log_probs = [self._forward(batch)[0] for batch in batches]
        self._auxiliary.set_learning_rate(self.config.auxiliary_learning_rate * lr_fraction)
        rows = [
            self._distil(batches[index], old_log_probs[index])
            for _ in range(self.config.auxiliary_epochs)
            for index in self._rng.permutation(len(batches))
        ]
        return _means(("auxiliary/value", "auxiliary/kl"), rows)

    def _warm_up(self, rollout: Rollout) -> Metrics:
        """A new critic learns on its own, or its errors would undo a trained trunk."""
        self.policy.usual_returns.update(rollout.returns.reshape(-1, self.objectives))
        self._main.set_learning_rate(self.config.learning_rate)
        rows = []
        for batch in rollout.minibatches(self.config.minibatch, self._rng):
            value_loss = self._forward(batch, shields_trunk=True)[1]
            self._main.optimizer_step(value_loss, self.config.max_gradient)
            rows.append(value_loss.detach()[None])
        return _means(["loss/value"], rows)

    def _improve_policy(self, batch: Rollout, entropy_weight: float) -> torch.Tensor:
        config, sizes = self.config, self.task.sizes
        log_probs, value_loss = self._forward(batch, config.auxiliary and config.shield_trunk)
        log_ratios = self.log_likelihood(log_probs, batch) - batch.log_probs
        policy_loss = self.objectives * losses.dual_clipped_policy_loss(
            log_ratios, batch.advantages, config.clip, config.dual_clip
        )
        entropy = distributions.entropy(log_probs, sizes, batch.used).mean()
        loss = policy_loss + config.value_weight * value_loss - entropy_weight * entropy
        if isinstance(batch, TaughtRollout):
            loss = loss - self._teacher_weight * (batch.taught * log_probs).sum(-1).mean()
        self._main.optimizer_step(loss, config.max_gradient)
        kl = (log_ratios.exp() - 1 - log_ratios).mean()
        return torch.stack([policy_loss, value_loss, entropy, kl]).detach()

    def _distil(self, batch: Rollout, old_log_probs: torch.Tensor) -> torch.Tensor:
        config = self.config
        log_probs, value_loss = self._forward(batch)
        kl = distributions.divergence(old_log_probs, log_probs).mean()
        loss = config.value_weight * value_loss + config.kl_weight * kl
        self._auxiliary.optimizer_step(loss, config.max_gradient)
        return torch.stack([value_loss, kl]).detach()

    def _forward(self, batch: Rollout, shields_trunk: bool = False) -> tuple[torch.Tensor, ...]:
        """The log probabilities, and the value loss."""
        policy = self.policy
        with in_precision(policy.precision, policy):
            logits, features, _ = policy.unroll(batch.inputs, batch.memory[0], batch.ends)
            values = policy.standard_value(features.detach() if shields_trunk else features)
        logits = distributions.masked(logits, batch.masks)
        value_loss = losses.value_loss(values, policy.usual_returns(batch.returns))
        return distributions.log_probabilities(logits, self.task.sizes), value_loss


def _means(names: Sequence[str], rows: Sequence[torch.Tensor]) -> Metrics:
    return dict(zip(names, torch.stack(list(rows)).mean(0).tolist(), strict=True))
