"""How each action view maps to buttons and masks. Works on one action or on a batch."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS, ActionLayout, combine, one_or_none
from doom_hrl_envs.core.errors import InputError

VIEWS = ("multi_discrete", "discrete", "tuple", "one_button")
MAX_DISCRETE_ACTIONS = 4096


class ActionCoding:
    """A view as a list of heads, each with a table of the buttons that its choices press."""

    def __init__(self, layout: ActionLayout, view: str) -> None:
        self.view = checks.one_of("view", view, VIEWS)
        self.tables = [subspace.choices for subspace in layout.subspaces]
        if view == "discrete":
            count = math.prod(len(table) for table in self.tables)
            if count > MAX_DISCRETE_ACTIONS:
                raise InputError(
                    f"the 'discrete' view would have {count:,} actions, and the limit is "
                    f"{MAX_DISCRETE_ACTIONS:,}; use 'multi_discrete' or 'tuple'"
                )
            self.tables = [combine(self.tables)]
        elif view == "one_button":
            if layout != DOOM_ACTIONS:
                raise InputError("the 'one_button' view is for the Doom envs only")
            self.tables = [one_or_none(len(layout.buttons))[1:]]
        self.sizes = np.array([len(table) for table in self.tables])

    def space(self) -> spaces.Space:
        if self.view == "multi_discrete":
            return spaces.MultiDiscrete(self.sizes)
        if self.view == "tuple":
            return spaces.Tuple([spaces.Discrete(size) for size in self.sizes])
        return spaces.Discrete(self.sizes[0])

    def to_buttons(self, action: Any, batch: tuple[int, ...] = ()) -> np.ndarray:
        heads = len(self.tables)
        # Gymnasium batches a Tuple space as a tuple of arrays, so its heads come first.
        shape = {"multi_discrete": (*batch, heads), "tuple": (heads, *batch)}.get(self.view, batch)
        given = np.asarray(action)
        if given.shape != shape:
            raise InputError(f"a {self.view} action must have shape {shape}, got {given.shape}")
        given = (given.T if self.view == "tuple" else given).reshape(*batch, heads)
        is_number = given.dtype.kind in "biuf"
        if not is_number or not ((given >= 0) & (given < self.sizes) & (given % 1 == 0)).all():
            raise InputError(f"action {action!r} is not in {self.space()}")
        choices = given.astype(np.intp)
        return np.concatenate([table[choices[..., i]] for i, table in enumerate(self.tables)], -1)

    def masks(self, button_masks: np.ndarray | None, batch: tuple[int, ...] = ()) -> np.ndarray:
        """(off, on) pairs per button, as one entry per choice of each head in turn."""
        if button_masks is None:
            return np.ones((*batch, self.sizes.sum()), dtype=bool)
        forbidden = ~np.asarray(button_masks, dtype=bool).reshape(*batch, -1, 2)
        parts, start = [], 0
        for table in self.tables:
            own = forbidden[..., start : start + table.shape[1], :]
            parts.append(~(own[..., 0] @ (table == 0).T | own[..., 1] @ (table == 1).T))
            start += table.shape[1]
        return np.concatenate(parts, axis=-1)
