"""Random numbers for compiled code, from the `rng` field of any record."""

from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner


@inner
def uniform(holder: Any) -> float:
    """A number from 0 up to 1, from the SplitMix64 stream in the record's `rng`."""
    holder.rng += np.uint64(0x9E3779B97F4A7C15)
    bits = holder.rng
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


@inner
def roll(holder: Any, sides: int) -> int:
    return 1 + int(uniform(holder) * sides)


@inner
def scatter(holder: Any) -> float:
    """From -1 to 1 and mostly near 0, as Doom spreads its bullets."""
    return uniform(holder) - uniform(holder)
