"""Running totals of what happens in a batch of games, kept by the source of their awareness.

Our wrappers pay the rise in a total. So their rewards stay right when a wrapper in between repeats
actions, or changes the observation.
"""

from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.signals.layout import SIZE, fitted
from doom_hrl_envs.signals.rewards import WORKERS, add_intrinsic_rewards

# The columns of `totals`.
INTRINSIC, PROGRESS = slice(0, len(WORKERS)), len(WORKERS)


class Tally:
    """The running totals that an env with `HasEvents` keeps, through `see` and `add_step`.

    Args:
        count: The number of envs; 1 for a single env.
        size: The length of an awareness vector.

    Attributes:
        totals: The four intrinsic rewards, then progress in map units, over all episodes, [N, 5].
        reached: The awareness that each env's last step led to, [N, size].
        now: The same, after any reset.
        routeless: The names of the maps that were found to have no known route.

    Example:
        >>> from doom_hrl_envs import EVENTS
        >>> tally, events = Tally(1, SIZE), np.zeros(1, EVENTS)
        >>> events["progress"] = 8
        >>> tally.add_step(np.zeros((1, SIZE), np.float32), events)
        >>> tally.totals.tolist()
        [[0.0, 0.0, 0.0, 0.0, 8.0]]
    """

    def __init__(self, count: int, size: int) -> None:
        self.totals = np.zeros((count, PROGRESS + 1))
        self.reached = self.now = np.zeros((count, size), np.float32)
        self.routeless: set[str] = set()

    @classmethod
    def joined(cls, parts: Sequence["Tally"]) -> "Tally":
        whole = cls(0, 0)
        for name in ("totals", "reached", "now"):
            setattr(whole, name, np.concatenate([getattr(part, name) for part in parts]))
        whole.routeless = whole.routeless.union(*(part.routeless for part in parts))
        return whole

    def add_step(self, vectors: np.ndarray, events: np.ndarray) -> None:
        """After a step: the awareness that it led to, float32 [N, size], and its `EVENTS`, [N]."""
        before, self.reached = self.now, vectors.copy()
        _add(fitted(before, SIZE), fitted(self.reached, SIZE), events, self.totals)
        self.now = self.reached

    def see(self, vectors: np.ndarray) -> None:
        """After a reset: the awareness, float32 [N, size]."""
        self.now = vectors.copy()


@inner
def _add(before: np.ndarray, after: np.ndarray, events: np.ndarray, totals: np.ndarray) -> None:
    add_intrinsic_rewards(before, after, events, totals)
    for index in range(len(events)):
        totals[index, PROGRESS] += events[index].progress
