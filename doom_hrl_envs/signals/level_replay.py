"""Prioritised level replay (Jiang et al., 2021)."""

import numpy as np
from numpy.typing import ArrayLike

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError

# A map's score moves this far toward each new one, as a single episode says little.
_SCORE_RATE = 0.5


class LevelSampler:
    """Weights for an env's `set_map_weights` that favour the maps with the most left to learn.

    A map's weight mixes rank ** (-1 / temperature) of its score with the time since its last
    episode. Maps that were never played rank first.

    Args:
        count: The number of maps.
        temperature: Lower values keep more to the top ranks.
        staleness: The share of the weight that goes by time, from 0 to 1.

    Example:
        >>> sampler = LevelSampler(3, staleness=0)
        >>> sampler.update([0, 1, 2], [0.1, 0.9, 0.5])
        >>> sampler.weights().round(2).tolist()
        [0.18, 0.55, 0.27]
    """

    def __init__(self, count: int, temperature: float = 1.0, staleness: float = 0.1) -> None:
        self._temperature = checks.number("temperature", temperature, 0.01, 100)
        self._staleness = checks.number("staleness", staleness, 0, 1)
        self._scores = np.full(checks.whole_number("count", count, 1), np.inf)
        self._played_at, self._episodes = np.zeros(count), 0

    def update(self, maps: ArrayLike, scores: ArrayLike) -> None:
        """Each finished episode's map, by index, and a score: high where much is to learn."""
        indices, values = np.atleast_1d(maps), np.atleast_1d(scores).astype(float)
        if indices.shape != values.shape or not np.isfinite(values).all():
            raise InputError(f"each map needs one finite score; got {maps!r} and {scores!r}")
        for index in indices.tolist():
            checks.whole_number("a map's index", index, 0, len(self._scores) - 1)
        for index, score in zip(indices.tolist(), values.tolist(), strict=True):
            old = self._scores[index] if self._scores[index] < np.inf else score
            self._episodes += 1
            self._scores[index] = old + _SCORE_RATE * (score - old)
            self._played_at[index] = self._episodes

    def weights(self) -> np.ndarray:
        """[count], with a sum of 1. Maps with one score share the mean weight of their ranks."""
        _, ties, sizes = np.unique(-self._scores, return_inverse=True, return_counts=True)
        by_rank = np.arange(1.0, len(ties) + 1) ** (-1 / self._temperature)
        shared = np.add.reduceat(by_rank, sizes.cumsum() - sizes) / sizes
        waits = self._episodes - self._played_at + 1
        by_score = shared[ties] / by_rank.sum()
        return (1 - self._staleness) * by_score + self._staleness * waits / waits.sum()
