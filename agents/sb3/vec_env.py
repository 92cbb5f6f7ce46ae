"""A Gymnasium vector env behind Stable-Baselines3's own interface."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.env_attributes import by_env, set_by_env, single_name
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.vector_env import NativeVectorEnv
from doom_hrl_envs.wrappers.offers import layers, sub_envs_have
from doom_hrl_envs.wrappers.stack import require_arrays, require_vector

_CHANGING = ("set_", "step", "close")


class SB3VecEnv(VecEnv):
    """A Gymnasium vector env as a Stable-Baselines3 `VecEnv`.

    Splitting `info` by env would take longer than a step, so only an env whose episode has just
    ended gets one: its last, with `episode`, `terminal_observation` and `TimeLimit.truncated`.

    Args:
        envs: Made with `autoreset_mode="same_step"`, which is how SB3 resets.

    Example:
        >>> import gymnasium as gym
        >>> envs = SB3VecEnv(gym.make_vec("StarDoom-Sketch-v0", 2, autoreset_mode="same_step"))
        >>> envs.reset()["awareness"].shape
        (2, 117)
    """

    def __init__(self, envs: VectorEnv) -> None:
        self.envs = require_vector(envs, "SB3VecEnv")
        require_arrays(envs, "SB3VecEnv")
        if envs.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError("SB3VecEnv needs envs made with autoreset_mode='same_step'")
        if any(getattr(layer, "whole_options", None) is False for layer in layers(envs)):
            warnings.warn(
                "SB3 would learn from every game step, though most are no decision of the manager; "
                "pass whole_options=True",
                stacklevel=2,
            )
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self._returns, self._lengths = np.zeros(envs.num_envs), np.zeros(envs.num_envs, int)
        self._has_started = False

    def reset(self) -> Any:
        seed, first = self._seeds[0], self._options[0]
        is_alike = all(data_equivalence(options, first) for options in self._options)
        if is_alike or not self._has_started:
            shared = first if is_alike and first else None
            observations, info = self.envs.reset(seed=seed, options=shared)
            self.reset_infos = [unbatch(info, slot) for slot in range(self.num_envs)]
        waiting = [] if is_alike else list(range(self.num_envs))
        while waiting:
            options = self._options[waiting[0]]
            slots = [slot for slot in waiting if data_equivalence(self._options[slot], options)]
            observations = self._reset_some(slots, seed, options)
            waiting = [slot for slot in waiting if slot not in slots]
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:], self._has_started = 0, 0, True
        return observations

    def _reset_some(self, slots: list[int], seed: Any, options: dict[str, Any] | None) -> Any:
        options = dict(options or {})
        if isinstance(self.envs.unwrapped, NativeVectorEnv):
            # There a list would be taken for a value for each env.
            options = {key: [value] * self.num_envs for key, value in options.items()}
        options["reset_mask"] = np.isin(np.arange(self.num_envs), slots)
        observations, info = self.envs.reset(seed=seed, options=options)
        for slot in slots:
            self.reset_infos[slot] = unbatch(info, slot)
        self._returns[slots], self._lengths[slots] = 0, 0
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
        name, base = single_name(attr_name), self.envs.unwrapped
        if name == "np_random" or self._is_in_sub_envs(name):
            # Gymnasium's `get_attr` would call a method.
            own = name == "np_random"
            values = base.get_attr(name) if own else base.call("get_wrapper_attr", name)  # type: ignore[attr-defined]
        else:
            values = by_env(name, getattr(self._holder(name), name), self.num_envs)
        return [values[slot] for slot in self._slots(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """An attribute that the envs share can only be set for all of them."""
        name, values = single_name(attr_name), dict.fromkeys(self._slots(indices), value)
        if name == "np_random" or self._is_in_sub_envs(name):
            each = [values.get(slot, old) for slot, old in enumerate(self.get_attr(name))]
            self.envs.unwrapped.set_attr(name, each)  # type: ignore[attr-defined]
        else:
            set_by_env(self._holder(name), name, values, self.num_envs)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        """Calls it once. A result with a row per env, as of `action_masks`, is split up."""
        slots = self._slots(indices)
        if method_name == "get_wrapper_attr":
            return self.get_attr(arguments[0], slots)
        if method_name == "reset":
            seeds = [keywords.get("seed")] * self.num_envs
            observations = self._reset_some(slots, seeds, keywords.get("options"))
            return [(unbatch(observations, slot), self.reset_infos[slot]) for slot in slots]
        if method_name.startswith(_CHANGING) and len(set(slots)) < self.num_envs:
            raise InputError(f"{method_name} acts on all the envs at once; leave out indices")
        if self._is_in_sub_envs(method_name):
            results = self.envs.unwrapped.call(method_name, *arguments, **keywords)  # type: ignore[attr-defined]
        else:
            result = getattr(self._holder(method_name), method_name)(*arguments, **keywords)
            results = by_env(method_name, result, self.num_envs)
        return [results[slot] for slot in slots]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """It does a `Monitor`'s work, so `evaluate_policy` may trust `info["episode"]`."""
        is_wrapped = issubclass(Monitor, wrapper_class) or any(
            isinstance(layer, wrapper_class) for layer in layers(self.envs)
        )
        return [is_wrapped for _ in self._slots(indices)]

    def _slots(self, indices: Any) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _holder(self, name: str) -> Any:
        """The outermost layer that has the attribute, or else the innermost."""
        found = (layer for layer in layers(self.envs) if hasattr(layer, name))
        return next(found, self.envs.unwrapped)

    def _is_in_sub_envs(self, name: str) -> bool:
        return not hasattr(self._holder(name), name) and sub_envs_have(self.envs, name)
