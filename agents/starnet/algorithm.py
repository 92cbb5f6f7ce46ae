"""StarNet's stages, and which update it gets in each."""

import dataclasses
from pathlib import Path
from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.aware import policy_metadata
from doom_hrl_envs.agents.shipped import is_shipped
from doom_hrl_envs.agents.starnet.a2c import A2cUpdate, DecisionBuffer
from doom_hrl_envs.agents.starnet.agent import FORMAT, SURROUNDINGS, StarNetAgent
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.network import MOTION, StarNet
from doom_hrl_envs.agents.starnet.ppo import PpoUpdate
from doom_hrl_envs.agents.starnet.rollouts import Rollout, StarNetActor
from doom_hrl_envs.agents.starnet.teacher import PpoTeacher, StarNetTeacher, Teacher
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.doom_stages import DoomAlgorithm, plan_stages
from doom_hrl_envs.agents.training.run import checkpoint_in
from doom_hrl_envs.agents.training.shipped_weights import load_shipped
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage, Task
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rewards import WORKERS

# Each worker's share of the pre-training, and its scenario. Motion practises on the whole maps.
_PRACTICE = {
    "motion": (0.7, None),
    "attack": (0.1, "attack"),
    "tool": (0.1, "tool"),
    "resource": (0.1, "resource"),
}
# The layers that have no part in acting.
_CRITICS = ("critic", "from_distance", "compass")


class StarNetAlgorithm(DoomAlgorithm[StarNetConfig]):
    """A stage that is named after a worker pre-trains it: alone, and on its intrinsic reward."""

    name, config_type = "starnet", StarNetConfig

    def __init__(self, config: StarNetConfig, task: Task) -> None:
        super().__init__(config, task)
        self.policy = StarNet(
            config.width, config.is_quest, config.spatial_memory, config.threat_critic
        )
        self.task.inputs = layout.size(config.is_quest) + SURROUNDINGS * config.spatial_memory
        self._a2c, self._ppo = A2cUpdate(self.policy, config), PpoUpdate(self.policy, config)
        self.optimizers |= self._ppo.optimizers.parts
        for role, optimizers in self._a2c.optimizers.items():
            self.optimizers |= optimizers.named(f"{role}-")

    def prepare(self) -> None:
        self.policy.precision = self.config.precision
        if self.config.teacher:
            self._ppo.teacher = self._teacher(self.config.teacher)
            self._ppo.teacher.network.to(self.policy.motion.actor.weight.device)

    def _teacher(self, source: str) -> Teacher:
        if is_shipped(source):
            network = StarNet(self.config.width, self.config.is_quest, remembers=True)
            load_shipped(network, source, self.name)
        elif load_checkpoint(checkpoint_in(Path(source))).algorithm == self.name:
            network = self.restored(source)[0].policy
            if network.motion.inputs.size != self.policy.motion.inputs.size:
                raise InputError(f"{source} can teach only on the kind of env that it trained on")
        else:
            flat = PpoTeacher(Path(source), self.config)
            flat.hand_down(self.policy.motion)
            return flat
        return StarNetTeacher(network)

    def stages(self) -> list[Stage]:
        """Pre-training takes place where the joint training begins."""
        config = self.config
        practice_steps = round(config.steps * config.pretrain_share)
        joint = plan_stages(config, config.steps - practice_steps)
        rollouts = practice_steps / (joint[0].envs * config.rollout)
        practice = [
            dataclasses.replace(
                joint[0],
                name=worker,
                iterations=max(round(share * rollouts), 1),
                validation_episodes=0,
                scenario=scenario,
            )
            for worker, (share, scenario) in _PRACTICE.items()
        ]
        return practice + joint if config.pretrain_share else joint

    def may_lag(self, stage: Stage) -> bool:
        return self.config.update == "ppo" and stage.name not in WORKERS

    def actor(self, envs: VectorEnv, policy: Any, stage: Stage, seed: int) -> StarNetActor:
        self._a2c.decisions, option = DecisionBuffer(self.config.gamma), None
        if stage.name in WORKERS:
            # The motion worker, which comes first, carries each of the others round its scenario.
            option = 1 << MOTION | 1 << WORKERS.index(stage.name)
        return StarNetActor(envs, policy, seed, option, self._ppo.teacher, self.config.guard_chance)

    def update(self, rollout: Rollout, progress: Progress) -> Metrics:
        config, weight = self.config, self.config.intrinsic_weight
        if progress.stage.name in WORKERS:
            role = WORKERS.index(progress.stage.name)
            metrics = self._a2c.update_workers(rollout, [role], 0, weight)
            return metrics | {"reward/intrinsic": rollout.steps.intrinsic[..., role].mean().item()}
        is_first = progress.stage == plan_stages(config, config.steps)[0]
        is_waiting = is_first and progress.iteration < config.critic_warm_up
        for name, weights in self.policy.named_parameters():
            weights.requires_grad_(not is_waiting or any(part in name for part in _CRITICS))
        if config.update == "ppo":
            metrics = self._ppo.update(rollout, progress.learning_rate)
        else:
            weight *= config.joint_intrinsic
            metrics = self._a2c.update_workers(rollout, range(len(WORKERS)), 1, weight)
            metrics |= self._a2c.update_manager(rollout)
        return metrics | {"reward/extrinsic": rollout.steps.extrinsic.mean().item()}

    def agent(self, sensing: dict[str, Any], is_batched: bool) -> StarNetAgent:
        arguments = (self.task.forward(self.policy), self.policy.memory_size, sensing, is_batched)
        return StarNetAgent(
            *arguments, remembers=self.policy.remembers, guard_chance=self.config.guard_chance
        )

    def to_onnx(self, sensing: dict[str, Any]) -> bytes:
        metadata = policy_metadata(FORMAT, 1 + self.policy.remembers, sensing)
        metadata["guard_chance"] = self.config.guard_chance
        return self.task.onnx_with(self.policy, "awareness", True, metadata)
