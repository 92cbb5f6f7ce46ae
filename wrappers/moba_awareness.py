"""`Awareness` in the MOBA, whose observation already is a vector of what a side can see."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core.batching import unbatch, with_masks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.moba.layout import named
from doom_hrl_envs.moba.versions import VERSIONS
from doom_hrl_envs.wrappers.autoreset import before_autoreset
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import (
    require_arrays,
    require_single,
    require_vector,
    single_observation_space,
)


def _space(env: Any, source: str, others: dict[str, Any]) -> gym.spaces.Dict:
    # There is no screen to keep or to drop.
    if refused := [*(["source"] * (source != "engine")), *(others.keys() - {"screen"})]:
        raise InputError(f"Awareness's {refused[0]} does not apply to the MOBA")
    require_arrays(env, "Awareness")
    seen = single_observation_space(env)
    if seen not in [version.observation_space() for version in VERSIONS]:
        raise UsageError("Awareness needs the MOBA's own observation; put what changes it outside")
    return gym.spaces.Dict(awareness=seen)


def _counts(observations: np.ndarray) -> dict[str, Any]:
    seen = named(observations)
    counts = {"enemy_heroes": seen["heroes"]["visible"][:, 1].astype(np.int64)}
    for block in ("enemy_minions", "own_minions", "enemy_shots"):
        counts[block] = seen[block]["present"].sum(1, np.int64)
    return {"awareness": counts}


class MobaAwareness(Restorable, gym.Wrapper, RecordConstructorArgs):
    def __init__(self, env: gym.Env, source: str = "engine", **others: Any) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(require_single(env, "Awareness"))
        self.observation_space = _space(env, source, others)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._restored([], *self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        observation, info = self._restored([], observation, info)
        return observation, reward, terminated, truncated, info

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        return {"awareness": observation}, info | unbatch(_counts(observation[None]), 0)


class VectorMobaAwareness(Restorable, VectorWrapper):
    def __init__(self, env: VectorEnv, source: str = "engine", **others: Any) -> None:
        super().__init__(require_vector(env, "Awareness"))
        self.single_observation_space = _space(env, source, others)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._restored([], *self.env.reset(seed=seed, options=options))

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            ended, last = info["_final_obs"], before_autoreset(observations, info)
            info["final_info"] = info["final_info"] | with_masks(_counts(last), ended)
            for slot in np.flatnonzero(ended).tolist():
                info["final_obs"][slot] = {"awareness": last[slot]}
        observations, info = self._restored([], observations, info)
        return observations, rewards, terminated, truncated, info

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        counts = with_masks(_counts(observation), np.ones(self.num_envs, bool))
        return {"awareness": observation}, info | counts
