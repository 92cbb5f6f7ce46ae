"""What all compiled parts of the game share: the `rule` decorator and stateless random numbers."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def rule(function: F) -> F:
    """A function that kernels may call. It allocates nothing and needs no cache of its own."""
    return register_jitable(error_model="numpy", _nrt=False)(function)


@rule
def chance(stream: int, tick: int, purpose: int) -> float:
    """A number in [0, 1) that depends on the arguments alone (SplitMix64's finaliser)."""
    bits = np.uint64(stream) + np.uint64(tick * 64 + purpose + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
