"""A new algorithm in one file: A2C (Mnih et al., 2016), with generalised advantages.

In this folder, it trains, resumes and enters the benchmark on any of the games:

    stardoom train a2c:A2C --env StarDoom-Sketch-v0 --out runs/a2c --resume
    stardoom benchmark runs/a2c --protocol doom --track sketch --train-steps 16e6
"""

import torch
from torch import nn

from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.training import (
    Algorithm,
    Policy,
    Progress,
    Rollout,
    Task,
    TrainingConfig,
    setting,
)


class A2cConfig(TrainingConfig):
    width: int = setting(128, 4, 2048)
    rollout: int = setting(8, 2, 1024)
    entropy: float = setting(0.01)
    value_weight: float = setting(0.5)
    max_gradient: float = setting(0.5)


class Mlp(Policy):
    def __init__(self, inputs: int, logits: int, width: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Linear(inputs, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
        )
        self.actor, self.critic = nn.Linear(width, logits), nn.Linear(width, 1)

    def unroll(
        self, inputs: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        features = self.trunk(inputs)
        return self.actor(features), features, memory

    def value(self, features: torch.Tensor) -> torch.Tensor:
        return self.critic(features)[..., 0]


class A2C(Algorithm[A2cConfig]):
    name, config_type = "a2c", A2cConfig

    def __init__(self, config: A2cConfig, task: Task) -> None:
        super().__init__(config, task)
        self.policy = Mlp(task.inputs, sum(task.sizes), config.width)
        self.optimizers = {"adam": torch.optim.Adam(self.policy.parameters())}

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        config, sizes, adam = self.config, self.task.sizes, self.optimizers["adam"]
        logits, features, _ = self.policy.unroll(rollout.inputs, rollout.memory[0], rollout.ends)
        log_probs = distributions.log_probabilities(
            distributions.masked(logits, rollout.masks), sizes
        )
        chosen = distributions.log_likelihood(log_probs, rollout.choices, sizes, rollout.used)

        policy_loss = -(losses.normalised(rollout.advantages) * chosen).mean()
        value_loss = losses.value_loss(self.policy.value(features), rollout.returns)
        entropy = distributions.entropy(log_probs, sizes, rollout.used).mean()
        loss = policy_loss + config.value_weight * value_loss - config.entropy * entropy

        adam.param_groups[0]["lr"] = progress.learning_rate
        adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.policy.parameters(), config.max_gradient)
        adam.step()
        return {
            "loss/policy": policy_loss.item(),
            "loss/value": value_loss.item(),
            "policy/entropy": entropy.item(),
        }
