"""The base of our vector envs: seeds, which episodes are over, and Gymnasium's `call`."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.env_attributes import by_env, set_by_env, single_name
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.specs import PlainSpec


class NativeVectorEnv(PlainSpec, VectorEnv):
    """With autoreset disabled, an env reports its end once, and stands still until it is reset.

    `max_episode_steps` truncates as Gymnasium's `TimeLimit` does, and changes no reward.
    """

    can_hold = False

    def __init__(
        self, num_envs: int, autoreset_mode: AutoresetMode | str, max_episode_steps: int | None
    ) -> None:
        self.num_envs, self._autoreset = num_envs, checks.autoreset(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self._autoreset}
        # Gymnasium's own way to say "no limit" is -1.
        self._max_steps = np.iinfo(np.int64).max
        if max_episode_steps not in (None, -1):
            self._max_steps = checks.whole_number("max_episode_steps", max_episode_steps, 1)
        # Made at the first reset, so that copies of a new env draw different episodes.
        self.rngs: list[Any] = [None] * num_envs
        self._steps, self.is_over = np.zeros(num_envs, np.int64), np.zeros(num_envs, bool)
        self._has_failed = False
        self.held = np.zeros(num_envs, bool)

    @contextlib.contextmanager
    def holding(self, mask: np.ndarray) -> Iterator[None]:
        """Within the block, these envs stand still in `step`. It needs `can_hold`."""
        before, self.held = self.held, self.held | mask
        try:
            yield
        finally:
            self.held = before

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Each env's value of an attribute, or its part of a method's result."""
        if name in ("reset", "step", "close"):
            raise InputError(f"call {name} on the vector env itself")
        if name == "np_random":
            return tuple(self.rngs)
        value = getattr(self, single_name(name))
        value = value(*arguments, **keywords) if callable(value) else value
        return tuple(by_env(name, value, self.num_envs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """One value for all envs, or a list or tuple with one each."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        each = batching.per_env("values", each, self.num_envs)
        if name == "np_random":
            self.rngs = each
        else:
            set_by_env(self, single_name(name), dict(enumerate(each)), self.num_envs)

    def require_reset(self) -> None:
        """Refuse to step until a reset has succeeded."""
        self._has_failed = True

    @contextlib.contextmanager
    def _resetting(self, seed: Any, options: Any) -> Iterator[np.ndarray]:
        """Yields the envs to start."""
        self.require_reset()
        mask = batching.reset_mask(options, self.num_envs)
        yield mask
        if mask[0] and (first := batching.per_env("seed", seed, self.num_envs)[0]) is not None:
            VectorEnv.reset(self, seed=int(first))
        self._note_starts(mask)
        self._has_failed = False

    def _note_starts(self, mask: np.ndarray) -> None:
        self._steps[mask], self.is_over[mask] = 0, False

    def _note_restored(self, rngs: list[Any], steps: Any, is_over: np.ndarray) -> None:
        self.rngs, self._steps[:], self._has_failed = rngs, steps, False
        self.is_over[:] = is_over | (self._steps >= self._max_steps)

    def _begin_step(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the envs not held: those that were over, and those whose last allowed step this is."""
        if self._has_failed:
            raise ResetNeeded("the last reset failed; call reset() again")
        if self._autoreset is AutoresetMode.DISABLED and self.is_over.all():
            warnings.warn("every episode is over, and step() will start none", stacklevel=3)
        is_live = ~(self.is_over | self.held)
        self._steps += is_live
        return self.is_over & ~self.held, is_live & (self._steps >= self._max_steps)

    def _end_step(self, was_over: np.ndarray, ended: np.ndarray) -> None:
        self.is_over |= ended
        if self._autoreset is not AutoresetMode.DISABLED:
            self._note_starts(was_over if self._autoreset is AutoresetMode.NEXT_STEP else ended)
