"""`stardoom train feudal`, its settings, and the stored forms of its policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from torch import nn

from doom_hrl_envs.agents.common.config import setting
from doom_hrl_envs.agents.common.doom_config import (
    BOLD_REWARD,
    DoomConfig,
    implied_by_env,
    without_time_outs,
)
from doom_hrl_envs.agents.common.doom_networks import load_policy
from doom_hrl_envs.agents.common.doom_stages import plan_stages
from doom_hrl_envs.agents.common.doom_trainer import train_in_stages
from doom_hrl_envs.agents.common.flat_policies import export_flat, flat_agent
from doom_hrl_envs.agents.common.run import run_config
from doom_hrl_envs.agents.feudal.algorithm import FeUdal
from doom_hrl_envs.agents.feudal.policy import FeudalPolicy
from doom_hrl_envs.agents.heads import doom_heads
from doom_hrl_envs.agents.policy import PolicyAgent
from doom_hrl_envs.agents.sb3.features import AwarenessFeatures
from doom_hrl_envs.agents.sb3.learner import Sb3Learner, Shaped, optimiser_settings
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.vector import AwarenessView, IntrinsicReward

ALGORITHM = "feudal"
_IMPLIED = {
    **{"steps": 8_000_000, "engine_share": 0.0, "validate_every": 2_000_000},
    **{"learning_rate": 6e-3, **BOLD_REWARD},
}


@dataclass(frozen=True)
class FeudalConfig(DoomConfig):
    """`docs/baselines.md` explains each."""

    shaping: bool = True
    intrinsic_weight: float = setting(0.001)
    epochs: int = setting(1, 1, 100)
    horizon: int = setting(8, 1, 64)
    goal_size: int = setting(32, 2, 1024)
    embedding_size: int = setting(4, 1, 64)
    goal_weight: float = setting(0.002)
    random_goals: float = setting(0.02, 0, 1)
    manager_gamma: float = setting(0.997, 0, 1)

    def shaped(self, rewards: np.ndarray, events: np.ndarray, timed_out: np.ndarray) -> np.ndarray:
        if self.shaping:
            return super().shaped(rewards, events, timed_out)
        return without_time_outs(rewards, timed_out)


class Network(nn.Module):
    heads = "joint"

    def __init__(self, config: FeudalConfig) -> None:
        super().__init__()
        self.learned = FeudalPolicy(
            layout.space(config.is_quest),
            spaces.Discrete(doom_heads(self.heads).width),
            lambda _: config.learning_rate,
            *(config.width, config.goal_size, config.embedding_size, config.horizon),
            features_extractor_class=AwarenessFeatures,
            features_extractor_kwargs={"width": config.width},
            **optimiser_settings(config),
        )
        self.awareness_size = layout.size(config.is_quest)
        self.memory_size = self.learned.memory_size

    def forward(self, awareness: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.learned(awareness, memory)


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    implied = _IMPLIED | implied_by_env(values)
    config = run_config(folder, ALGORITHM, FeudalConfig, values, resume, implied)
    own = {name: getattr(config, name) for name in ("manager_gamma", "goal_weight", "random_goals")}

    def wrap(envs: VectorEnv) -> VectorEnv:
        weights = dict.fromkeys(WORKERS, config.intrinsic_weight)
        return AwarenessView(IntrinsicReward(Shaped(envs, config, Network.heads), weights))

    train_in_stages(
        *(folder, ALGORITHM, config, plan_stages(config, config.steps)),
        new_policy=lambda: Network(config),
        new_learner=lambda network: Sb3Learner(
            network,
            config,
            algorithm=partial(FeUdal, n_epochs=config.epochs, **own),
            wrap=wrap,
            agent=partial(flat_agent, network, is_batched=True),
        ),
    )


def load(source: Path) -> PolicyAgent:
    return flat_agent(*load_policy(source, ALGORITHM, FeudalConfig, Network))


def export(source: Path, out: Path) -> None:
    export_flat(*load_policy(source, ALGORITHM, FeudalConfig, Network), out)
