"""Looking down a stack of wrappers, single or vector."""

from collections.abc import Iterator
from typing import Any

from gymnasium import spaces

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
