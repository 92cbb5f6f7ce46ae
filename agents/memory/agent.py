"""A policy on the spatial memory as an agent. Needs no torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.memory.options import (
    CHOICE,
    LENGTH,
    METHODS,
    WORKERS,
    RunningOptions,
    head_sizes,
    manager_inputs,
    scripted_choices,
)
from doom_hrl_envs.agents.policies.aware import AwareAgent, Forward, OnnxPolicy
from doom_hrl_envs.agents.policies.heads import checked_logits, doom_heads
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.wrappers.vector import SpatialMemory

FORMAT, VERSION = "stardoom-memory-policy", 1
# The manager's inputs, and the workers' recurrent state -> its logits
Manager = Callable[[np.ndarray, np.ndarray], np.ndarray]


class FlatMemoryAgent(AwareAgent):
    """`method` is a key of METHODS."""

    logit_count = doom_heads().width

    def __init__(
        self,
        method: str,
        forward: Forward,
        manage: Manager,
        memory_size: int,
        sensing: Mapping[str, Any],
        is_batched: bool = False,
    ) -> None:
        super().__init__(forward, memory_size, sensing, is_batched)
        self._method, self._manage = METHODS[method], manage

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._envs = SpatialMemory(super().attach(envs))
        self._options = RunningOptions(self._method, self._envs)
        return self._envs

    def begin(self, slot: int, seed: int) -> None:
        super().begin(slot, seed)
        self._options.restart(slot)

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        is_running, options, heads = infos["outcome"] == "running", self._options, doom_heads()
        slots = np.flatnonzero(options.due(observations) & is_running)
        inputs = options.begin_step(observations, slots, self._decide(observations, slots))
        logits = self._logits({"awareness": inputs}, running := np.flatnonzero(is_running))
        for slot in running:
            logits[slot] += self._rngs[slot].gumbel(size=self.logit_count)
        return options.pressed(heads.buttons(heads.choose(logits)))

    def picture(self, slot: int) -> np.ndarray:
        return self._envs.picture(slot)

    def _decide(self, observations: Any, slots: np.ndarray) -> np.ndarray:
        return np.zeros((len(slots), 3), np.int64)


class MemoryHierarchy(FlatMemoryAgent):
    """`manager` is one of `managers`: the network; any open choice; the network's targets with
    every worker on; or the script."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        learned = ("learned", *("all",) * self._method.has_targets) * self._method.is_learned
        self.managers = (*learned, *("scripted",) * self._method.has_targets, "random")
        self.manager = self.managers[0]

    def current_options(self) -> list[str]:
        return self._options.labels()

    def _decide(self, observations: Any, slots: np.ndarray) -> np.ndarray:
        decisions = super()._decide(observations, slots)
        if not len(slots):
            return decisions
        vectors, memory = observations["awareness"][slots], observations["memory"][slots]
        if self.manager == "scripted":
            decisions[:, CHOICE] = scripted_choices(vectors, memory)
            decisions[:, LENGTH] = len(self._method.lengths) // 2
            return decisions
        masks, inputs = self._options.masks(memory), manager_inputs(vectors, memory)
        scores = np.array([self._rngs[slot].gumbel(size=masks.shape[1]) for slot in slots])
        if self.manager != "random":
            rows = np.arange(len(slots))
            for own in rows[None] if self._is_batched else rows[:, None]:
                scores[own] += checked_logits(self._manage(inputs[own], self._memory[slots[own]]))
        borders = np.cumsum(head_sizes(self._method))[:-1]
        for head, own in enumerate(np.split(np.where(masks, scores, -np.inf), borders, 1)):
            decisions[:, head] = own.argmax(1)
        decisions[:, WORKERS] *= self.manager != "all"
        return decisions


def memory_agent(method: str, *arguments: Any) -> FlatMemoryAgent:
    """`arguments` are the rest of `FlatMemoryAgent`'s."""
    return (MemoryHierarchy if METHODS[method].choices else FlatMemoryAgent)(method, *arguments)


class _OnnxNetworks(OnnxPolicy):
    """One graph holds the workers and any manager. A call leaves the other's inputs blank."""

    def __call__(self, awareness: np.ndarray, memory: np.ndarray) -> list[np.ndarray]:
        return self._run(["logits", "next_memory"], awareness=awareness, memory=memory)

    def manage(self, inputs: np.ndarray, memory: np.ndarray) -> np.ndarray:
        return self._run(["manager_logits"], manager_inputs=inputs, manager_memory=memory)[0]

    def _run(self, outputs: Sequence[str], **given: np.ndarray) -> list[np.ndarray]:
        blank = {name: np.zeros((1, shape[1]), "f4") for name, shape in self._model.inputs.items()}
        return self._model.run(blank | given, list(outputs))


def onnx_memory_agent(model: OnnxModel) -> FlatMemoryAgent:
    networks = _OnnxNetworks(model, FORMAT, VERSION)
    method = checks.one_of(f"the method of {model.path}", model.metadata.get("method", ""), METHODS)
    return memory_agent(method, networks, networks.manage, networks.memory_size, networks.sensing)
