"""Reading the `Tally` of the awareness under a wrapper, whatever lies in between."""

from typing import Any

import numpy as np

from doom_hrl_envs.core.contract import HasEvents
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.wrappers.offers import find
from doom_hrl_envs.wrappers.stack import observation_keys


def read_awareness(env: Any, wrapper: str) -> "TallyReader":
    source = find(env, HasEvents)
    if "awareness" not in observation_keys(env) or source is None:
        raise UsageError(
            f"{wrapper} needs obs['awareness']; wrap the env in Awareness first, and put "
            f"PixelView or any flattening outside {wrapper}"
        )
    return TallyReader(source)


class TallyReader:
    """`tally` is as of the last `refresh` or `read`."""

    def __init__(self, source: HasEvents) -> None:
        self._source = source
        self._totals: Any = 0
        self.read()

    def refresh(self) -> None:
        self.tally = self._source.get_tally()

    def read(self) -> np.ndarray:
        """The rise in the totals since the last call."""
        self.refresh()
        before, self._totals = self._totals, self.tally.totals.copy()
        return self._totals - before
