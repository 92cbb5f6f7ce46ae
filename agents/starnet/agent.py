"""StarNet as an agent, and its workers on their own. Needs no torch."""

import dataclasses
import functools
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.aware import MAX_POLICY_BYTES, WEIGHTS, AwareAgent, OnnxPolicy
from doom_hrl_envs.agents.policies.heads import checked_logits
from doom_hrl_envs.agents.policies.prediction import softmax
from doom_hrl_envs.agents.scripted.workers import scripted_workers, vectors_in
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.signals.memory import layout as memory_layout
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.option_runner import IDLE
from doom_hrl_envs.wrappers.stack import observation_keys
from doom_hrl_envs.wrappers.vector import CombinedOptions, SpatialMemory, WallDashGuard
from doom_hrl_envs.wrappers.workers import Worker

# A file of version 2 reads the spatial memory, and one of version 1 does not.
FORMAT, VERSION = "stardoom-starnet-policy", 2
MANAGERS = ("learned", "random", "all")
OPTIONS, MOTIONS = 2 ** len(WORKERS), 18
# The motion worker has logits for each thing that it can hear: idle, skip and collect.
GOALS = 3
_SIZES = {"motion": GOALS * MOTIONS, "attack": 2, "tool": 2, "resource": 2, "manager": OPTIONS}
_BORDERS = itertools.pairwise(np.cumsum([0, *_SIZES.values()]).tolist())
LOGITS = {name: slice(*borders) for name, borders in zip(_SIZES, _BORDERS, strict=True)}
_MAP_CELLS = memory_layout.MAP_SIDE**2
_VISITED = memory_layout.MAP_CHANNELS.index("visited") * _MAP_CELLS
_SURROUNDINGS = np.r_[_VISITED : _VISITED + _MAP_CELLS, memory_layout.SLICES["candidates"]]
SURROUNDINGS = len(_SURROUNDINGS)


def network_inputs(observations: Any, remembers: bool) -> np.ndarray:
    """The awareness vectors; with the memory, after the ground visited and the candidates."""
    vectors = vectors_in(observations)
    if not remembers:
        return vectors
    if "memory" not in observations:
        raise UsageError("these workers need obs['memory']; wrap the env in SpatialMemory first")
    return np.hstack([observations["memory"].take(_SURROUNDINGS, 1), vectors])


def probabilities(
    logits: np.ndarray, worker: str, resource: np.ndarray | None = None
) -> np.ndarray:
    """A worker's, from all of a network's logits."""
    own = checked_logits(logits[:, LOGITS[worker]])
    if resource is not None:
        own = own.reshape(-1, GOALS, MOTIONS)[np.arange(len(own)), resource - IDLE]
    return softmax(own)


class Hierarchy:
    """The guard and the workers around `envs`. They act on `logits`, set before each step."""

    def __init__(self, envs: VectorEnv, remembers: bool = False, guard_chance: float = 1.0) -> None:
        if remembers and "memory" not in observation_keys(envs):
            envs = SpatialMemory(envs)
        self.logits = np.zeros((0, 0))
        policies = {name: functools.partial(self._policy, name) for name in WORKERS}
        self.envs = CombinedOptions(WallDashGuard(envs, guard_chance), scripted_workers(policies))

    def _policy(self, worker: str, _: Any, **heard: np.ndarray) -> np.ndarray:
        return probabilities(self.logits, worker, **heard)


class StarNetAgent(AwareAgent):
    """`manager` is one of MANAGERS: the network, a random available option, or the widest one."""

    logit_count = LOGITS["manager"].stop
    manager, managers = "learned", MANAGERS

    def __init__(self, *arguments: Any, remembers: bool = False, guard_chance: float = 1.0) -> None:
        super().__init__(*arguments)
        self._remembers, self._guard_chance = remembers, guard_chance

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._hierarchy = Hierarchy(super().attach(envs), self._remembers, self._guard_chance)
        return self._hierarchy.envs

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        envs = self._hierarchy.envs
        running = np.flatnonzero(infos["outcome"] == "running")
        inputs = {"awareness": network_inputs(observations, self._remembers)}
        self._hierarchy.logits = logits = self._logits(inputs, running)
        scores = logits[:, LOGITS["manager"]] * (self.manager == "learned")
        if self.manager == "all":
            scores += np.arange(OPTIONS)
        else:
            for slot in np.flatnonzero(envs.deciding):
                scores[slot] += self._rngs[slot].gumbel(size=OPTIONS)
        self._options = np.where(envs.action_masks(), scores, -np.inf).argmax(1)
        return self._options

    def action_probabilities(self, observation: Any, *_: Any) -> list[np.ndarray]:
        """The learned manager's chance of each option, in the env from `make_env`."""
        self._checked_env(observation).choose()
        logits = self._hierarchy.logits[0, LOGITS["manager"]]
        return [softmax(np.where(self._hierarchy.envs.action_masks()[0], logits, -np.inf))]

    def current_options(self) -> list[str]:
        names = self._hierarchy.envs.trace.names
        return [names[option] for option in self._options.tolist()]


class OnnxStarNet(OnnxPolicy):
    def __init__(self, model: OnnxModel) -> None:
        super().__init__(model, FORMAT, VERSION)
        self.remembers = model.metadata["version"] == "2"
        self.guard_chance = float(model.metadata.get("guard_chance", 1))


def trained_workers(policy: str | os.PathLike[str] | None = None) -> list[Worker]:
    """StarNet's four workers, with learned policies.

    Args:
        policy: A StarNet from `stardoom export`, or "starnet", whose workers need `SpatialMemory`
            inside `CombinedOptions`. By default "starnet-v1", whose workers need only `Awareness`.

    Returns:
        The workers for `CombinedOptions`, in the order of their bits.

    Example:
        >>> [worker.name for worker in trained_workers()]
        ['motion', 'attack', 'tool', 'resource']
    """
    policy = "starnet-v1" if policy is None else policy
    is_shipped = policy in ("starnet", "starnet-v1")
    path = WEIGHTS / f"{policy}.onnx" if is_shipped else Path(policy).expanduser()
    network = OnnxStarNet(OnnxModel.read(path, "policy", MAX_POLICY_BYTES))
    policies = {name: functools.partial(_react, network, name) for name in WORKERS[1:]}
    motion, *others = scripted_workers(policies | {"motion": functools.partial(_move, network)})
    return [dataclasses.replace(motion, memory_size=network.memory_size), *others]


def _move(
    network: OnnxStarNet, observations: Any, memory: np.ndarray, resource: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    logits, memory = network(network_inputs(observations, network.remembers), memory)
    return probabilities(logits, "motion", resource), memory


def _react(network: OnnxStarNet, worker: str, observations: Any) -> np.ndarray:
    inputs = network_inputs(observations, network.remembers)
    logits, _ = network(inputs, np.zeros((len(inputs), network.memory_size), np.float32))
    return probabilities(logits, worker)
