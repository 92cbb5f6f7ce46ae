"""A record of the options that a manager chose."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

HISTORY = 10_000


class OptionTrace:
    """Counts every finished option since the last `clear`.

    `switches[a, b]` counts b following a within an episode. `history` holds the latest options as
    (env, option, length).
    """

    def __init__(self, names: Sequence[str], envs: int) -> None:
        self.names = list(names)
        self.uses, self.steps = np.zeros((2, len(names)), np.int64)
        self.switches = np.zeros((len(names), len(names)), np.int64)
        self.history: deque[tuple[int, int, int]] = deque(maxlen=HISTORY)
        self._previous = np.full(envs, -1)

    def clear(self) -> None:
        self.uses[:] = self.steps[:] = self.switches[:] = 0
        self._previous[:] = -1
        self.history.clear()

    def summary(self) -> dict[str, Any]:
        """Each used option's count and mean length, and how often the next one was another."""
        changes = int(self.switches.sum() - self.switches.trace())
        return {
            "options": {
                name: {"uses": uses, "mean_length": steps / uses}
                for name, uses, steps in zip(
                    self.names, self.uses.tolist(), self.steps.tolist(), strict=True
                )
                if uses
            },
            "switches": changes,
            "switch_rate": changes / max(int(self.switches.sum()), 1),
        }

    def add(self, slots: np.ndarray, options: np.ndarray, lengths: np.ndarray) -> None:
        np.add.at(self.uses, options, 1)
        np.add.at(self.steps, options, lengths)
        previous = self._previous[slots]
        np.add.at(self.switches, (previous[previous >= 0], options[previous >= 0]), 1)
        self._previous[slots] = options
        self.history.extend(zip(slots.tolist(), options.tolist(), lengths.tolist(), strict=True))

    def end_episodes(self, mask: np.ndarray) -> None:
        self._previous[mask] = -1
