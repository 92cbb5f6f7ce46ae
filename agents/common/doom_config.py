"""The settings that every Doom agent's training shares. `docs/training.md` explains each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from doom_hrl_envs.agents.common.config import choice, setting
from doom_hrl_envs.agents.common.devices import DEVICES
from doom_hrl_envs.doom.game import REWARDS
from doom_hrl_envs.registration import QUEST_ID

# What a quest changes in the defaults.
_QUEST = {"episode_seconds": 300.0, "random_start": 0.7, "validation_episodes": 16}
# For a policy with one head. Under the usual weights it learns to stay in its first room.
BOLD_REWARD = {"death_cost": 0.5, "health_reward": 0.002, "progress_reward": 0.003}


@dataclass(frozen=True)
class DoomConfig:
    # What to train on
    env: str = ""
    maps: tuple[str, ...] = ()
    extra_maps: tuple[str, ...] = ()
    validation_maps: tuple[str, ...] = ()
    skill: int = setting(3, 1, 5)
    episode_seconds: float = setting(90.0, 1, 600)
    depth: bool = True
    exit_labels: bool = True
    steps: int = setting(16_000_000, 1, 10**12)
    engine_share: float = setting(0.004, 0, 1)
    learned_share: float = setting(0.0, 0, 1)
    init: str = ""
    seed: int = setting(0, 0, 2**31 - 1)
    device: str = choice(*DEVICES)

    # The sketch's randomisation
    mirror: float = setting(0.5, 0, 1)
    random_start: float = setting(0.3, 0, 1)
    weakest_monsters: float = setting(0.9, 0, 100)
    strongest_monsters: float = setting(1.3, 0, 100)
    noise: float = setting(0.02, 0, 1)
    misses: float = setting(0.02, 0, 1)

    # The shaped reward
    exit_reward: float = setting(3.0)
    death_cost: float = setting(2.5)
    step_cost: float = setting(0.002)
    progress_reward: float = setting(0.001)
    health_reward: float = setting(0.01)
    damage_reward: float = setting(0.004)

    # The learner
    width: int = setting(128, 4, 2048)
    envs: int = setting(512, 1, 32_768)
    rollout: int = setting(32, 2, 1024)
    minibatches: int = setting(8, 1, 1024)
    learning_rate: float = setting(2.5e-3, 0, 1)
    weight_decay: float = setting(0.02, 0, 1)
    gamma: float = setting(0.994, 0, 1)
    gae_lambda: float = setting(0.92, 0, 1)
    clip: float = setting(0.25, 0, 1)
    entropy: float = setting(0.01)
    value_weight: float = setting(1.0)
    compass_weight: float = setting(1.0)
    max_gradient: float = setting(1.0)
    engine_envs: int = setting(32, 1, 512)
    engine_learning_rate: float = setting(1e-4, 0, 1)

    # Validation and checkpoints
    validate_every: int = setting(4_000_000, 1)
    validation_episodes: int = setting(8, 1, 100)
    engine_validation_episodes: int = setting(2, 1, 100)
    patience: int = setting(0)
    checkpoint_seconds: float = setting(20.0)

    def __post_init__(self) -> None:
        if self.minibatches > self.envs:
            raise ValueError(f"setting minibatches must be at most envs, which is {self.envs}")
        if self.weakest_monsters > self.strongest_monsters:
            raise ValueError("setting weakest_monsters must be at most strongest_monsters")
        if self.engine_share + self.learned_share > 1:
            raise ValueError("settings engine_share and learned_share must add up to at most 1")

    @property
    def is_quest(self) -> bool:
        return self.env == QUEST_ID

    @property
    def sees_pixels(self) -> bool:
        return False

    def shaped(self, rewards: np.ndarray, events: np.ndarray, timed_out: np.ndarray) -> np.ndarray:
        """The env's sparse reward only tells exit from death."""
        rewards = without_time_outs(rewards, timed_out)
        return (
            self.exit_reward * (rewards > 0)
            - self.death_cost * (rewards < 0)
            - self.step_cost
            + self.progress_reward * events["progress"]
            + self.health_reward * events["health_change"]
            + self.damage_reward * events["damage_dealt"]
        ).astype(np.float32)


def without_time_outs(rewards: np.ndarray, timed_out: np.ndarray) -> np.ndarray:
    """The env's reward, less its penalty for a time-out.

    No agent observes the clock, so a learner bootstraps a time-out, as if the episode went on.
    """
    return rewards - REWARDS["timeout"] * timed_out


def implied_by_env(values: Mapping[str, Any]) -> dict[str, Any]:
    return _QUEST if values.get("env") == QUEST_ID else {}
