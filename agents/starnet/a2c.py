"""The paper's updates: Algorithm 1, over a batch of envs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from doom_hrl_envs.agents.rl.optimizers import Optimizers
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.equations import (
    actor_critic_loss,
    episode_returns,
    option_returns,
)
from doom_hrl_envs.agents.starnet.network import MANAGER, ROLES, StarNet
from doom_hrl_envs.agents.starnet.replay import masked_log_probs, replay
from doom_hrl_envs.agents.starnet.rollouts import Rollout, Steps
from doom_hrl_envs.wrappers.option_runner import IDLE


class Decisions(NamedTuple):
    """The manager's, one row each. `discounts` is as `episode_returns` gives it."""

    envs: torch.Tensor
    awareness: torch.Tensor
    masks: torch.Tensor
    options: torch.Tensor
    returns: torch.Tensor
    discounts: torch.Tensor


class DecisionBuffer:
    """Keeps the manager's decisions until their episodes end, and adds up their returns."""

    def __init__(self, gamma: float) -> None:
        self._gamma, self.episodes = gamma, 0
        self._rows: Decisions | None = None

    def add(self, steps: Steps) -> None:
        cut_off = self._gamma * steps.next_values[..., MANAGER] * steps.ends
        returns, discounts = episode_returns(steps.extrinsic + cut_off, steps.ends, self._gamma)
        where = steps.choices[..., MANAGER] != IDLE
        columns = (steps.awareness, steps.masks, steps.choices[..., MANAGER], returns, discounts)
        new = Decisions(where.nonzero()[:, 0], *(column[where] for column in columns))
        if (old := self._rows) is not None:
            onward = discounts[old.envs, 0]
            old = old._replace(
                returns=old.returns + old.discounts.clamp(min=0) * returns[old.envs, 0],
                discounts=torch.where(
                    (old.discounts < 0) | (onward < 0), -1, old.discounts * onward
                ),
            )
            new = Decisions(*map(torch.cat, zip(old, new, strict=True)))
        self._rows = new
        self.episodes += int(steps.ends.sum())

    def take_finished(self) -> Decisions:
        rows, self.episodes = self._rows, 0
        assert rows is not None
        self._rows = Decisions(*(column[rows.discounts >= 0] for column in rows))
        return Decisions(*(column[rows.discounts < 0] for column in rows))


class A2cUpdate:
    def __init__(self, policy: StarNet, config: StarNetConfig) -> None:
        self._policy, self._config = policy, config
        self.optimizers = {role: Optimizers(policy.get_submodule(role), [], 0) for role in ROLES}
        own_rates = {"manager": config.manager_learning_rate, "motion": config.motion_learning_rate}
        for role, optimizer in self.optimizers.items():
            optimizer.set_learning_rate(own_rates.get(role, config.worker_learning_rate))
        self.decisions = DecisionBuffer(config.gamma)

    def update_workers(
        self, rollout: Rollout, roles: Sequence[int], extrinsic: float, intrinsic: float
    ) -> dict[str, float]:
        """Eq. 2, on these weights of the two rewards."""
        config, losses = self._config, defaultdict(list)
        for batch in rollout.split(config.envs // config.minibatches):
            steps = batch.steps
            for role, acts in replay(self._policy, batch, roles).items():
                rewards = extrinsic * steps.extrinsic + intrinsic * steps.intrinsic[..., role]
                onward = steps.worker_bootstraps(extrinsic)[..., role]
                returns = option_returns(rewards, onward, steps.option_ends, config.gamma)
                loss = actor_critic_loss(*acts[1:], returns[acts.where], config.entropy)
                self.optimizers[ROLES[role]].optimizer_step(loss, config.max_gradient)
                losses[f"loss/{ROLES[role]}"].append(loss.item())
        return {name: float(np.mean(values)) for name, values in losses.items()}

    def update_manager(self, rollout: Rollout) -> dict[str, float]:
        """Eq. 1, once a batch of episodes has ended."""
        self.decisions.add(rollout.steps)
        if self.decisions.episodes < self._config.manager_batch:
            return {}
        done = self.decisions.take_finished()
        logits, values = self._policy.manager(self._policy.motion.inputs(done.awareness))
        log_probs = masked_log_probs(logits, done.masks)
        loss = actor_critic_loss(
            log_probs, done.options, values, done.returns, self._config.entropy
        )
        self.optimizers["manager"].optimizer_step(loss, self._config.max_gradient)
        return {"loss/manager": loss.item()}
