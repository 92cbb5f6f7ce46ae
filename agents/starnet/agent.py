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
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.option_runner import IDLE
from doom_hrl_envs.wrappers.vector import CombinedOptions, WallDashGuard
from doom_hrl_envs.wrappers.workers import Worker

FORMAT, VERSION = "stardoom-starnet-policy", 1
MANAGERS = ("learned", "random", "all")
OPTIONS, MOTIONS = 2 ** len(WORKERS), 18
# The motion worker has logits for each thing that it can hear: idle, skip and collect.
GOALS = 3
_SIZES = {"motion": GOALS * MOTIONS, "attack": 2, "tool": 2, "resource": 2, "manager": OPTIONS}
_BORDERS = itertools.pairwise(np.cumsum([0, *_SIZES.values()]).tolist())
LOGITS = {name: slice(*borders) for name, borders in zip(_SIZES, _BORDERS, strict=True)}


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

    def __init__(self, envs: VectorEnv) -> None:
        self.logits = np.zeros((0, 0))
        policies = {name: functools.partial(self._policy, name) for name in WORKERS}
        self.envs = CombinedOptions(WallDashGuard(envs), scripted_workers(policies))

    def _policy(self, worker: str, _: Any, **heard: np.ndarray) -> np.ndarray:
        return probabilities(self.logits, worker, **heard)


class StarNetAgent(AwareAgent):
    """`manager` is one of MANAGERS: the network, a random available option, or the widest one."""

    logit_count = LOGITS["manager"].stop
    manager, managers = "learned", MANAGERS

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._hierarchy = Hierarchy(super().attach(envs))
        return self._hierarchy.envs

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        envs = self._hierarchy.envs
        running = np.flatnonzero(infos["outcome"] == "running")
        self._hierarchy.logits = logits = self._logits(observations, running)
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


def trained_workers(policy: str | os.PathLike[str] | None = None) -> list[Worker]:
    """StarNet's four workers, with learned policies.

    Args:
        policy: A StarNet from `stardoom export`; by default the shipped one.

    Returns:
        The workers for `CombinedOptions`, in the order of their bits.

    Example:
        >>> [worker.name for worker in trained_workers()]
        ['motion', 'attack', 'tool', 'resource']
    """
    path = WEIGHTS / "starnet.onnx" if policy is None else Path(policy).expanduser()
    network = OnnxPolicy(OnnxModel.read(path, "policy", MAX_POLICY_BYTES), FORMAT, VERSION)
    policies = {name: functools.partial(_react, network, name) for name in WORKERS[1:]}
    motion, *others = scripted_workers(policies | {"motion": functools.partial(_move, network)})
    return [dataclasses.replace(motion, memory_size=network.memory_size), *others]


def _move(
    network: OnnxPolicy, observations: Any, memory: np.ndarray, resource: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    logits, memory = network(vectors_in(observations), memory)
    return probabilities(logits, "motion", resource), memory


def _react(network: OnnxPolicy, worker: str, observations: Any) -> np.ndarray:
    vectors = vectors_in(observations)
    logits, _ = network(vectors, np.zeros((len(vectors), network.memory_size), np.float32))
    return probabilities(logits, worker)
