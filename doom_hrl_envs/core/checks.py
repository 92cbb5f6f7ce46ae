"""Argument checks whose messages name the argument and what it may be."""

import contextlib
import numbers
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from gymnasium.vector import AutoresetMode

from doom_hrl_envs.core.errors import InputError, MissingModuleError

T = TypeVar("T")


def one_of(name: str, value: T, choices: Collection[T]) -> T:
    if not any(value == choice for choice in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def named(name: str, value: Any, choices: Collection[Any]) -> Any:
    """As `one_of`, in any letter case."""
    return one_of(name, value.strip().lower() if isinstance(value, str) else value, choices)


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or value < low or (high is not None and value > high):
        limits = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise InputError(f"{name} must be a whole number {limits}; got {value!r}")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= value <= high:  # type: ignore[operator]
        raise InputError(f"{name} must be a number from {low} to {high}; got {value!r}")
    return float(value)


def autoreset(mode: AutoresetMode | str) -> AutoresetMode:
    """Gymnasium's enum, its value ("SameStep") or its name ("same_step")."""
    for known in AutoresetMode:
        if mode in (known, known.value, known.name, known.name.lower()):
            return known
    raise InputError(
        f"autoreset_mode must be one of 'next_step', 'same_step', 'disabled'; got {mode!r}"
    )


def reset_options(options: dict[str, Any] | None, *known: str) -> dict[str, Any]:
    for key in options or ():
        one_of("a reset option", key, known)
    return options or {}


@contextlib.contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into one line with the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{purpose} needs {error.name}; in the checkout, run: pip install '.[{extra}]'"
        raise MissingModuleError(message, name=error.name) from None
