"""Level replay in training: maps on which the agent fails come up more often."""

from typing import Any, cast

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.signals.level_replay import LevelSampler

_EPISODES_BETWEEN_UPDATES = 64


class LevelReplay(VectorWrapper):
    """`share` of the episodes go by the sampler, and the rest by `usual`, the weights without it.

    A map's score is the share of its subgoals that an episode missed.
    `envs` reset in the same step.
    """

    def __init__(self, envs: VectorEnv, share: float, usual: np.ndarray) -> None:
        super().__init__(envs)
        self._base = cast(Any, envs.unwrapped)
        self._share, self._usual = share, usual / usual.sum()
        self._sampler, self._unused = LevelSampler(len(usual), temperature=2.0), 0
        self._base.set_map_weights(self._usual)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        *results, info = self.env.step(actions)
        if self._share and "final_info" in info:
            last, ended = info["final_info"], info["_final_info"]
            done = (
                last["subgoals"] / last["subgoals_total"]
                if "subgoals" in last
                else last["is_success"]
            )
            self._sampler.update(self._base.poses()[0]["map"][ended], 1.0 - done[ended])
            self._unused += ended.sum()
        if self._unused >= _EPISODES_BETWEEN_UPDATES:
            favoured, self._unused = self._usual * self._sampler.weights(), 0
            mixed = (1 - self._share) * self._usual + self._share * favoured / favoured.sum()
            self._base.set_map_weights(mixed)
        return (*results, info)  # type: ignore[return-value]
