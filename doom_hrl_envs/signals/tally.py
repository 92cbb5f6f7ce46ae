"""Running totals of what happens in a batch of games, kept by the source of their awareness.

Our wrappers pay the rise in a total. So their rewards stay right when a wrapper in between repeats
actions, or changes the observation.
"""

from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.compiled import inner
from doom_hrl_envs.signals.layout import SIZE, fitted
from doom_hrl_envs.signals.rewards import WORKERS, add_intrinsic_rewards

# The columns of `totals`.
INTRINSIC, PROGRESS = slice(0, len(WORKERS)), len(WORKERS)


class Tally:
    """`totals` run on over episodes. `routeless` names the maps found to have no known route.

    `reached` holds the awareness that each game's last step led to, and `now` that after any reset.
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
        before, self.reached = self.now, vectors.copy()
        _add(fitted(before, SIZE), fitted(self.reached, SIZE), events, self.totals)
        self.now = self.reached

    def see(self, vectors: np.ndarray) -> None:
        self.now = vectors.copy()


@inner
def _add(before: np.ndarray, after: np.ndarray, events: np.ndarray, totals: np.ndarray) -> None:
    add_intrinsic_rewards(before, after, events, totals)
    for index in range(len(events)):
        totals[index, PROGRESS] += events[index].progress
