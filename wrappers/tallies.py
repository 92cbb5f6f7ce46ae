"""Reading the `Tally` of the awareness under a wrapper, whatever lies in between."""

from typing import Any

import numpy as np

from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.wrappers.stack import layers, observation_keys, sub_envs_have


def has_tally(env: Any) -> bool:
    is_held = any(hasattr(layer, "get_tally") for layer in layers(env))
    return is_held or sub_envs_have(env, "get_tally")


def read_awareness(env: Any, wrapper: str) -> "TallyReader":
    if "awareness" not in observation_keys(env) or not has_tally(env):
        raise TypeError(
            f"{wrapper} needs obs['awareness']; wrap the env in Awareness first, and put "
            f"PixelView or any flattening outside {wrapper}"
        )
    return TallyReader(env)


class TallyReader:
    """`tally` is as of the last `refresh` or `read`."""

    def __init__(self, env: Any) -> None:
        self._holder = next((layer for layer in layers(env) if hasattr(layer, "get_tally")), None)
        self._base = env.unwrapped
        self.tally: Tally = self._holder.get_tally() if self._holder else Tally(0, 0)
        self._totals: Any = 0
        self.read()

    def refresh(self) -> None:
        """The envs of a stock vector env each have a tally, perhaps in another process."""
        if self._holder is None:
            self.tally = Tally.joined(self._base.call("get_tally"))

    def read(self) -> np.ndarray:
        """The rise in the totals since the last call."""
        self.refresh()
        before, self._totals = self._totals, self.tally.totals.copy()
        return self._totals - before
