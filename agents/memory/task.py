"""Quests with a spatial memory as a task, and its rewards."""

from collections import Counter
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.agents.evaluation.episodes import Episode
from doom_hrl_envs.agents.memory.config import MemoryConfig
from doom_hrl_envs.agents.training.doom_task import DoomTask
from doom_hrl_envs.agents.training.level_replay import LevelReplay
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage
from doom_hrl_envs.core.actions import ATTACK
from doom_hrl_envs.core.contract import HasEvents
from doom_hrl_envs.core.tiers import LADDER
from doom_hrl_envs.wrappers.offers import require
from doom_hrl_envs.wrappers.vector import SpatialMemory

# The share of the monsters at the curriculum's start; and the least share from its end on.
_FIRST_MONSTERS, _LAST_MONSTERS = 0.25, 0.55


class QuestRewards(VectorWrapper):
    """Pays the task's shaped reward. `terms` has the last step's parts of it, each [envs]."""

    env: SpatialMemory

    def __init__(self, envs: SpatialMemory, config: MemoryConfig) -> None:
        super().__init__(envs)
        self._config, self._game = config, require(envs, HasEvents, "training")
        self.set_target = envs.set_target

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        self._subgoals = info["subgoals"]
        return observations, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, sparse, terminated, truncated, info = self.env.step(actions)
        config, events = self._config, self._game.events
        is_unlocked = (info["subgoals"] > self._subgoals) & ~(terminated | truncated)
        self._subgoals = info["subgoals"]
        self.terms: dict[str, Any] = {
            "end": terminated * np.where(sparse > 0, config.exit_reward, -config.death_cost),
            "subgoal": config.subgoal_reward * is_unlocked - config.step_cost,
            "health": config.health_reward * events["health_change"],
            "fight": config.damage_reward * events["damage_dealt"]
            - config.shot_cost * actions[:, ATTACK],
            "pickup": config.pickup_reward * events["picked_up"],
            "progress": config.progress_reward * events["progress"],
            "new_ground": config.new_ground_reward * events["new_ground"],
        }
        return observations, np.sum([*self.terms.values()], 0), terminated, truncated, info


class MemoryTask(DoomTask):
    config: MemoryConfig
    episodes_per_report = 64

    def __init__(self, config: MemoryConfig) -> None:
        super().__init__(config, awareness_version=2)

    def training_envs(self, stage: Stage, policy: Any) -> VectorEnv:
        envs = LevelReplay(self._aware_envs(stage), self.config.level_replay, self._map_weights())
        return QuestRewards(SpatialMemory(envs, threads=self._threads()), self.config)

    def before_rollout(self, envs: Any, policy: Any, progress: Progress) -> None:
        config, stage = self.config, progress.stage
        if stage.place == "sketch":
            length = config.curriculum_share * stage.iterations
            done = min(progress.iteration / length, 1) if length else 1
            shares = (_LAST_MONSTERS * done, _FIRST_MONSTERS + (1 - _FIRST_MONSTERS) * done)
            envs.unwrapped.monster_shares = tuple(config.monsters * share for share in shares)

    def metrics(self, episodes: list[Episode]) -> Metrics:
        """Also by rung. `merit` is the mean over the rungs of the pass rate and the subgoals."""
        found, merits = super().metrics(episodes), []
        found["death_rate"] = sum(one["outcome"] == "death" for one in episodes) / len(episodes)
        for level in dict.fromkeys(one["level"] for one in episodes if "level" in one):
            own = super().metrics([one for one in episodes if one["level"] == level])
            found[f"{level}_passed"] = own["pass_rate"]
            merits.append((own["pass_rate"] + own["subgoal_share"]) / 2)
        return found | {"merit": float(np.mean(merits or found["subgoal_share"]))}

    def _env_defaults(self) -> dict[str, Any]:
        return super()._env_defaults() if self.config.env else {"level": LADDER}

    def _map_weights(self) -> np.ndarray:
        """The top rung's maps and the user's own share `top_rung_share`, however few they are."""
        is_lower = [game_map.level in LADDER[:-1] for game_map in self._maps]
        counts, share = Counter(is_lower), self.config.top_rung_share
        shares = {False: share, True: 1 - share} if len(counts) > 1 else {False: 1, True: 1}
        return np.array([shares[kind] / counts[kind] for kind in is_lower])
