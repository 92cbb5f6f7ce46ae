"""A user's function, recurrent policy or Stable-Baselines3 model as an `Agent`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.aware import AwareAgent
from doom_hrl_envs.agents.policies.normalisation import normaliser_of
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.contract import HasActionMasks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.wrappers import vector
from doom_hrl_envs.wrappers.action_coding import VIEWS, ActionCoding
from doom_hrl_envs.wrappers.offers import find
from doom_hrl_envs.wrappers.sensing import SOURCES
from doom_hrl_envs.wrappers.stack import button_layout, observation_keys


class FunctionAgent:
    """Calls `policy(observation)`, or `policy(observation, state)` for `(action, state)`.

    The state is None at an episode's start. `awareness` and `view` name the wrappers it needs.
    """

    # Still set after the policy has raised, so that its episode can be named.
    busy_slot: int | None = None

    def __init__(
        self, policy: Callable[..., Any], awareness: str | None = None, view: str | None = None
    ) -> None:
        self._policy, self._awareness, self._view = policy, awareness, view
        self._is_recurrent = _needed_arguments(policy) == 2

    def __getstate__(self) -> dict[str, Any]:
        return {
            key: value for key, value in self.__dict__.items() if key not in ("_envs", "_masked")
        }

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if self._awareness and "awareness" not in observation_keys(envs):
            envs = vector.Awareness(envs, self._awareness)
        self._envs = vector.ActionView(envs, self._view) if self._view else envs
        self._states: list[Any] = [None] * envs.num_envs
        self._actions: list[Any] = [None] * envs.num_envs
        return self._envs

    def begin(self, slot: int, seed: int) -> None:
        self._states[slot] = None

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        for slot in np.flatnonzero(infos["outcome"] == "running").tolist():
            self.busy_slot = slot
            self._actions[slot] = np.asarray(self._decide(unbatch(observations, slot), slot))
        self.busy_slot = None
        actions = np.array(self._actions)
        return actions.T if self._view == "tuple" else actions

    def _decide(self, observation: Any, slot: int) -> Any:
        if not self._is_recurrent:
            return self._policy(observation)
        action, self._states[slot] = self._policy(observation, self._states[slot])
        return action


class Sb3Agent(FunctionAgent):
    """Samples the model's actions. Its spaces say which wrappers it was trained with."""

    def __init__(self, model: Any, awareness: str | None = None, view: str | None = None) -> None:
        # The policy alone, as the model holds its training envs.
        self._policy, self._awareness, self._view = model.policy, awareness, view
        self._normalise = normaliser_of(model)
        self._seen, self._done = model.observation_space, model.action_space
        self._takes_masks = "action_masks" in inspect.signature(model.policy.predict).parameters

    def attach(self, envs: VectorEnv) -> VectorEnv:
        layout = button_layout(envs, "an SB3 model")
        if not self._view and self._done != layout.space():
            self._view = _view_with(self._done, layout)
        has_keys = isinstance(self._seen, spaces.Dict)
        self._key = None
        if observation_keys(envs) and not has_keys:
            self._key = "screen" if len(self._seen.shape) == 3 else "awareness"
        if self._key == "awareness" or (has_keys and "awareness" in self._seen.spaces):
            self._awareness = self._awareness or "engine"
        envs = super().attach(envs)
        self._masked = find(envs, HasActionMasks) if self._takes_masks else None
        return envs

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        self._masks = self._masked.action_masks() if self._masked else None
        return super().act(observations, infos)

    def _decide(self, observation: Any, slot: int) -> Any:
        if self._key:
            observation = observation[self._key]
        elif isinstance(observation, dict):
            observation = {key: observation[key] for key in self._seen.spaces}
        if self._normalise:
            observation = self._normalise(observation)
        masks = {} if self._masks is None else {"action_masks": self._masks[slot]}
        policy: Any = self._policy
        action, self._states[slot] = policy.predict(observation, self._states[slot], **masks)
        return action


def adapted(thing: Any, awareness: str | None = None, view: str | None = None) -> Agent:
    if awareness:
        awareness = checks.one_of("awareness", awareness.lower(), SOURCES)
    if view:
        view = checks.one_of("view", view.lower(), VIEWS)
    if isinstance(thing, type):
        thing = thing()
    if hasattr(thing, "predict") and hasattr(thing, "policy"):
        return Sb3Agent(thing, awareness, view)
    if not isinstance(thing, Agent):
        if not callable(thing):
            raise UsageError(f"{thing!r} is no Agent, SB3 model or function of an observation")
        return FunctionAgent(thing, awareness, view)
    if view:
        raise InputError("view does not apply to an Agent, which adds its own wrappers")
    if awareness and not isinstance(thing, AwareAgent):
        raise InputError("awareness does not apply to this agent, which is no learned Doom policy")
    if awareness and isinstance(thing, AwareAgent):
        thing.sensing["source"] = awareness
    return thing


def _needed_arguments(policy: Callable[..., Any]) -> int:
    try:
        parameters = inspect.signature(getattr(policy, "forward", policy)).parameters.values()
    except ValueError:  # compiled code may have no signature
        return 1
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _view_with(space: spaces.Space, layout: Any) -> str:
    for view in VIEWS:
        try:
            if ActionCoding(layout, view).space() == space:
                return view
        except ValueError:  # not a view of this game
            continue
    raise InputError(f"the model's actions, {space}, are not those of this env in any ActionView")
