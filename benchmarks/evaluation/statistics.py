"""Confidence intervals and ratings."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

RESAMPLES = 2000
_Z = 1.959964
# A value, and the two ends of its 95% interval.
Estimate = tuple[float, float, float]


def wilson_interval(rate: float, count: float) -> tuple[float, float]:
    """The 95% score interval of a rate. Unlike a bootstrap's, it has a width at 0% and 100%."""
    spread = _Z**2 / count
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return 0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half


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
    if samples[0].shape[1] == 1:  # the episodes on a lone map are all there is to resample
        samples = [sample.swapaxes(1, 2) for sample in samples]
        strata = np.zeros(samples[0].shape[1])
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
) -> Estimate:
    """A statistic of the samples, and the two ends of its 95% interval."""
    if math.isnan(value := float(statistic(*samples))):
        return value, value, value
    values = list(map(statistic, *stratified_resamples(samples, strata, shares)))
    low, high = np.nanpercentile(values, (2.5, 97.5))
    return value, float(low), float(high)


def share_estimate(
    statistic: Callable[..., Any], samples: Sequence[np.ndarray], strata: np.ndarray
) -> Estimate:
    """As `stratified_estimate`, from 0 to 1. Units that all agree still leave room for doubt."""
    value, low, high = stratified_estimate(statistic, samples, strata)
    if math.isclose(low, high):
        low, high = wilson_interval(value, _units(samples[0]))
    return value, low, high


def rate_estimate(outcomes: np.ndarray, strata: np.ndarray) -> Estimate:
    """The mean of outcomes of 0 or 1, [runs, units, repeats], with Wilson's interval.

    Episodes that share a run or a unit are alike. So they count as the number of independent ones
    whose mean would vary as the bootstrap's does, and at 0% or 100% as one for each unit.
    """
    rate, count = float(outcomes.mean()), float(outcomes.size)
    if rate in (0, 1):
        count = _units(outcomes)
    elif outcomes.size > _units(outcomes):
        (drawn,) = stratified_resamples([outcomes], strata)
        count = min(count, rate * (1 - rate) / max(drawn.mean((1, 2, 3)).var(), 1e-12))
    return rate, *wilson_interval(rate, count)


def _units(sample: np.ndarray) -> int:
    return sample.shape[1] if sample.shape[1] > 1 else sample.shape[2]
