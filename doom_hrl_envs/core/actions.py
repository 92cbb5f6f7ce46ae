"""Factored action layouts, shared by both games.

An action is a vector of buttons. A layout divides the buttons into named subspaces, and each
subspace into groups of buttons that exclude one another.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from doom_hrl_envs.core.errors import InputError


@dataclass(frozen=True)
class Subspace:
    """Buttons that one worker or one policy head controls.

    Args:
        name: What `ActionLayout.span` and a `Worker` call it.
        groups: Button names. A choice presses at most one of each group; choice 0 presses none.

    Example:
        >>> Subspace("turn", (("left", "right"),)).choices.tolist()
        [[0, 0], [1, 0], [0, 1]]
    """

    name: str
    groups: tuple[tuple[str, ...], ...]

    @cached_property
    def buttons(self) -> tuple[str, ...]:
        return tuple(button for group in self.groups for button in group)

    @cached_property
    def choices(self) -> np.ndarray:
        """The buttons of every choice, [choices, buttons]; the last group counts fastest."""
        return combine(one_or_none(len(group)) for group in self.groups)


@dataclass(frozen=True)
class ActionLayout:
    """The names and structure of a `MultiBinary` action. Envs have one as `action_layout`.

    Args:
        subspaces: In the order of their buttons in an action.

    Example:
        >>> turn, fire = Subspace("turn", (("left", "right"),)), Subspace("fire", (("fire",),))
        >>> layout = ActionLayout((turn, fire))
        >>> layout.space(), layout.press("right", "fire").tolist()
        (MultiBinary(3), [0, 1, 1])
    """

    subspaces: tuple[Subspace, ...]

    @cached_property
    def buttons(self) -> tuple[str, ...]:
        return tuple(button for subspace in self.subspaces for button in subspace.buttons)

    def space(self) -> spaces.MultiBinary:
        return spaces.MultiBinary(len(self.buttons))

    def span(self, name: str) -> slice:
        """Where the named subspace's buttons lie in an action."""
        start = 0
        for subspace in self.subspaces:
            if subspace.name == name:
                return slice(start, start + len(subspace.buttons))
            start += len(subspace.buttons)
        names = ", ".join(subspace.name for subspace in self.subspaces)
        raise InputError(f"unknown action subspace {name!r}; choose from {names}")

    def press(self, *buttons: str) -> np.ndarray:
        """The action with just these buttons down."""
        for button in buttons:
            if button not in self.buttons:
                raise InputError(
                    f"unknown button {button!r}; choose from {', '.join(self.buttons)}"
                )
        return np.array([name in buttons for name in self.buttons], dtype=np.int8)

    def to_buttons(self, choices: np.ndarray) -> np.ndarray:
        """One choice per subspace, [..., subspaces], as buttons, [..., buttons]."""
        parts = [subspace.choices[choices[..., i]] for i, subspace in enumerate(self.subspaces)]
        return np.concatenate(parts, axis=-1)

    def check(self, action: Any, batch: tuple[int, ...] = ()) -> np.ndarray:
        """`action` as int8 of shape `batch + (buttons,)`. Bools and floats 0.0 and 1.0 pass."""
        shape = (*batch, len(self.buttons))
        try:
            array = np.asarray(action)
        except ValueError:
            raise InputError(f"action must have shape {shape}, got {action!r}") from None
        if array.shape != shape:
            raise InputError(f"action must have shape {shape}, got shape {array.shape}")
        if array.dtype.kind in "biuf":
            pressed = array == 1
            if np.count_nonzero(pressed) == np.count_nonzero(array):
                return pressed.view(np.int8)
        raise InputError(f"action must hold only 0 and 1, got {array!r}")

    def check_one(self, action: Any) -> list[int]:
        """One checked action as a list. The usual case skips numpy, which is slow on so little."""
        if isinstance(action, np.ndarray) and action.shape == (len(self.buttons),):
            buttons = action.tolist()
            if buttons.count(0) + buttons.count(1) == len(buttons):
                return buttons
        return self.check(action).tolist()


def one_or_none(buttons: int) -> np.ndarray:
    """The row that presses nothing, then one row per button."""
    return np.eye(buttons + 1, buttons, k=-1, dtype=np.int8)


def combine(tables: Iterable[np.ndarray]) -> np.ndarray:
    """Every way to take one row from each table, side by side; the last table counts fastest."""
    return np.array([np.concatenate(rows) for rows in itertools.product(*tables)], dtype=np.int8)


DOOM_ACTIONS = ActionLayout(
    (
        Subspace(
            "motion", (("move_left", "move_right"), ("move_forward",), ("turn_left", "turn_right"))
        ),
        Subspace("attack", (("attack",),)),
        Subspace("tool", (("use",),)),
    )
)
MOVE_LEFT, MOVE_RIGHT, MOVE_FORWARD, TURN_LEFT, TURN_RIGHT, ATTACK, USE = range(7)
# Radians a tic. From FAST_TURN_TIC tics of holding a turn button on, turning is twice as fast.
SLOW_TURN, FAST_TURN_TIC = 320 / 65536 * math.tau, 6
