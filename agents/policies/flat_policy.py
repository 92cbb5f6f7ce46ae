"""A flat policy on the awareness vector, as an agent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.agents.policies.aware import AwareAgent, Forward
from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.policies.prediction import Predicts, part_of
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.signals import layout

FORMAT, VERSION = "stardoom-doom-policy", 1


class PolicyAgent(AwareAgent, Predicts):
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

    @property
    def _state_size(self) -> int:
        return self._memory_size

    def _batch_of(self, observation: Any) -> tuple[Sequence[np.ndarray], bool]:
        vectors, is_single = part_of(observation, "awareness", 1)
        version = self.awareness_version
        if vectors.shape[1] not in (layout.size(False, version), layout.size(True, version)):
            raise InputError(
                f"this agent reads version {version} of the awareness vector; got one of "
                f"{vectors.shape[1]} entries"
            )
        return [vectors.astype(np.float32)], is_single

    def _logits_by_head(
        self, inputs: Sequence[np.ndarray], memory: np.ndarray
    ) -> tuple[Sequence[np.ndarray], np.ndarray]:
        logits, memory = self._forward(inputs[0], memory)
        return self._heads.split(logits), memory

    def _buttons_of(self, choices: np.ndarray) -> np.ndarray:
        return self._heads.buttons(choices)
