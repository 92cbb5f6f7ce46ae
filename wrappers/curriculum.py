"""The MOBA's staged, time-scaled reward."""

from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.moba.state import TERMS
from doom_hrl_envs.specs import plain
from doom_hrl_envs.wrappers.curriculum_schedule import Config, StagedReward
from doom_hrl_envs.wrappers.stack import require_single


class RewardCurriculum(gym.Wrapper, StagedReward, RecordConstructorArgs):
    """Replaces the reward by the sum of `info["reward_terms"]`, and adds `info["stage"]`.

    `config` is a TOML or JSON file or a dict. Giving `stage` fixes the stage.
    """

    def __init__(self, env: gym.Env, config: Config = None, *, stage: int | None = None) -> None:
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
