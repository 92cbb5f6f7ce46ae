"""`stardoom train feudal`: FeUdal on the awareness vector, with the workers' intrinsic rewards."""

from typing import Any

import torch
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from torch import nn

from doom_hrl_envs.agents.feudal.algorithm import FeUdal
from doom_hrl_envs.agents.feudal.policy import FeudalPolicy
from doom_hrl_envs.agents.sb3.algorithm import Sb3Algorithm, optimiser_settings
from doom_hrl_envs.agents.sb3.features import AwarenessFeatures
from doom_hrl_envs.agents.training.config import Values
from doom_hrl_envs.agents.training.doom_stages import BOLD_REWARD, DoomConfig
from doom_hrl_envs.agents.training.task import Task
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.vector import AwarenessView, IntrinsicReward


class FeudalConfig(DoomConfig):
    """`docs/baselines.md` explains each."""

    inherited = ("width", "horizon", "goal_size", "embedding_size")

    intrinsic_weight: float = setting(0.001)
    epochs: int = setting(1, 1, 100)
    horizon: int = setting(8, 1, 64)
    goal_size: int = setting(32, 2, 1024)
    embedding_size: int = setting(4, 1, 64)
    goal_weight: float = setting(0.002)
    random_goals: float = setting(0.02, 0, 1)
    manager_gamma: float = setting(0.997, 0, 1)

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        own = {"steps": 8_000_000, "engine_share": 0.0, "validate_every": 2_000_000}
        return own | {"learning_rate": 6e-3} | BOLD_REWARD | super().implied(values)

    @property
    def action_heads(self) -> str:
        return "joint"


class Network(nn.Module):
    def __init__(self, config: FeudalConfig, actions: int) -> None:
        super().__init__()
        self.learned = FeudalPolicy(
            layout.space(config.is_quest),
            spaces.Discrete(actions),
            lambda _: config.learning_rate,
            width=config.width,
            goal_size=config.goal_size,
            embedding_size=config.embedding_size,
            horizon=config.horizon,
            features_extractor_class=AwarenessFeatures,
            features_extractor_kwargs={"width": config.width},
            **optimiser_settings(config),
        )
        self.memory_size = self.learned.memory_size

    def forward(self, awareness: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.learned(awareness, memory)


class FeudalAlgorithm(Sb3Algorithm[FeudalConfig]):
    name, config_type = "feudal", FeudalConfig

    def __init__(self, config: FeudalConfig, task: Task) -> None:
        super().__init__(config, task)
        self.policy = Network(config, sum(task.sizes))

    def wrap(self, envs: VectorEnv) -> VectorEnv:
        weights = dict.fromkeys(WORKERS, self.config.intrinsic_weight)
        return AwarenessView(IntrinsicReward(envs, weights))

    def model(self, *arguments: Any, **settings: Any) -> FeUdal:
        settings |= self.config.model_dump(include={"manager_gamma", "goal_weight", "random_goals"})
        settings["n_epochs"] = self.config.epochs
        return FeUdal(*arguments, **settings)
