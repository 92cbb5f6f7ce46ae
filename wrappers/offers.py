"""Finding the layer of a wrapped env that implements a protocol of the contract."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.doom.settings import DoomSettings
from doom_hrl_envs.signals.tally import Tally

P = TypeVar("P")
# How the values of a stock vector env's envs make one. Of any other member, all have the same.
_JOINS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("action_masks", "episode_seed", "path_distance", "path_direction"), np.array),
    **dict.fromkeys(("get_state", "take_reports"), list),
    **dict.fromkeys(("events", "intrinsic_totals"), np.concatenate),
    "get_tally": Tally.joined,
}


# Beside the public contract, our own games and wrappers offer each other these.
class DoomGame(Protocol):
    settings: DoomSettings
    episode_seed: Any


class DoomEngine(Protocol):
    def request_privileges(self, *privileges: str) -> None: ...

    def require_reset(self) -> None: ...


class MobaGame(Protocol):
    def take_reports(self) -> list[Any]: ...


class HasSubtasks(Protocol):
    def intrinsic_totals(self) -> np.ndarray: ...


class HasAwareness(Protocol):
    awareness_source: str
    awareness_version: int
    knows_route: bool


class HasIntrinsic(Protocol):
    adds_intrinsic: bool


def find(env: Any, protocol: Callable[..., P]) -> P | None:
    """The outermost layer of an env that implements a protocol.

    Args:
        env: A single or vector env, in any wrappers.
        protocol: One of the contract's, such as `HasRoute`.

    Returns:
        That layer, or None. For the envs inside a `SyncVectorEnv` or `AsyncVectorEnv`, it is an
        object that reads them as one batch.

    Example:
        >>> import gymnasium as gym
        >>> from doom_hrl_envs import HasRoute
        >>> find(gym.make("StarDoom-Level1-v0"), HasRoute) is None
        True
        >>> find(gym.make("StarDoom-Sketch-v0"), HasRoute) is None
        False
    """
    names = _members(protocol)
    for layer in layers(env):
        # Statically, as a property may do work, or fail before the first reset.
        if all(inspect.getattr_static(layer, name, _members) is not _members for name in names):
            return layer
    batch: Any = _Batch(env.unwrapped, protocol)
    return batch if all(sub_envs_have(env, name) for name in names) else None


def require(env: Any, protocol: Callable[..., P], user: str) -> P:
    if (found := find(env, protocol)) is None:
        names = " and ".join(f"`{name}`" for name in _members(protocol))
        raise UsageError(f"{user} needs an env with {names}, and {env} has none")
    return found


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


@functools.cache
def _members(protocol: Any) -> list[str]:
    return [name for name in (*protocol.__annotations__, *vars(protocol)) if name[0] != "_"]


class _Batch:
    def __init__(self, envs: Any, protocol: Any) -> None:
        self._envs, self._protocol = envs, protocol

    def __getattr__(self, name: str) -> Any:
        if name[0] == "_":
            raise AttributeError(name)
        if name == "set_state":
            raise UsageError("Gymnasium's vector envs cannot restore states; use the native one")
        join = _JOINS.get(name, lambda values: values[0])

        def call(*arguments: Any) -> Any:
            return join(self._envs.call(name, *arguments))

        return call if inspect.isfunction(vars(self._protocol).get(name)) else call()
