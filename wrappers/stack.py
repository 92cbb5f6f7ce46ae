"""Checks that a wrapper is in a place where it works, single or vector."""

import pkgutil
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from doom_hrl_envs.core.actions import ActionLayout
from doom_hrl_envs.core.contract import HasActionLayout
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.wrappers.offers import layers, require


class TakesParallelEnvs:
    """Given a PettingZoo env, such a wrapper makes the class that `_parallel` names instead."""

    # As "module:name", since the Doom envs start faster without PettingZoo.
    _parallel: str

    def __new__(cls, env: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if env is None or isinstance(env, gym.Env | VectorEnv):
            return super().__new__(cls)
        if not any(kind.__name__ == "ParallelEnv" for kind in type(env).__mro__):
            raise UsageError(f"{cls.__name__} needs a Gymnasium env or a ParallelEnv; got {env!r}")
        return pkgutil.resolve_name(f"{__package__}.{cls._parallel}")(env, *arguments, **keywords)


def refuse_inside(env: Any, wrapper: str, *stock_wrappers: str) -> None:
    """These are named, as importing some of them needs torch or JAX."""
    for layer in layers(env):
        if any(kind.__name__ in stock_wrappers for kind in type(layer).__mro__):
            inner = type(layer).__name__
            raise UsageError(f"{wrapper} cannot work around {inner}; put {inner} outside {wrapper}")


def require_arrays(env: Any, wrapper: str) -> None:
    """For a wrapper that reads the observation or `info`."""
    refuse_inside(env, wrapper, "ArrayConversion", "NumpyToTorch", "DictInfoToList")


def button_layout(env: Any, wrapper: str) -> ActionLayout:
    """The layout of `env`'s buttons, for a wrapper that has to send buttons to it."""
    layout = require(env, HasActionLayout, wrapper).action_layout
    space = getattr(env, "single_action_space", env.action_space)
    if not isinstance(space, spaces.MultiBinary) or space != layout.space():
        raise UsageError(
            f"{wrapper} needs the env's own {layout.space()} actions but got {space}; "
            f"put {wrapper} inside ActionView or CombinedOptions, and use only one of those two"
        )
    return layout


def require_single(env: Any, wrapper: str) -> gym.Env:
    if isinstance(env, VectorEnv):
        raise UsageError(f"for a vector env, use doom_hrl_envs.wrappers.vector.{wrapper}")
    return env


def require_vector(env: Any, wrapper: str) -> VectorEnv:
    if not isinstance(env, VectorEnv):
        raise UsageError(f"for a single env, use doom_hrl_envs.wrappers.{wrapper}")
    return env


def single_observation_space(env: Any) -> Any:
    return env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space


def observation_keys(env: Any) -> list[str]:
    """The keys of a Dict observation, and none for any other."""
    space = single_observation_space(env)
    return list(space.spaces) if isinstance(space, spaces.Dict) else []


def part_space(env: Any, key: str, wrapper: str) -> spaces.Space:
    if key not in observation_keys(env):
        raise UsageError(f"{wrapper} needs obs[{key!r}], and {env} does not observe it")
    return single_observation_space(env)[key]
