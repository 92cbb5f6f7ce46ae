"""The base of learned agents: a network with a memory, on the awareness vector alone."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.heads import checked_logits
from doom_hrl_envs.agents.policies.prediction import PlaysAlone
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.offers import HasAwareness, find
from doom_hrl_envs.wrappers.stack import button_layout, observation_keys
from doom_hrl_envs.wrappers.vector import Awareness

WEIGHTS = Path(__file__).parents[1] / "weights"
MAX_POLICY_BYTES = 256 * 2**20
# (awareness, memory) -> (logits, next memory), each with a batch axis
Forward = Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
# What a policy file may say of its awareness. Any other argument could name a file to load.
_STORED_SENSING = ("source", "depth", "exit_labels")


class AwareAgent(PlaysAlone, ABC):
    """`sensing` holds the arguments of the `Awareness` that `attach` adds.

    A batch changes a network's output in the last bits, so an episode depends on its seed alone
    only without `is_batched`.
    """

    logit_count: int

    def __init__(
        self,
        forward: Forward,
        memory_size: int,
        sensing: Mapping[str, Any],
        is_batched: bool = False,
    ) -> None:
        self._forward, self._memory_size, self._is_batched = forward, memory_size, is_batched
        self.sensing: dict[str, Any] = {"source": "engine"} | dict(sensing)
        self.awareness_version: int = self.sensing.pop("version", 1)

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if button_layout(envs, "this agent") != DOOM_ACTIONS:
            raise InputError("this agent plays only the Doom envs and the sketch")
        self._memory = np.zeros((envs.num_envs, self._memory_size), np.float32)
        self._rngs = [np.random.default_rng(0) for _ in self._memory]
        if "awareness" not in observation_keys(envs):
            return Awareness(envs, version=self.awareness_version, **self.sensing)
        if (given := find(envs, HasAwareness)) is None:  # a user's own env
            return envs
        if given.awareness_version != self.awareness_version:
            raise InputError(
                f"this agent was trained on version {self.awareness_version} of the awareness "
                f"vector, and the env gives version {given.awareness_version}"
            )
        if self.sensing["source"] != "engine" == given.awareness_source:
            raise InputError(
                "this agent plays from pixels, and the env gives it the true awareness instead; "
                "use a ViZDoom env without Awareness, or an -oracle agent"
            )
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._memory[slot], self._rngs[slot] = 0, np.random.default_rng([seed, 1])

    @abstractmethod
    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray: ...

    def _logits(self, observations: Any, running: np.ndarray) -> np.ndarray:
        """Advance the running slots' memories by a step. The other slots' logits are zero."""
        logits = np.zeros((len(self._memory), self.logit_count))
        for slots in running[None] if self._is_batched else running[:, None]:
            awareness = observations["awareness"][slots]
            logits[slots], self._memory[slots] = self._forward(awareness, self._memory[slots])
        return checked_logits(logits)


def policy_metadata(kind: str, version: int, sensing: Mapping[str, Any]) -> dict[str, object]:
    stored = {name: sensing[name] for name in _STORED_SENSING if name in sensing}
    header = {"format": kind, "version": version, "awareness_version": sensing.get("version", 1)}
    return header | {"sensing": json.dumps(stored)}


class OnnxPolicy:
    """A `Forward` from an exported policy."""

    def __init__(self, model: OnnxModel, kind: str, version: int) -> None:
        model.check_format(kind, version)
        self._model, self.memory_size = model, model.inputs["memory"][1]
        self._inputs = model.inputs["awareness"][1]
        stored = json.loads(model.metadata.get("sensing", "{}"))
        self.sensing = {name: stored[name] for name in _STORED_SENSING if name in stored}
        trained_on = model.metadata.get("awareness_version")
        self.sensing["version"] = layout.check_version(trained_on, model.path)

    def __call__(self, awareness: np.ndarray, memory: np.ndarray) -> list[np.ndarray]:
        return self._model.run(
            {"awareness": layout.fitted(awareness, self._inputs), "memory": memory}
        )
