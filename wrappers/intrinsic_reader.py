"""Either game's intrinsic rewards, and their weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.contract import HasEvents
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.signals.rewards import DEFAULT_WEIGHTS, WORKERS
from doom_hrl_envs.signals.tally import INTRINSIC
from doom_hrl_envs.wrappers.offers import HasSubtasks, find, require
from doom_hrl_envs.wrappers.tallies import read_awareness

Weights = Mapping[str, float] | str | None


class IntrinsicReader:
    """It reads running totals, so it misses no step that a wrapper in between repeats."""

    def __init__(self, env: Any, needs_awareness: bool = True) -> None:
        self._game = find(env, HasSubtasks)
        if self._game:
            # Imported late, as the Doom envs start faster without the MOBA.
            from doom_hrl_envs.moba import subtasks

            self._defaults: Mapping[str, float] = subtasks.DEFAULT_WEIGHTS
        else:
            if needs_awareness:
                read_awareness(env, "IntrinsicReward")
            self._events = require(env, HasEvents, "IntrinsicReward")
            self._defaults = {name: DEFAULT_WEIGHTS[name] for name in WORKERS}
        self.names = tuple(self._defaults)
        self._totals: Any = 0
        self.read()

    def read(self) -> np.ndarray:
        """What was earned since the last call, [envs, names]."""
        game, before = self._game, self._totals
        now = game.intrinsic_totals() if game else self._events.get_tally().totals[:, INTRINSIC]
        self._totals = now.copy()
        return now - before

    def columns(self, rewards: np.ndarray) -> dict[str, Any]:
        return {"intrinsic": dict(zip(self.names, rewards.T, strict=True))}

    def in_order(self, weights: Weights) -> np.ndarray:
        """None adds nothing, "default" takes the game's, and a name left out has weight 0."""
        if not isinstance(weights, Mapping):
            if not (weights is None or weights == "default"):
                raise InputError(
                    f"weights must be None, 'default' or a dict by worker; got {weights!r}"
                )
            weights = self._defaults if weights else {}
        for name, weight in weights.items():
            checks.one_of("a key of weights", name, self.names)
            checks.number(f"weights[{name!r}]", weight, -1e6, 1e6)
        return np.array([weights.get(name, 0.0) for name in self.names], float)
