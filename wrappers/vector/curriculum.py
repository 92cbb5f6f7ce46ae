"""The MOBA's staged, time-scaled reward, with one stage for all envs."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.batching import with_masks
from doom_hrl_envs.moba.state import TERMS
from doom_hrl_envs.wrappers.curriculum_schedule import Config, StagedReward
from doom_hrl_envs.wrappers.stack import require_vector


class RewardCurriculum(VectorWrapper, StagedReward):
    """Replaces the reward by the sum of `info["reward_terms"]`, and adds `info["stage"]`.

    `config` is a TOML or JSON file or a dict. Giving `stage` fixes the stage.
    """

    def __init__(self, env: VectorEnv, config: Config = None, *, stage: int | None = None) -> None:
        super().__init__(require_vector(env, "RewardCurriculum"))
        self._begin(env, config, stage)
        self._is_over = np.zeros(self.num_envs, bool)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        chosen = (options or {}).get("reset_mask", slice(None))
        observations, info = self.env.reset(seed=seed, options=options)
        self._add_terms(info)
        self._is_over[chosen] = False
        return observations, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, _, terminated, truncated, info = self.env.step(actions)
        rewards, ended = self._add_terms(info), terminated | truncated
        # An env that was over has only been reset or kept frozen: it has made no decision.
        has_played, last = ~self._is_over, info.get("final_info", info)
        if last is info:
            self._is_over = ended
        else:
            rewards = np.where(ended, self._add_terms(last), rewards)
        self._schedule.count(int(has_played.sum()), last["outcome"][ended & has_played])
        return observations, rewards, terminated, truncated, info

    def _add_terms(self, info: dict[str, Any]) -> np.ndarray:
        terms, valid = self._schedule.weigh(info), info["_terms"]
        added = {
            "stage": np.full(self.num_envs, self.stage),
            "reward_terms": dict(zip(TERMS, terms.T, strict=True)),
        }
        info.update(with_masks(added, valid))
        return terms.sum(axis=1)
