"""PR, PMAT and AMAT with their intervals, for `evaluate`, reports and the paper's tables alike.

`seconds` is [..., runs, maps, repeats], with NaN for an episode that did not reach the exit.
"""

import math

import numpy as np

from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.statistics import Estimate

_EPISODES = (-3, -2, -1)


def pmat(seconds: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(seconds, _EPISODES) / np.isfinite(seconds).sum(_EPISODES)


def amat(seconds: np.ndarray, limit: float) -> np.ndarray:
    return np.nan_to_num(seconds, nan=limit).mean(_EPISODES)


def estimate_scores(seconds: np.ndarray, levels: np.ndarray, limit: float) -> dict[str, Estimate]:
    """By the names that `scores` gives. What cannot be estimated is NaN."""
    rate = _, fewest, most = statistics.rate_estimate(np.isfinite(seconds), levels)
    (drawn,) = statistics.stratified_resamples([seconds], levels)
    passed = (float(pmat(seconds)), math.nan, math.nan)
    if np.isfinite(seconds).sum() > 1:
        quickest, slowest = np.nanpercentile(pmat(drawn), (2.5, 97.5)).tolist()
        # Exits on one map alone show nothing of the spread between maps.
        if not math.isclose(quickest, slowest):
            passed = (passed[0], quickest, slowest)
    low, high = np.percentile(amat(drawn, limit), (2.5, 97.5)).tolist()
    # A bootstrap never draws an outcome that it has not seen, so the rate's interval stands in.
    if rate[0] == 0:
        low = limit * (1 - most)
    elif rate[0] == 1:
        high = fewest * high + (1 - fewest) * limit
    return {"pass_rate": rate, "pmat": passed, "amat": (float(amat(seconds, limit)), low, high)}
