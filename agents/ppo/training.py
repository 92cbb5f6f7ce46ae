"""`stardoom train ppo`, a flat recurrent PPO on the awareness vector, and its stored forms."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.common.doom_config import implied_by_env
from doom_hrl_envs.agents.common.doom_networks import load_policy
from doom_hrl_envs.agents.common.doom_stages import plan_stages
from doom_hrl_envs.agents.common.doom_trainer import train_in_stages
from doom_hrl_envs.agents.common.flat_policies import export_flat, flat_agent
from doom_hrl_envs.agents.common.run import run_config
from doom_hrl_envs.agents.policy import PolicyAgent
from doom_hrl_envs.agents.ppo.config import PpoConfig
from doom_hrl_envs.agents.ppo.learner import Learner
from doom_hrl_envs.agents.ppo.network import ActorCritic

ALGORITHM = "ppo"


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    config = run_config(folder, ALGORITHM, PpoConfig, values, resume, implied_by_env(values))
    train_in_stages(
        *(folder, ALGORITHM, config, plan_stages(config, config.steps)),
        new_policy=lambda: _network(config),
        new_learner=lambda network: Learner(network, config),
    )


def load(source: Path) -> PolicyAgent:
    return flat_agent(*stored(source))


def export(source: Path, out: Path) -> None:
    export_flat(*stored(source), out)


def stored(source: Path) -> tuple[ActorCritic, dict[str, Any]]:
    return load_policy(source, ALGORITHM, PpoConfig, _network)


def _network(config: PpoConfig) -> ActorCritic:
    return ActorCritic(config.width, config.is_quest, config.heads)
