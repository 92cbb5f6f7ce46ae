"""Looking down a stack of wrappers, single or vector."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from doom_hrl_envs.actions import ActionLayout


def layers(env: Any) -> Iterator[Any]:
    """`env` and everything under it, outermost first."""
    while env is not None:
        yield env
        env = getattr(env, "env", None)


def find_attribute(env: Any, name: str) -> Any:
    """The outermost layer's attribute of that name, or None."""
    return next((getattr(layer, name) for layer in layers(env) if hasattr(layer, name)), None)


def button_layout(env: Any, wrapper: str) -> ActionLayout:
    """The layout of `env`'s buttons, for a wrapper that has to send buttons to it."""
    layout = find_attribute(env, "action_layout")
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


def require_awareness(env: Any, wrapper: str) -> Any:
    """The layer that supplies the awareness and its `events`."""
    source = next((layer for layer in layers(env) if hasattr(layer, "events")), None)
    if "awareness" not in observation_keys(env) or source is None:
        raise TypeError(
            f"{wrapper} needs obs['awareness']; wrap the env in Awareness first, and put "
            f"PixelView or any flattening outside {wrapper}"
        )
    return source


def part_space(env: Any, key: str, wrapper: str) -> spaces.Space:
    if key not in observation_keys(env):
        raise TypeError(f"{wrapper} needs obs[{key!r}], and {env} does not observe it")
    return single_observation_space(env)[key]
