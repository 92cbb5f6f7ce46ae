"""PPO for the workers over game steps, and for the manager over its decisions."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.memory.agent import FORMAT, VERSION, memory_agent
from doom_hrl_envs.agents.memory.config import MemoryConfig
from doom_hrl_envs.agents.memory.network import MemoryNetwork
from doom_hrl_envs.agents.memory.options import MANAGER_INPUTS, METHODS, head_sizes, input_size
from doom_hrl_envs.agents.memory.rollouts import (
    Decisions,
    MemoryActor,
    Rollout,
    Steps,
    reward_channels,
)
from doom_hrl_envs.agents.memory.task import MemoryTask
from doom_hrl_envs.agents.policies.aware import policy_metadata
from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.rl.devices import in_precision
from doom_hrl_envs.agents.rl.optimizers import Optimizers
from doom_hrl_envs.agents.training.doom_stages import DoomAlgorithm
from doom_hrl_envs.agents.training.doom_task import on_arrays
from doom_hrl_envs.agents.training.onnx_export import onnx_bytes
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage, Task

Losses = dict[str, torch.Tensor]
# Values are of returns that reach tens, and their loss must not drown the policy's.
_VALUE_WEIGHT = 0.25
# The teacher has faded out by this share of the run.
_TEACHING_SHARE = 0.6


class _MemoryAlgorithm(DoomAlgorithm[MemoryConfig]):
    config_type = MemoryConfig

    def __init__(self, config: MemoryConfig, task: Task) -> None:
        super().__init__(config, task)
        self._method = method = METHODS[self.name]
        self.policy = MemoryNetwork(method, config.width, reward_channels(method))
        matrices = self.policy.hidden_matrices()
        self._optimizer = Optimizers(self.policy, matrices, config.weight_decay, config.precision)
        self.optimizers = self._optimizer.parts

    @classmethod
    def make_task(cls, config: MemoryConfig, checkpoint: Path | None) -> Task:
        return MemoryTask(config)

    def prepare(self) -> None:
        self.policy.precision = self.config.precision

    def may_lag(self, stage: Stage) -> bool:
        return True

    def actor(self, envs: VectorEnv, policy: Any, stage: Stage, seed: int) -> MemoryActor:
        return MemoryActor(envs, policy, self._method, self.config, seed)

    def update(self, rollout: Rollout, progress: Progress) -> Metrics:
        config, steps, rows = self.config, rollout.steps, []
        self._optimizer.set_learning_rate(progress.learning_rate)
        steps = steps._replace(advantages=losses.normalised(steps.advantages))
        size, count = config.envs // config.minibatches, steps.ends.shape[1]
        for number, first in enumerate(firsts := range(0, count, size)):
            own = slice(first, first + size)
            batch = Steps(*(column[:, own] for column in steps))
            terms = self._worker_losses(batch, rollout.memory[own], progress)
            if rollout.decisions and len(rollout.decisions.values) >= 2 * len(firsts):
                part = (column[number :: len(firsts)] for column in rollout.decisions)
                terms |= self._manager_losses(Decisions(*part), progress)
            total = torch.stack([term for name, term in terms.items() if "loss/" in name]).sum()
            self._optimizer.optimizer_step(total, config.max_gradient)
            rows.append(torch.stack(list(terms.values())).detach())
        return dict(zip(terms, torch.stack(rows).mean(0).tolist(), strict=True))

    def agent(self, sensing: dict[str, Any], is_batched: bool) -> Agent:
        policy = self.policy

        def manage(inputs: np.ndarray, memory: np.ndarray) -> np.ndarray:
            return on_arrays(policy.manager)(inputs, memory)[0]

        return memory_agent(
            self.name, on_arrays(policy), manage, policy.memory_size, sensing, is_batched
        )

    def to_onnx(self, sensing: dict[str, Any]) -> bytes:
        width, outputs = self.policy.memory_size, ["logits", "next_memory"]
        ports = {"awareness": (input_size(self._method), "batch"), "memory": (width, "batch")}
        if self._method.is_learned:
            ports |= {"manager_inputs": (MANAGER_INPUTS, "rows"), "manager_memory": (width, "rows")}
            outputs.append("manager_logits")
        inputs = {name: (torch.zeros(2, size), axis) for name, (size, axis) in ports.items()}
        metadata = policy_metadata(FORMAT, VERSION, sensing) | {"method": self.name}
        return onnx_bytes(self.policy, inputs, outputs, metadata)

    def _worker_losses(self, steps: Steps, memory: torch.Tensor, progress: Progress) -> Losses:
        policy, config, sizes = self.policy, self.config, doom_heads().sizes
        with in_precision(policy.precision, policy):
            logits, features, _ = policy.unroll(steps.inputs, memory, steps.ends)
            values, compass = policy.critic(features, steps.route), policy.compass(features).float()
        log_probs = distributions.log_probabilities(logits, sizes)
        chosen = distributions.log_likelihood(log_probs, steps.choices, sizes, steps.used)
        entropy = distributions.entropy(log_probs).mean()
        own = values.gather(2, steps.channels[..., None])[..., 0]
        value_loss = losses.value_loss(own, steps.returns[..., 0])
        if self._method.is_learned:
            value_loss = value_loss + losses.value_loss(values[..., -1], steps.returns[..., 1]) / 2
        # A worker is told its way, and has no use for a guess at the true one.
        compass_weight = config.compass_weight * (not self._method.has_targets)
        return {
            "loss/policy": losses.clipped_policy_loss(
                chosen - steps.log_probs, steps.advantages, config.clip
            ),
            "loss/value": _VALUE_WEIGHT * config.value_weight * value_loss,
            "loss/compass": compass_weight * (compass - steps.compass).square().mean(),
            "loss/entropy": -self.entropy_weight(progress) * entropy,
            "policy/entropy": entropy,
        }

    def _manager_losses(self, rows: Decisions, progress: Progress) -> Losses:
        policy, config, sizes = self.policy, self.config, head_sizes(self._method)
        with in_precision(policy.precision, policy):
            logits, features = policy.manager(rows.inputs, rows.memory)
            values = policy.manager.critic(features, rows.route)[:, 0]
        log_probs = distributions.log_probabilities(distributions.masked(logits, rows.masks), sizes)
        log_ratios = distributions.log_likelihood(log_probs, rows.choices, sizes) - rows.log_probs
        advantages, entropy = (
            losses.normalised(rows.returns - rows.values),
            distributions.entropy(log_probs).mean(),
        )
        fade = max(1 - progress.iteration / progress.stage.iterations / _TEACHING_SHARE, 0)
        teacher_weight = config.teacher_weight * fade * self._method.has_targets
        return {
            "loss/manager": losses.clipped_policy_loss(log_ratios, advantages, config.clip),
            "loss/manager_value": _VALUE_WEIGHT * losses.value_loss(values, rows.returns),
            "loss/manager_entropy": -config.manager_entropy * progress.lr_fraction * entropy,
            "loss/teacher": -teacher_weight * log_probs.gather(1, rows.taught[:, None]).mean(),
            "manager/entropy": entropy,
            "manager/agreement": (rows.choices[:, 0] == rows.taught).float().mean(),
        }


class Frontier(_MemoryAlgorithm):
    """Workers that follow targets, under a scripted manager."""

    name = "frontier"


class StarNetMemory(_MemoryAlgorithm):
    """A learned manager chooses the target, the workers, and for how long."""

    name = "starnet-memory"


class Sol(_MemoryAlgorithm):
    """Scalable Option Learning (Henaff et al., 2025): options in one network, a reward for each."""

    name = "sol"


class PpoMemory(_MemoryAlgorithm):
    """The flat control."""

    name = "ppo-memory"
