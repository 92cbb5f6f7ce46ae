"""Looking down a stack of wrappers, single or vector."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv

from doom_hrl_envs.actions import ActionLayout


def layers(env: Any) -> Iterator[Any]:
    """`env` and everything under it, outermost first."""
    while env is not None:
        yield env
        env = getattr(env, "env", None)


def sub_envs_have(env: Any, name: str) -> bool:
    """Whether `env` is built on Gymnasium's own vector env, and its envs have that attribute."""
    base = env.unwrapped
    # Asking for a missing one would end the workers of an AsyncVectorEnv.
    is_stock = isinstance(base, SyncVectorEnv | AsyncVectorEnv)
    return is_stock and all(base.call("has_wrapper_attr", name))


def find_attribute(env: Any, name: str) -> Any:
    """The outermost layer's attribute of that name, or None."""
    return next((getattr(layer, name) for layer in layers(env) if hasattr(layer, name)), None)


def find_shared(env: Any, name: str) -> Any:
    """As `find_attribute`, for a constant that the envs of a stock vector env may hold instead."""
    if (found := find_attribute(env, name)) is None and sub_envs_have(env, name):
        return env.unwrapped.get_attr(name)[0]
    return found


def find_masks(env: Any) -> Callable[[], np.ndarray] | None:
    """The `action_masks` method of `env`, or one that gathers those of its envs."""
    found = find_attribute(env, "action_masks")
    if found is None and sub_envs_have(env, "action_masks"):
        return lambda: np.stack(env.unwrapped.call("action_masks"))
    return found


def refuse_inside(env: Any, wrapper: str, *stock_wrappers: str) -> None:
    """These are named, as importing some of them needs torch or JAX."""
    for layer in layers(env):
        if any(kind.__name__ in stock_wrappers for kind in type(layer).__mro__):
            inner = type(layer).__name__
            raise TypeError(f"{wrapper} cannot work around {inner}; put {inner} outside {wrapper}")


def require_arrays(env: Any, wrapper: str) -> None:
    """For a wrapper that reads the observation or `info`."""
    refuse_inside(env, wrapper, "ArrayConversion", "NumpyToTorch", "DictInfoToList")


def button_layout(env: Any, wrapper: str) -> ActionLayout:
    """The layout of `env`'s buttons, for a wrapper that has to send buttons to it."""
    layout = find_shared(env, "action_layout")
    if layout is None:
        raise TypeError(f"{wrapper} needs an env with an `action_layout`, and {env} has none")
    space = getattr(env, "single_action_space", env.action_space)
    if not isinstance(space, spaces.MultiBinary) or space != layout.space():
        raise TypeError(
            f"{wrapper} needs the env's own {layout.space()} actions but got {space}; "
            f"put {wrapper} inside ActionView or CombinedOptions, and use only one of those two"
        )
    return layout


def require_single(env: Any, wrapper: str) -> gym.Env:
    if isinstance(env, VectorEnv):
        raise TypeError(f"for a vector env, use doom_hrl_envs.wrappers.vector.{wrapper}")
    return env


def require_vector(env: Any, wrapper: str) -> VectorEnv:
    if not isinstance(env, VectorEnv):
        raise TypeError(f"for a single env, use doom_hrl_envs.wrappers.{wrapper}")
    return env


def single_observation_space(env: Any) -> Any:
    return env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space


def observation_keys(env: Any) -> list[str]:
    """The keys of a Dict observation, and none for any other."""
    space = single_observation_space(env)
    return list(space.spaces) if isinstance(space, spaces.Dict) else []


def part_space(env: Any, key: str, wrapper: str) -> spaces.Space:
    if key not in observation_keys(env):
        raise TypeError(f"{wrapper} needs obs[{key!r}], and {env} does not observe it")
    return single_observation_space(env)[key]
