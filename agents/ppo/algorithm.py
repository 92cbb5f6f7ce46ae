"""PPO (Schulman et al., 2017): one pass over each rollout, in minibatches of whole sequences."""

import dataclasses
from typing import Any, Literal

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.rl.devices import in_precision
from doom_hrl_envs.agents.rl.optimizers import Optimizers
from doom_hrl_envs.agents.training.collector import Columns
from doom_hrl_envs.agents.training.doom_stages import DoomAlgorithm, DoomConfig
from doom_hrl_envs.agents.training.policy_actor import PolicyActor, Rollout
from doom_hrl_envs.agents.training.route import RouteReader
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage, Task

_METRICS = ("loss/policy", "loss/value", "loss/compass", "policy/entropy", "policy/kl")


class PpoConfig(DoomConfig):
    inherited = ("width", "heads")

    heads: Literal["groups", "multi_discrete", "discrete", "one_button", "joint"] = "groups"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    @property
    def action_heads(self) -> str:
        return self.heads


@dataclasses.dataclass
class RouteRollout(Rollout):
    path_distance: torch.Tensor
    path_direction: torch.Tensor


class RouteActor(PolicyActor):
    """Also keeps the way to the exit, and tells the critic its length."""

    rollout_type = RouteRollout

    def __init__(self, envs: VectorEnv, policy: ActorCritic, task: Task, seed: int) -> None:
        super().__init__(envs, policy, task, seed)
        self._route = RouteReader(envs)

    def act(self, observations: Any) -> tuple[Any, Columns]:
        actions, kept = super().act(observations)
        return actions, kept | {k: self.tensor(v) for k, v in self._route.before_step().items()}

    def privileged(self, timed_out: np.ndarray | None) -> Columns:
        return {"path_distance": self.tensor(self._route.distance(timed_out))}


class PPO(DoomAlgorithm[PpoConfig]):
    name, config_type = "ppo", PpoConfig

    def __init__(self, config: PpoConfig, task: Task) -> None:
        super().__init__(config, task)
        self.policy = ActorCritic(config.width, config.is_quest, sum(task.sizes))
        self._optimizer = Optimizers(
            self.policy, self.policy.hidden_matrices(), config.weight_decay, config.precision
        )
        self.optimizers = self._optimizer.parts

    def prepare(self) -> None:
        self.policy.precision = self.config.precision

    def may_lag(self, stage: Stage) -> bool:
        return True

    def actor(self, envs: VectorEnv, policy: Any, stage: Stage, seed: int) -> RouteActor:
        return RouteActor(envs, policy, self.task, seed)

    def update(self, rollout: RouteRollout, progress: Progress) -> Metrics:
        self._optimizer.set_learning_rate(progress.learning_rate)
        rollout = dataclasses.replace(rollout, advantages=losses.normalised(rollout.advantages))
        # Envs are independent of their slots, so neighbours make as good a minibatch as any.
        size, count = self.config.envs // self.config.minibatches, rollout.ends.shape[1]
        batches = (rollout.take(slice(first, first + size)) for first in range(0, count, size))
        rows = [self._update_minibatch(batch, self.entropy_weight(progress)) for batch in batches]
        return dict(zip(_METRICS, np.mean(rows, 0).tolist(), strict=True))

    def _update_minibatch(self, batch: RouteRollout, entropy_weight: float) -> list[float]:
        policy, config, sizes = self.policy, self.config, self.task.sizes
        with in_precision(policy.precision, policy):
            logits, features, _ = policy.unroll(batch.inputs, batch.memory[0], batch.ends)
            values, compass = policy.value(features, batch.path_distance), policy.compass(features)
        log_probs = distributions.log_probabilities(logits, sizes)
        log_ratios = distributions.log_likelihood(log_probs, batch.choices, sizes) - batch.log_probs
        policy_loss = losses.clipped_policy_loss(log_ratios, batch.advantages, config.clip)
        value_loss = losses.value_loss(values, batch.returns)
        compass_loss = (compass.float() - batch.path_direction).square().mean()
        entropy = distributions.entropy(log_probs).mean()
        loss = policy_loss + config.value_weight * value_loss + config.compass_weight * compass_loss
        self._optimizer.optimizer_step(loss - entropy_weight * entropy, config.max_gradient)
        kl = (log_ratios.exp() - 1 - log_ratios).mean()
        return torch.stack([policy_loss, value_loss, compass_loss, entropy, kl]).tolist()
