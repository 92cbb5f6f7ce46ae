"""Arenas with no opponents and no masks: the Doom envs, and any other Gymnasium env."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.agents.heads import doom_heads
from doom_hrl_envs.agents.ppg.arena import Step
from doom_hrl_envs.wrappers.stack import find_attribute

MAX_INPUTS, MAX_LOGITS = 16_384, 4096
DOOM_HEADS = doom_heads()


class GymArena:
    """`envs` reset in the same step."""

    def __init__(self, envs: VectorEnv, sizes: Sequence[int]) -> None:
        self._envs, self._logits = envs, sum(sizes)
        self._returns = np.zeros(envs.num_envs)

    def reset(self, seed: int) -> np.ndarray:
        return self.flat(self._envs.reset(seed=seed)[0])

    def allowed(self, observations: np.ndarray) -> np.ndarray:
        return np.ones((len(observations), self._logits), bool)

    def used(self, choices: np.ndarray) -> np.ndarray:
        return np.ones(choices.shape, bool)

    def step(self, choices: np.ndarray) -> Step:
        observations, rewards, terminated, truncated, info = self._envs.step(self.actions(choices))
        self._returns += rewards
        ended, cut = np.flatnonzero(terminated | truncated).tolist(), truncated & ~terminated
        episodes = [{"slot": n, "return": self._returns[n]} | self.facts(info, n) for n in ended]
        self._returns[ended] = 0
        cut_off = np.stack([*map(self.flat, info["final_obs"][cut])]) if cut.any() else None
        shaped = self.shaped(rewards, truncated)
        return Step(self.flat(observations), shaped, terminated, cut, cut_off, episodes)

    def close(self) -> None:
        self._envs.close()

    def flat(self, observations: Any) -> np.ndarray:
        return np.asarray(observations, np.float32)

    def actions(self, choices: np.ndarray) -> np.ndarray:
        return actions_for(self._envs.single_action_space, choices)

    def shaped(self, rewards: np.ndarray, truncated: np.ndarray) -> np.ndarray:
        return rewards.astype(np.float32)

    def facts(self, info: dict[str, Any], slot: int) -> dict[str, Any]:
        return {}


class DoomArena(GymArena):
    """The awareness vector, with the shaped reward of `stardoom train ppo`."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs, DOOM_HEADS.sizes)

    def flat(self, observations: Any) -> np.ndarray:
        return observations["awareness"]

    def actions(self, choices: np.ndarray) -> np.ndarray:
        return DOOM_HEADS.buttons(choices)

    def shaped(self, rewards: np.ndarray, truncated: np.ndarray) -> np.ndarray:
        return DoomConfig().shaped(rewards, find_attribute(self._envs, "events"), truncated)

    def facts(self, info: dict[str, Any], slot: int) -> dict[str, Any]:
        return {key: info["final_info"][key][slot] for key in ("outcome", "seconds")}


def make_gym_envs(env_id: str, count: int) -> VectorEnv:
    try:
        return gym.make_vec(
            *(env_id, count, "sync"),
            vector_kwargs={"autoreset_mode": AutoresetMode.SAME_STEP},
            wrappers=[gym.wrappers.FlattenObservation],
        )
    except gym.error.Error as error:
        raise ValueError(f"cannot make the env {env_id!r}: {error}") from None


def measure(envs: VectorEnv, env_id: str) -> tuple[int, list[int]]:
    """The size of an observation, and of each head."""
    space, inputs = envs.single_action_space, spaces.flatdim(envs.single_observation_space)
    if isinstance(space, spaces.Discrete):
        sizes = [int(space.n)]
    elif isinstance(space, spaces.MultiDiscrete):
        sizes = space.nvec.flatten().tolist()
    elif isinstance(space, spaces.MultiBinary):
        sizes = [2] * spaces.flatdim(space)
    else:
        raise ValueError(
            f"PPG needs a Discrete, MultiDiscrete or MultiBinary action; {env_id} has {space}"
        )
    if inputs > MAX_INPUTS or sum(sizes) > MAX_LOGITS:
        raise ValueError(
            f"{env_id} has {inputs:,} observed values and {sum(sizes):,} choices; "
            f"PPG's limits are {MAX_INPUTS:,} and {MAX_LOGITS:,}"
        )
    return inputs, sizes


def actions_for(space: Any, choices: np.ndarray) -> np.ndarray:
    shaped = choices.reshape(len(choices), *space.shape)
    return (shaped + getattr(space, "start", 0)).astype(space.dtype)
