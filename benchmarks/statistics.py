"""Confidence intervals and ratings."""

import math
from collections.abc import Callable, Sequence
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


def nested_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the mean of [runs, episodes], resampling the runs and then episodes."""
    rng, (runs, episodes) = np.random.default_rng(0), values.shape
    means = [
        values[rng.integers(runs, size=(runs, 1)), rng.integers(episodes, size=values.shape)].mean()
        for _ in range(RESAMPLES)
    ]
    low, high = np.percentile(means, (2.5, 97.5))
    return float(low), float(high)


def elo_ratings(points: np.ndarray) -> np.ndarray:
    """The likeliest ratings, with mean 0, when row i took `points[i, j]` from column j.

    Each pair that met gets one more drawn match, or a clean sweep would rate as infinite.
    """
    points = points + (points + points.T > 0) / 2
    matches, logs = points + points.T, np.zeros(len(points))
    for _ in range(200):
        chances = 1 / (1 + np.exp(logs - logs[:, None]))
        weights = matches * chances * chances.T
        step = np.linalg.pinv(np.diag(weights.sum(1)) - weights) @ (points - matches * chances).sum(
            1
        )
        logs += step / max(abs(step).max(), 1)
    return (logs - logs.mean()) * 400 / np.log(10)


def interquartile_mean(values: np.ndarray) -> float:
    """The mean of what is left without the lowest and the highest quarter."""
    cut = values.size // 4
    return np.sort(values, axis=None)[cut : values.size - cut].mean()


def probability_of_improvement(first: np.ndarray, second: np.ndarray) -> float:
    """P(first > second) + P(first = second) / 2 within a unit, for [runs, units, repeats]."""
    ours, theirs = (part.swapaxes(0, 1).reshape(part.shape[1], -1) for part in (first, second))
    return (np.sign(ours[:, :, None] - theirs[:, None]).mean() + 1) / 2


def stratified_resamples(
    samples: Sequence[np.ndarray], strata: np.ndarray, shares: str = "units"
) -> list[np.ndarray]:
    """Each of the samples [runs, units, repeats], drawn RESAMPLES times along a new first axis.

    It resamples the runs, and the units within each stratum. Two samples share their "units", as
    two agents on the same maps do, or their "runs", as one agent on two sets of maps does.
    """
    rng = np.random.default_rng(0)
    members = [np.flatnonzero(strata == name) for name in np.unique(strata)]

    def draw_units() -> np.ndarray:
        return np.hstack([rng.choice(units, (RESAMPLES, len(units))) for units in members])

    runs = [rng.integers(len(sample), size=(RESAMPLES, len(sample), 1)) for sample in samples]
    units = [draw_units() for _ in samples]
    shared = runs if shares == "runs" else units
    shared[1:] = shared[:1] * (len(samples) - 1)
    return [sample[r, u[:, None]] for sample, r, u in zip(samples, runs, units, strict=True)]


def stratified_estimate(
    statistic: Callable[..., Any],
    samples: Sequence[np.ndarray],
    strata: np.ndarray,
    shares: str = "units",
) -> tuple[float, float, float]:
    """A statistic of the samples, and the two ends of its 95% interval."""
    if math.isnan(value := float(statistic(*samples))):
        return value, value, value
    values = list(map(statistic, *stratified_resamples(samples, strata, shares)))
    low, high = np.nanpercentile(values, (2.5, 97.5))
    return value, float(low), float(high)
