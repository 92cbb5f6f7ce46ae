"""Which update StarNet gets in which stage."""

import copy
from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.common.checkpoints import Checkpoint, Tensors
from doom_hrl_envs.agents.common.doom_networks import on_arrays
from doom_hrl_envs.agents.common.doom_stages import Stage
from doom_hrl_envs.agents.starnet.a2c import A2C, Ledger
from doom_hrl_envs.agents.starnet.agent import StarNetAgent
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.network import MOTION, StarNet
from doom_hrl_envs.agents.starnet.ppo import PPO
from doom_hrl_envs.agents.starnet.rollouts import Collector, Rollout
from doom_hrl_envs.agents.starnet.teacher import Teacher
from doom_hrl_envs.signals.rewards import WORKERS


class Learner:
    """A stage that is named after a worker pre-trains it: alone, and on its intrinsic reward."""

    def __init__(self, policy: StarNet, config: StarNetConfig, teacher: Teacher | None) -> None:
        self.policy, self._config, self._teacher = policy, config, teacher
        if teacher:
            teacher.network.to(policy.motion.inputs.centre.device)
        self._a2c, self._ppo = A2C(policy, config), PPO(policy, config, teacher)
        self._optimizers = {f"{role}-": part for role, part in self._a2c.optimizers.items()}
        self._optimizers[""] = self._ppo.optimizers

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> Collector:
        self._a2c.ledger, option = Ledger(self._config.gamma), None
        if stage.name in WORKERS:
            # The motion worker, which comes first, carries each of the others round its scenario.
            option = 1 << MOTION | 1 << WORKERS.index(stage.name)
        policy = copy.deepcopy(self.policy)
        return Collector(envs, policy, self._config, seed, option, self._teacher)

    def may_lag(self, stage: Stage) -> bool:
        return self._config.update == "ppo" and stage.name not in WORKERS

    def update(self, rollout: Rollout, stage: Stage, share: float) -> dict[str, float]:
        config, weight = self._config, self._config.intrinsic_weight
        if stage.name in WORKERS:
            role = WORKERS.index(stage.name)
            figures = self._a2c.update_workers(rollout, [role], 0, weight)
            return figures | {"reward/intrinsic": rollout.steps.intrinsic[..., role].mean().item()}
        if config.update == "ppo":
            figures = self._ppo.update(rollout, stage.learning_rate * share)
        else:
            weight *= config.joint_intrinsic
            figures = self._a2c.update_workers(rollout, range(len(WORKERS)), 1, weight)
            figures |= self._a2c.update_manager(rollout)
        return figures | {"reward/extrinsic": rollout.steps.extrinsic.mean().item()}

    def agent(self, sensing: dict[str, Any]) -> StarNetAgent:
        return StarNetAgent(on_arrays(self.policy), self.policy.memory_size, sensing, True)

    def tensors(self) -> dict[str, Tensors]:
        parts = (optimizers.tensors(prefix) for prefix, optimizers in self._optimizers.items())
        return {name: tensors for part in parts for name, tensors in part.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        for prefix, optimizers in self._optimizers.items():
            optimizers.restore(checkpoint, prefix)
