"""The MOBA's staged, time-scaled reward."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.core.batching import with_masks
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.core.specs import plain
from doom_hrl_envs.moba.state import TERMS
from doom_hrl_envs.wrappers.autoreset import Episodes
from doom_hrl_envs.wrappers.curriculum_schedule import RewardConfig, Schedule
from doom_hrl_envs.wrappers.offers import MobaGame, find
from doom_hrl_envs.wrappers.stack import require_arrays, require_single, require_vector


class StagedReward:
    """What both `RewardCurriculum` wrappers offer besides `reset` and `step`."""

    def _begin(self, env: Any, config: RewardConfig, stage: int | None) -> None:
        require_arrays(env, "RewardCurriculum")
        if (game := find(env, MobaGame)) is None:
            raise UsageError(f"RewardCurriculum needs a StarMOBA env; got {env}")
        self._schedule, self._game = Schedule(config, stage), game
        self._is_native = game is env.unwrapped
        self._repeats()

    def _repeats(self) -> tuple[Any, int]:
        """The rewards of the game steps that a repeating wrapper has left out of `info`.

        They are [envs, terms], or 0. Also how many such steps there were.
        """
        if self._is_native:
            skipped = self._game.take_reports()[:-1]
            return sum(map(self._schedule.weigh_reports, skipped)), sum(map(len, skipped))
        by_env = [reports[:-1] for reports in self._game.take_reports()]
        nothing = np.zeros((1, len(TERMS)))
        terms = [sum(map(self._schedule.weigh_reports, own), nothing) for own in by_env]
        return np.concatenate(terms), sum(map(len, by_env))

    @property
    def stage(self) -> int:
        """1, 2 or 3. Setting it also stops it from advancing by itself."""
        return self._schedule.stage

    @stage.setter
    def stage(self, stage: int) -> None:
        self._schedule.hold(stage)

    def get_progress(self) -> dict[str, Any]:
        """The stage and its counters, fit for `json.dump`."""
        return self._schedule.save()

    def set_progress(self, progress: Mapping[str, Any]) -> None:
        self._schedule.restore(progress)


class RewardCurriculum(gym.Wrapper, StagedReward, RecordConstructorArgs):
    """Replaces the MOBA's reward by dense terms that join in three stages.

    Adds `info["reward_terms"]`, whose sum is the reward, and `info["stage"]`.

    Args:
        env: A StarMOBA env.
        config: A TOML or JSON file, or a dict, as in `docs/moba-rewards.md`.
        stage: 1, 2 or 3 fixes the stage. By default it advances as the config says.

    Example:
        >>> RewardCurriculum(gym.make("StarMOBA-1v1-v0"), stage=2).reset(seed=0)[1]["stage"]
        2
    """

    def __init__(
        self, env: gym.Env, config: RewardConfig = None, *, stage: int | None = None
    ) -> None:
        RecordConstructorArgs.__init__(self, config=plain(config), stage=plain(stage))
        super().__init__(require_single(env, "RewardCurriculum"))
        self._begin(env, config, stage)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._repeats()
        return observation, self._with_terms(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, _, terminated, truncated, info = self.env.step(action)
        earlier, repeats = self._repeats()
        info = self._with_terms(info, earlier)
        self._schedule.count(1 + repeats, [info["outcome"]] if terminated or truncated else [])
        return observation, sum(info["reward_terms"].values()), terminated, truncated, info

    def _with_terms(self, info: dict[str, Any], earlier: Any = 0) -> dict[str, Any]:
        rewards = (self._schedule.weigh(info) + earlier).ravel().tolist()
        terms = dict(zip(TERMS, rewards, strict=True))
        return info | {"stage": self.stage, "reward_terms": terms}


class VectorRewardCurriculum(VectorWrapper, StagedReward):
    """`RewardCurriculum` for a vector env, with the same arguments.

    All envs share one stage. Each entry of `info["reward_terms"]` is [envs].

    Example:
        >>> VectorRewardCurriculum(gym.make_vec("StarMOBA-1v1-v0", 2)).stage
        1
    """

    def __init__(
        self, env: VectorEnv, config: RewardConfig = None, *, stage: int | None = None
    ) -> None:
        super().__init__(require_vector(env, "RewardCurriculum"))
        self._begin(env, config, stage)
        self._episodes = Episodes(env)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._episodes.reset(options)
        observations, info = self.env.reset(seed=seed, options=options)
        self._add_terms(info)
        self._repeats()
        return observations, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, _, terminated, truncated, info = self.env.step(actions)
        (earlier, repeats), ended = self._repeats(), terminated | truncated
        # An env that was over has only been reset or kept frozen: it has made no decision.
        has_played, last = ~self._episodes.is_over, info.get("final_info", info)
        self._episodes.step(ended)
        if last is info:
            rewards = self._add_terms(info, earlier)
        else:
            going_on = self._add_terms(info, earlier * ~ended[:, None])
            rewards = np.where(ended, self._add_terms(last, earlier), going_on)
        self._schedule.count(int(has_played.sum()) + repeats, last["outcome"][ended])
        return observations, rewards, terminated, truncated, info

    def _add_terms(self, info: dict[str, Any], earlier: Any = 0) -> np.ndarray:
        terms, valid = self._schedule.weigh(info) + earlier, info["_terms"]
        added = {
            "stage": np.full(self.num_envs, self.stage),
            "reward_terms": dict(zip(TERMS, terms.T, strict=True)),
        }
        info.update(with_masks(added, valid))
        return terms.sum(axis=1)
