"""The settings of the agents on the spatial memory. `docs/memory-agents.md` explains each."""

from typing import Any, Literal, Self

from pydantic import model_validator

from doom_hrl_envs.agents.training.config import Values
from doom_hrl_envs.agents.training.doom_stages import DoomConfig
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.core.tiers import QUEST_IDS


class MemoryConfig(DoomConfig):
    """With no `env`, it trains on all the rungs of the ladder."""

    steps: int = setting(30_000_000, 1, 10**12)
    validate_every: int = setting(10_000_000, 1)
    validation_episodes: int = setting(2, 1, 100)
    engine_share: float = setting(0.0, 0, 1)
    episode_seconds: float = setting(300.0, 1, 600)
    random_start: float = setting(0.2, 0, 1)
    noise: float = setting(0.0, 0, 1)
    misses: float = setting(0.0, 0, 1)
    level_replay: float = setting(0.3, 0, 1)
    top_rung_share: float = setting(0.45, 0, 1)
    curriculum_share: float = setting(0.3, 0, 1)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    minibatches: int = setting(4, 1, 1024)
    gamma: float = setting(0.993, 0, 1)
    compass_weight: float = setting(0.3)
    # The task's reward
    exit_reward: float = setting(8.0)
    subgoal_reward: float = setting(1.5)
    death_cost: float = setting(4.0)
    step_cost: float = setting(0.002)
    health_reward: float = setting(0.025)
    damage_reward: float = setting(0.006)
    shot_cost: float = setting(0.003)
    pickup_reward: float = setting(0.05)
    progress_reward: float = setting(0.0005)
    new_ground_reward: float = setting(0.01)
    # For a unit of progress toward the manager's target, or toward the teacher's
    target_reward: float = setting(0.0012)
    teacher_weight: float = setting(0.0)
    manager_gamma: float = setting(0.99, 0, 1)
    manager_lambda: float = setting(0.8, 0, 1)
    manager_entropy: float = setting(0.02)

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        if self.env not in ("", *QUEST_IDS):
            raise ValueError(f"env must be one of {', '.join(QUEST_IDS)}, or none for all of them")
        if self.learned_share or not self.shaping:
            raise ValueError("these agents need shaping = true and learned_share = 0")
        return self

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        quest = super().implied(values)
        return quest and {"episode_seconds": quest["episode_seconds"]}

    @property
    def is_quest(self) -> bool:
        return True
