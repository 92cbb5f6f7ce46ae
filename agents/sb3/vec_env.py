"""A Gymnasium vector env behind Stable-Baselines3's own interface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from doom_hrl_envs.batching import unbatch
from doom_hrl_envs.wrappers.stack import find_attribute, require_vector


class SB3VecEnv(VecEnv):
    """`envs` must reset in the same step, as SB3 does.

    Splitting `info` by env would take longer than a step, so only an env whose episode has just
    ended gets one: its last, with `episode`, `terminal_observation` and `TimeLimit.truncated`.
    """

    def __init__(self, envs: VectorEnv) -> None:
        self.envs = require_vector(envs, "SB3VecEnv")
        if envs.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise ValueError("SB3VecEnv needs envs made with autoreset_mode='same_step'")
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self._returns, self._lengths = np.zeros(envs.num_envs), np.zeros(envs.num_envs, int)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds[0], options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for slot in np.flatnonzero(ended).tolist():
            infos[slot] = unbatch(info.get("final_info", {}), slot) | {
                "episode": {"r": float(self._returns[slot]), "l": int(self._lengths[slot])},
                "terminal_observation": info["final_obs"][slot],
                "TimeLimit.truncated": bool(truncated[slot] and not terminated[slot]),
            }
        self._returns[ended], self._lengths[ended] = 0, 0
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        frames: Any = self.envs.render()
        return frames or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = find_attribute(self.envs, attr_name)
        if value is None and not hasattr(self.envs.unwrapped, attr_name):
            raise AttributeError(f"{self.envs} has no attribute {attr_name!r}")
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Sets it for all envs, which share their attributes."""
        holder: Any = self.envs
        while not hasattr(holder, attr_name) and hasattr(holder, "env"):
            holder = holder.env
        setattr(holder, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        """Calls it once. A result with a row per env, as of `action_masks`, is split up."""
        result = self.get_attr(method_name, 0)[0](*arguments, **keywords)
        has_rows = isinstance(result, np.ndarray) and result.shape[:1] == (self.num_envs,)
        return [result[slot] if has_rows else result for slot in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
