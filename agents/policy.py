"""A flat policy, with one head per group of buttons, as an agent."""

from typing import Any

import numpy as np

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.agents.aware import AwareAgent
from doom_hrl_envs.agents.heads import Heads

FORMAT, VERSION = "stardoom-doom-policy", 1
_HEADS = Heads(DOOM_ACTIONS)


class PolicyAgent(AwareAgent):
    """Samples its actions."""

    logit_count = _HEADS.width

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        running = np.flatnonzero(infos["outcome"] == "running")
        logits = self._logits(observations, running)
        for slot in running:
            logits[slot] += self._rngs[slot].gumbel(size=self.logit_count)
        return _HEADS.buttons(_HEADS.choose(logits))
