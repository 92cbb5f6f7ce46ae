"""Confidence intervals and ratings.

A sample is [runs, units, repeats], and `strata` names each unit's level or opponent. Where strata
differ in their repeats, a sample is [runs, episodes, 1], and `strata` is [episodes, 2]: each
episode's stratum and unit, with a unit's episodes side by side.
"""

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

    Every group of players must have taken some points from the rest, or it would be infinite.
    """
    matches, logs = points + points.T, np.zeros(len(points))
    for _ in range(200):
        chances = 1 / (1 + np.exp(logs - logs[:, None]))
        weights = matches * chances * chances.T
        surplus = (points - matches * chances).sum(1)
        step = np.linalg.pinv(np.diag(weights.sum(1)) - weights) @ surplus
        logs += step / max(abs(step).max(), 1)
        if abs(step).max() < 1e-6:
            break
    return (logs - logs.mean()) * 400 / np.log(10)


def interquartile_mean(values: np.ndarray) -> float:
    """The mean of what is left without the lowest and the highest quarter."""
    cut = values.size // 4
    return np.sort(values, axis=None)[cut : values.size - cut].mean()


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
    runs = [rng.integers(len(sample), size=(RESAMPLES, len(sample), 1)) for sample in samples]
    units = [_draw_units(rng, strata) for _ in samples]
    shared = runs if shares == "runs" else units
    shared[1:] = shared[:1] * (len(samples) - 1)
    return [sample[r, u[:, None]] for sample, r, u in zip(samples, runs, units, strict=True)]


def _draw_units(rng: np.random.Generator, strata: np.ndarray) -> np.ndarray:
    """Places along a sample's second axis, [RESAMPLES, its length]."""
    names, drawn = strata if strata.ndim == 1 else strata[:, 0], []
    for name in np.unique(names):
        places = np.flatnonzero(names == name)
        units = places.reshape(len(places) if strata.ndim == 1 else _count(strata[places]), -1)
        drawn.append(units[rng.choice(len(units), (RESAMPLES, len(units)))].reshape(RESAMPLES, -1))
    return np.hstack(drawn)


def _count(strata: np.ndarray) -> int:
    return len(np.unique(strata, axis=0))


class Comparison:
    """The probability of improvement between samples of the same units, quickly for many pairs."""

    def __init__(self, strata: np.ndarray) -> None:
        self._strata, self._rng = strata, np.random.default_rng(0)
        drawn = _draw_units(self._rng, strata)
        self._weights = np.array([np.bincount(row, minlength=len(strata)) for row in drawn], float)
        self._weights /= len(strata)
        self._runs: dict[tuple[int, int], np.ndarray] = {}
        units = np.arange(len(strata))
        if strata.ndim == 2:
            units = np.unique(strata, axis=0, return_inverse=True)[1].ravel()
        self._pairs = np.nonzero(units[:, None] == units)

    def estimate(self, first: np.ndarray, second: np.ndarray) -> Estimate:
        """P(first > second) within a unit, a tie counting half, and its 95% interval."""
        ours, theirs = self._pairs
        signs = np.sign(first[:, None, ours, :, None] - second[None, :, theirs, None, :])
        starts, sizes = np.unique(ours, return_index=True, return_counts=True)[1:]
        # [our runs, their runs, units]
        wins = (np.add.reduceat(signs.mean((3, 4)), starts, axis=2) / sizes + 1) / 2
        by_runs = np.tensordot(self._weights, wins, (1, 2))
        shares = self._run_shares(0, len(first)), self._run_shares(1, len(second))
        values = np.einsum("nab,na,nb->n", by_runs, *shares)
        value, (low, high) = float(wins.mean()), np.percentile(values, (2.5, 97.5)).tolist()
        if math.isclose(low, high, abs_tol=1e-9):
            low, high = wilson_interval(value, _units(first, self._strata))
        return value, low, high

    def _run_shares(self, side: int, runs: int) -> np.ndarray:
        if (side, runs) not in self._runs:
            rng = np.random.default_rng([side, runs])
            self._runs[side, runs] = rng.multinomial(runs, [1 / runs] * runs, RESAMPLES) / runs
        return self._runs[side, runs]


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
        low, high = wilson_interval(value, _units(samples[0], strata))
    return value, low, high


def rate_estimate(outcomes: np.ndarray, strata: np.ndarray) -> Estimate:
    """The mean of outcomes of 0 or 1, [runs, units, repeats], with Wilson's interval.

    Episodes that share a run or a unit are alike. So they count as the number of independent ones
    whose mean would vary as the bootstrap's does, and at 0% or 100% as one for each unit.
    """
    rate, count = float(outcomes.mean()), float(outcomes.size)
    if rate in (0, 1):
        count = _units(outcomes, strata)
    elif outcomes.size > _units(outcomes, strata):
        (drawn,) = stratified_resamples([outcomes], strata)
        count = min(count, rate * (1 - rate) / max(drawn.mean((1, 2, 3)).var(), 1e-12))
    return rate, *wilson_interval(rate, count)


def _units(sample: np.ndarray, strata: np.ndarray) -> int:
    if strata.ndim == 2:
        return _count(strata)
    return sample.shape[1] if sample.shape[1] > 1 else sample.shape[2]
