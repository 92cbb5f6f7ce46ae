"""Confidence intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np

RESAMPLES = 2000


def bootstrap_interval(
    values: Any, statistic: Callable[[np.ndarray], Any] = np.mean
) -> tuple[float, float]:
    """The 95% percentile interval of `statistic`, resampling the first axis with a fixed seed.

    Resamples on which the statistic is NaN are left out.
    """
    values = np.asarray(values)
    rng = np.random.default_rng(0)
    samples = [
        statistic(values[rng.integers(len(values), size=len(values))]) for _ in range(RESAMPLES)
    ]
    low, high = np.nanpercentile(samples, (2.5, 97.5))
    return float(low), float(high)
