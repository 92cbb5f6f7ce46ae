"""A vector env's attributes, seen env by env. Most are shared, and some have a row for each env."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import InputError

# Methods whose list has an entry for each env.
_LISTS = ("render", "boxes", "get_state")
_SINGLE_NAMES = {name: f"single_{name}" for name in ("observation_space", "action_space")}


class OwnValues(list):
    """An attribute that a user has set, with a value for each env."""


def single_name(name: str) -> str:
    """The vector env's name for a single env's attribute."""
    return _SINGLE_NAMES.get(name, name)


def by_env(name: str, value: Any, count: int) -> list[Any]:
    """Each env's part of an attribute, or of what the method `name` returned."""
    has_rows = isinstance(value, np.ndarray) and value.shape[:1] == (count,)
    # A batch of goals may happen to have as many rows.
    has_rows &= not name.startswith("compute_")
    is_list = name in _LISTS and isinstance(value, list | tuple) and len(value) == count
    return list(value) if has_rows or is_list or isinstance(value, OwnValues) else [value] * count


def set_by_env(holder: Any, name: str, values: Mapping[int, Any], count: int) -> None:
    """`values` has the new value of each env that gets one."""
    if not values:
        return
    if not hasattr(holder, name):
        setattr(holder, name, OwnValues([None] * count))
    first, *others = values.values()
    if isinstance(own := getattr(holder, name), OwnValues):
        for slot, value in values.items():
            own[slot] = value
    elif len(values) == count and all(_is_same(first, other) for other in others):
        setattr(holder, name, first)
    else:
        raise InputError(f"all {count} envs share {name!r}, so give them all the same value")


def _is_same(first: Any, second: Any) -> bool:
    return first is second or np.array_equal(first, second)
