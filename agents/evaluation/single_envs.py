"""A single env in an agent's own Gymnasium wrappers, played as a vector env of one slot."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core.batching import as_batch, map_arrays, unbatch
from doom_hrl_envs.core.errors import UsageError


class OneSlot(VectorEnv):
    """`last` is what the single `env` last returned."""

    num_envs = 1

    def __init__(self, env: gym.Env) -> None:
        self.env, self.render_mode = env, env.render_mode
        self.metadata = env.metadata | {"autoreset_mode": AutoresetMode.DISABLED}
        self.single_observation_space = env.observation_space
        self.single_action_space = env.action_space
        self.observation_space = batch_space(env.observation_space, 1)
        self.action_space = batch_space(env.action_space, 1)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        seed, options = _of_one(seed, options)
        self.last: Any = self.env.reset(seed=seed, options=options)
        return as_batch(self.last[0]), self._info()

    def step(self, actions: Any) -> Any:
        self.last = self.env.step(map_arrays(lambda part: unbatch(part, 0), actions))
        return *as_batch(tuple(self.last[:4])), self._info()

    def render(self) -> Any:
        return (self.env.render(),)

    def close_extras(self, **_: Any) -> None:
        self.env.close()

    def _info(self) -> dict[str, Any]:
        return as_batch(self.last[-1])


class WrappedSlot(OneSlot):
    """`wrappers` around `bare`'s single env, whose every game step passes through `observer`.

    The seed, the reset options and the game's `info` bypass the wrappers, which so cannot
    change the score.
    """

    def __init__(self, bare: OneSlot, observer: VectorEnv, wrappers: Callable[..., Any]) -> None:
        self._tap = _Tap(bare, observer)
        if not isinstance(wrapped := wrappers(self._tap), gym.Env):
            raise UsageError(f"an agent's wrappers must return a gymnasium.Env; got {wrapped!r}")
        if wrapped.unwrapped is not bare.env.unwrapped:
            raise UsageError("an agent's wrappers must wrap the env that they are given")
        super().__init__(wrapped)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self._tap.start = {"seed": seed, "options": options}
        return super().reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, info = super().step(actions)
        is_over = info["outcome"] != "running"
        if (terminated | truncated)[0] and not is_over[0]:
            raise UsageError(
                "the agent's wrappers ended an episode while its game was still running; leave "
                "out TimeLimit, or whatever else ends episodes early in training"
            )
        return observations, rewards, terminated, truncated | is_over & ~terminated, info

    def _info(self) -> dict[str, Any]:
        added = {key: part for key, part in self.last[-1].items() if key not in self._tap.info}
        return map_arrays(_as_column, added) | self._tap.info


class _Tap(gym.Wrapper):
    start: dict[str, Any] | None = None

    def __init__(self, bare: OneSlot, observer: VectorEnv) -> None:
        super().__init__(bare.env)
        self._bare, self._observer = bare, observer

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        if (start := self.start) is None:
            raise UsageError("an agent's wrappers must not start episodes by themselves")
        self.start, self.info = None, self._observer.reset(**start)[1]
        return self._bare.last

    def step(self, action: Any) -> Any:
        self.info = self._observer.step(np.asarray(action)[None])[4]
        return self._bare.last


def _as_column(value: Any) -> np.ndarray:
    """A wrapper's `info` may hold anything, such as lists of unequal lengths."""
    if isinstance(value, np.ndarray | np.generic | int | float):
        return np.asarray(value)[None]
    column = np.empty(1, object)
    column[0] = value
    return column


def _of_one(seed: Any, options: dict[str, Any] | None) -> tuple[Any, dict[str, Any]]:
    def first(value: Any) -> Any:
        return value[0] if isinstance(value, list) else value

    own = {key: first(value) for key, value in (options or {}).items() if key != "reset_mask"}
    return first(seed), own
