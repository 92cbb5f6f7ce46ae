"""A flat policy on the awareness vector, as an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from doom_hrl_envs.agents.policies.aware import AwareAgent, Forward
from doom_hrl_envs.agents.policies.heads import doom_heads

FORMAT, VERSION = "stardoom-doom-policy", 1


class PolicyAgent(AwareAgent):
    """Samples its actions. `heads` is one of `DOOM_HEADS`."""

    def __init__(
        self,
        forward: Forward,
        memory_size: int,
        sensing: Mapping[str, Any],
        is_batched: bool = False,
        heads: str = "groups",
    ) -> None:
        super().__init__(forward, memory_size, sensing, is_batched)
        self._heads = doom_heads(heads)
        self.logit_count = self._heads.width

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        running = np.flatnonzero(infos["outcome"] == "running")
        logits = self._logits(observations, running)
        for slot in running:
            logits[slot] += self._rngs[slot].gumbel(size=self.logit_count)
        return self._heads.buttons(self._heads.choose(logits))
