"""`stardoom train ppo`, a flat recurrent PPO on the awareness vector, and its stored forms."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from doom_hrl_envs.agents import policy
from doom_hrl_envs.agents.aware import policy_metadata
from doom_hrl_envs.agents.common.doom_config import DoomConfig, implied_by_env
from doom_hrl_envs.agents.common.doom_networks import load_policy, on_arrays
from doom_hrl_envs.agents.common.doom_stages import plan_stages
from doom_hrl_envs.agents.common.doom_trainer import train_in_stages
from doom_hrl_envs.agents.common.exporting import onnx_bytes
from doom_hrl_envs.agents.common.run import run_config
from doom_hrl_envs.agents.ppo.learner import Learner
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.files import write_atomically

ALGORITHM = "ppo"


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    config = run_config(folder, ALGORITHM, DoomConfig, values, resume, implied_by_env(values))
    train_in_stages(
        *(folder, ALGORITHM, config, plan_stages(config, config.steps)),
        new_policy=lambda: ActorCritic(config.width, config.is_quest),
        new_learner=lambda network: Learner(network, config),
    )


def load(source: Path) -> policy.PolicyAgent:
    network, sensing = load_policy(source, ALGORITHM, ActorCritic)
    return policy.PolicyAgent(on_arrays(network), network.width, sensing)


def export(source: Path, out: Path) -> None:
    network, sensing = load_policy(source, ALGORITHM, ActorCritic)
    inputs = {
        "awareness": (torch.zeros(2, network.awareness_size), "batch"),
        "memory": (torch.zeros(2, network.width), "batch"),
    }
    metadata = policy_metadata(policy.FORMAT, policy.VERSION, sensing)
    write_atomically(out, onnx_bytes(network.eval(), inputs, ["logits", "next_memory"], metadata))
