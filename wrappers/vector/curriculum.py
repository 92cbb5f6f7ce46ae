"""The MOBA's staged, time-scaled reward, with one stage for all envs."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.batching import with_masks
from doom_hrl_envs.moba.state import TERMS
from doom_hrl_envs.wrappers.curriculum_schedule import Config, StagedReward
from doom_hrl_envs.wrappers.stack import require_vector
from doom_hrl_envs.wrappers.vector.episodes import Episodes


class RewardCurriculum(VectorWrapper, StagedReward):
    """Replaces the reward by the sum of `info["reward_terms"]`, and adds `info["stage"]`.

    `config` is a TOML or JSON file or a dict. Giving `stage` fixes the stage.
    """

    def __init__(self, env: VectorEnv, config: Config = None, *, stage: int | None = None) -> None:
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
