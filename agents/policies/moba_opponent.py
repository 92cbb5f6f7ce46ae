"""Any agent on the MOBA's other side."""

import importlib
import os
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.agents.protocol import Agent, env_of, wrappers_of
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.opponents import BUILT_IN, Opponent
from doom_hrl_envs.moba.versions import BY_ID, Version, version_of
from doom_hrl_envs.wrappers.vector import ActionView


def load_any_opponent(choice: Any) -> Any:
    """What the MOBA's `opponent` takes, for anything that `load_agent` takes."""
    if isinstance(choice, str | os.PathLike):
        text = os.fspath(choice).strip().lower()
        if text in BUILT_IN or text.endswith(".onnx"):
            return choice
    if isinstance(choice, Opponent):
        return choice
    # By name, as the algorithms are: loading may need the trainer, which takes opponents from here.
    loading = importlib.import_module("doom_hrl_envs.agents.loading")
    try:
        return as_opponent(loading.load_agent(choice), loading.name_of(choice))
    except InputError as error:
        raise InputError(f"the opponent: {error}") from None


def as_opponent(agent: Agent, name: str) -> Opponent:
    return agent.player if isinstance(agent, MobaAgent) else _AgentOpponent(agent, name)


class _AgentOpponent(Opponent):
    """The game asks its opponent within a step, so no wrapper but an `ActionView` can run."""

    _ticks: np.ndarray

    def __init__(self, agent: Agent, name: str) -> None:
        self._agent, self._name = agent, name
        self.version = BY_ID.get(env_of(agent) or "", self.version)
        self._take_seats(1, self.version)

    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        if observations.shape != self._seats.observation_space.shape:
            self._take_seats(len(observations), version_of(observations))
        self._seats.observations = observations
        for slot in np.flatnonzero(ticks == 0).tolist():
            self._agent.begin(slot, int(streams[slot] % 2**32))
        # A finished match stays at its tick.
        is_running, self._ticks = (ticks == 0) | (ticks != self._ticks), ticks
        outcomes = np.where(is_running, "running", "over").astype(object)
        actions = self._agent.act(observations.copy(), {"outcome": outcomes})
        buttons = self._envs.actions(actions) if self._envs is not self._seats else actions
        return self._seats.action_layout.check(buttons, (len(observations),))

    def _take_seats(self, count: int, version: Version) -> None:
        self._seats, self._ticks = _Seats(count, version), np.full(count, -1)
        self._envs: Any = None if wrappers_of(self._agent) else self._agent.attach(self._seats)
        inner = self._envs.env if isinstance(self._envs, ActionView) else self._envs
        if inner is not self._seats:
            raise InputError(
                f"{self._name} cannot be an opponent, as it needs wrappers other than ActionView"
            )


class _Seats(VectorEnv):
    """The opponent's side as an agent attaches to it: its spaces and masks."""

    observations: np.ndarray

    def __init__(self, count: int, version: Version) -> None:
        self._version, self.action_layout = version, version.actions
        self.num_envs, self.metadata = count, {"autoreset_mode": AutoresetMode.DISABLED}
        self.single_observation_space = version.observation_space()
        self.single_action_space = version.actions.space()
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

    def action_masks(self) -> np.ndarray:
        masks = np.ones((self.num_envs, 2 * self._version.buttons), bool)
        masks[:, 1::2] = self._version.available(self.observations)
        return masks
