"""`stardoom train starnet-moba`: PPG's two phases, with an objective for each role."""

from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from pydantic import model_validator

from doom_hrl_envs.agents.ppg.algorithm import PPG, NormalisingActor
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.rl import distributions
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.agents.starnet_moba.network import ROLE_COUNT, MobaStarNetwork, head_roles
from doom_hrl_envs.agents.training.collector import Columns
from doom_hrl_envs.agents.training.league import League
from doom_hrl_envs.agents.training.moba_task import MobaTask
from doom_hrl_envs.agents.training.policy_actor import Rollout
from doom_hrl_envs.agents.training.task import Stage, Task
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.moba import subtasks, workers
from doom_hrl_envs.moba.versions import BY_ID

_SUBTASKS = [list(subtasks.DEFAULT_WEIGHTS).index(name) for name in workers.WORKERS]
# What one unit of each worker's sub-task is worth, about as in the staged reward.
_WORTH = np.array([{"push": 5, "retreat": 2, "fight": 2, "farm": 0.6}[n] for n in workers.WORKERS])


class MobaStarNetConfig(PpgConfig):
    steps: int = setting(6_000_000, 1, 10**12)
    width: int = setting(128, 4, 1024)
    memory: Literal[False] = False
    teacher: Literal[""] = ""
    envs: int = setting(256, 1, 32_768)
    minibatch: int = setting(1024, 2, 2**20)
    intrinsic_weight: float = setting(0.25)

    @model_validator(mode="after")
    def _check_env(self) -> Self:
        if self.env not in MOBA_IDS:
            raise ValueError(f"starnet-moba plays only {' and '.join(MOBA_IDS)}; got {self.env}")
        return self


class OptionTask(MobaTask):
    """The MOBA with one more head, the manager's."""

    policy_version = 2

    def __init__(self, config: MobaStarNetConfig) -> None:
        super().__init__(config)
        self.sizes = (*self.sizes, len(workers.OPTIONS))

    def masks(self, observations: np.ndarray) -> np.ndarray:
        options = ((0, 0), (0, len(workers.OPTIONS)))
        return np.pad(super().masks(observations), options, constant_values=True)

    def used_heads(self, envs: League, choices: np.ndarray) -> np.ndarray:
        used = envs.used_heads(workers.carried_out(choices)) & workers.acting(choices)
        return np.column_stack([used, np.ones(len(used), bool)])

    def actions(self, choices: np.ndarray) -> np.ndarray:
        return super().actions(workers.carried_out(choices))


def role_log_likelihoods(
    log_probs: torch.Tensor, choices: torch.Tensor, used: torch.Tensor, task: Any
) -> torch.Tensor:
    """Of each role's choices, [..., roles]; 0 for a role that had no say."""
    roles = torch.eye(ROLE_COUNT)[head_roles(task.version)].to(log_probs.device)
    return (distributions.of_each_head(log_probs, choices, task.sizes) * used) @ roles


class _Actor(NormalisingActor):
    value_shape = (ROLE_COUNT,)
    task: Any

    def act(self, observations: Any) -> tuple[Any, Columns]:
        self._totals = self.envs.intrinsic_totals()
        return super().act(observations)

    def observe(self, observations: Any, ends: np.ndarray, info: dict[str, Any]) -> Columns:
        earned = (self.envs.intrinsic_totals() - self._totals)[:, _SUBTASKS] * _WORTH
        return {"intrinsic": self.tensor(earned.astype(np.float32))}

    def finish(self, columns: Columns, last_values: torch.Tensor) -> Rollout:
        """Every role has the extrinsic advantage, and a worker its intrinsic one too."""
        config, values = self.task.config, self._critic(columns.pop("features"), {})
        del columns["final_values"]  # the league never truncates
        gaps = generalised_advantages(
            rewards=torch.cat([columns.pop("intrinsic"), columns.pop("rewards")[..., None]], -1),
            values=torch.cat([values, last_values[None]]),
            ends=columns["ends"][..., None],
            gamma=config.gamma,
            lambda_=config.gae_lambda,
        )
        own = torch.nn.functional.pad(gaps[..., :-1], (0, 1))
        every = distributions.log_probabilities(columns.pop("logits"), self.task.sizes)
        return Rollout(
            log_probs=role_log_likelihoods(every, columns["choices"], columns["used"], self.task),
            advantages=gaps[..., -1:] + config.intrinsic_weight * own,
            returns=gaps + values,
            memory=self._first_memory,
            **columns,
        )


class MobaStarNet(PPG):
    name = "starnet-moba"
    config_type: type[PpgConfig] = MobaStarNetConfig
    objectives = ROLE_COUNT

    @classmethod
    def make_task(cls, config: Any, checkpoint: Path | None) -> Task:
        return OptionTask(config)

    def network(self) -> MobaStarNetwork:
        return MobaStarNetwork(BY_ID[self.config.env], self.config.width, self.config.attention)

    def actor(self, envs: VectorEnv, policy: Any, stage: Stage, seed: int) -> NormalisingActor:
        return _Actor(envs, policy, self.task, seed)

    def log_likelihood(self, log_probs: torch.Tensor, batch: Rollout) -> torch.Tensor:
        return role_log_likelihoods(log_probs, batch.choices, batch.used, self.task)
