"""`stardoom train starnet`, and StarNet's stored forms."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.aware import policy_metadata
from doom_hrl_envs.agents.common.doom_networks import export_policy, load_policy, on_arrays
from doom_hrl_envs.agents.common.doom_stages import Stage, plan_stages
from doom_hrl_envs.agents.common.doom_trainer import train_in_stages
from doom_hrl_envs.agents.common.run import run_config
from doom_hrl_envs.agents.starnet.agent import FORMAT, VERSION, StarNetAgent
from doom_hrl_envs.agents.starnet.config import StarNetConfig, implied_by
from doom_hrl_envs.agents.starnet.learner import Learner
from doom_hrl_envs.agents.starnet.network import StarNet
from doom_hrl_envs.agents.starnet.teacher import Teacher

ALGORITHM = "starnet"
# Each worker's share of the pre-training, and its scenario. Motion practises on the whole maps.
_PRACTICE = {
    "motion": (0.7, None),
    "attack": (0.1, "attack"),
    "tool": (0.1, "tool"),
    "resource": (0.1, "resource"),
}


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    config = run_config(folder, ALGORITHM, StarNetConfig, values, resume, implied_by(values))
    teacher = (
        Teacher(Path(config.teacher), config.width, config.is_quest) if config.teacher else None
    )

    def new_policy() -> StarNet:
        policy = _network(config)
        if teacher:
            teacher.hand_down(policy.motion)
        return policy

    stages = _stages(config)
    train_in_stages(
        folder, ALGORITHM, config, stages, new_policy, lambda p: Learner(p, config, teacher)
    )


def _stages(config: StarNetConfig) -> list[Stage]:
    """Pre-training takes place where the joint training begins."""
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


def load(source: Path) -> StarNetAgent:
    network, sensing = load_policy(source, ALGORITHM, StarNetConfig, _network)
    return StarNetAgent(on_arrays(network), network.memory_size, sensing)


def export(source: Path, out: Path) -> None:
    network, sensing = load_policy(source, ALGORITHM, StarNetConfig, _network)
    export_policy(network, policy_metadata(FORMAT, VERSION, sensing), out)


def _network(config: StarNetConfig) -> StarNet:
    return StarNet(config.width, config.is_quest)
