"""Any agent on the MOBA's other side."""

import importlib
import os
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.agents.protocol import Agent, wrappers_of
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.controls import BUTTONS, MOBA_ACTIONS
from doom_hrl_envs.moba.layout import observation_span
from doom_hrl_envs.moba.opponents import BOTS, SHIPPED_POLICIES, Opponent
from doom_hrl_envs.moba.simulator import observation_space
from doom_hrl_envs.wrappers.vector import ActionView


def load_any_opponent(choice: Any) -> Any:
    """What the MOBA's `opponent` takes, for anything that `load_agent` takes."""
    if isinstance(choice, str | os.PathLike):
        text = os.fspath(choice).strip().lower()
        if text in BOTS + SHIPPED_POLICIES or text.endswith(".onnx"):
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
        self._take_seats(1)

    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        if len(observations) != self._seats.num_envs:
            self._take_seats(len(observations))
        self._seats.observations = observations
        for slot in np.flatnonzero(ticks == 0).tolist():
            self._agent.begin(slot, int(streams[slot] % 2**32))
        # A finished match stays at its tick.
        is_running, self._ticks = (ticks == 0) | (ticks != self._ticks), ticks
        outcomes = np.where(is_running, "running", "over").astype(object)
        actions = self._agent.act(observations.copy(), {"outcome": outcomes})
        buttons = self._envs.actions(actions) if self._envs is not self._seats else actions
        return MOBA_ACTIONS.check(buttons, (len(observations),))

    def _take_seats(self, count: int) -> None:
        self._seats, self._ticks = _Seats(count), np.full(count, -1)
        self._envs: Any = None if wrappers_of(self._agent) else self._agent.attach(self._seats)
        inner = self._envs.env if isinstance(self._envs, ActionView) else self._envs
        if inner is not self._seats:
            raise InputError(
                f"{self._name} cannot be an opponent, as it needs wrappers other than ActionView"
            )


class _Seats(VectorEnv):
    """The opponent's side as an agent attaches to it: its spaces and masks."""

    action_layout = MOBA_ACTIONS
    observations: np.ndarray

    def __init__(self, count: int) -> None:
        self.num_envs, self.metadata = count, {"autoreset_mode": AutoresetMode.DISABLED}
        self.single_observation_space = observation_space()
        self.single_action_space = MOBA_ACTIONS.space()
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

    def action_masks(self) -> np.ndarray:
        masks = np.ones((self.num_envs, 2 * BUTTONS), bool)
        masks[:, 1::2] = self.observations[:, observation_span("buttons")]
        return masks
