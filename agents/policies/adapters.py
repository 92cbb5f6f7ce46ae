"""A user's function, recurrent policy or Stable-Baselines3 model as an `Agent`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.aware import AwareAgent
from doom_hrl_envs.agents.policies.model_inputs import ModelInputs, awareness_version_of, moba_id_of
from doom_hrl_envs.agents.policies.normalisation import normaliser_of
from doom_hrl_envs.agents.policies.sb3_sampling import is_stock, sample_heads
from doom_hrl_envs.agents.protocol import Agent, wrappers_of
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.contract import HasActionMasks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.wrappers import vector
from doom_hrl_envs.wrappers.action_coding import VIEWS, ActionCoding
from doom_hrl_envs.wrappers.offers import find, layers
from doom_hrl_envs.wrappers.sensing import SOURCES
from doom_hrl_envs.wrappers.stack import button_layout, observation_keys

Wrappers = Callable[..., Any]
_HOW_TO_WRAP = (
    "if it trained in wrappers, name the function that adds them: --wrappers module:function, or "
    "model.wrappers = function before it is saved"
)


class FunctionAgent:
    """Calls `policy(observation)`, or `policy(observation, state)` for `(action, state)`.

    The state is None at an episode's start; one that is a dict may name its current "option".
    `awareness`, `view` and `wrappers` say what the policy needs around the env.
    """

    # Still set after the policy has raised, so that its episode can be named.
    busy_slot: int | None = None

    def __init__(
        self,
        policy: Any,
        awareness: str | None = None,
        view: str | None = None,
        wrappers: Wrappers | None = None,
    ) -> None:
        self._awareness, self._view, self.wrappers = awareness, view, wrappers
        self._awareness_version = 1
        self.env_id: str | None = getattr(policy, "env_id", None)
        self._adopt(policy)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_masked"}

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if self._awareness and "awareness" not in observation_keys(envs):
            envs = vector.Awareness(envs, self._awareness, version=self._awareness_version)
        envs = vector.ActionView(envs, self._view) if self._view else envs
        self._states: list[Any] = [None] * envs.num_envs
        self._actions: list[Any] = [None] * envs.num_envs
        self._option_names = _option_names(envs)
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._states[slot] = None

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        for slot in np.flatnonzero(infos["outcome"] == "running").tolist():
            self.busy_slot = slot
            self._actions[slot] = np.asarray(self._decide(unbatch(observations, slot), slot))
        self.busy_slot = None
        actions = np.array(self._actions)
        return actions.T if self._view == "tuple" else actions

    def current_options(self) -> list[str]:
        """From the policy's state, or else from the wrapper whose options it chooses among."""
        labels = [s.get("option", "") if isinstance(s, Mapping) else "" for s in self._states]
        if self._option_names and labels == [""]:
            return [self._option_names[int(self._actions[0])]]
        return labels

    def _adopt(self, policy: Any) -> None:
        self._policy, self._is_recurrent = policy, _needed_arguments(policy) == 2

    def _decide(self, observation: Any, slot: int) -> Any:
        if not self._is_recurrent:
            return self._policy(observation)
        action, self._states[slot] = self._policy(observation, self._states[slot])
        return action


class Sb3Agent(FunctionAgent):
    """Samples the model's actions, for all slots in one call.

    Without `wrappers`, its spaces say which it was trained with.
    """

    def _adopt(self, model: Any) -> None:
        # The policy alone, as the model holds its training envs.
        self._policy, self._normalise = model.policy, normaliser_of(model)
        self._seen, self._done = model.observation_space, model.action_space
        self._takes_masks = "action_masks" in inspect.signature(model.policy.predict).parameters
        self._stacks_told: set[int] = set()
        self.env_id = self.env_id or moba_id_of(self._seen)

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if not self.wrappers:
            self._infer_wrappers(envs)
        envs = super().attach(envs)
        if envs.single_action_space != self._done:
            raise InputError(
                f"the model's actions are {self._done}, and this env takes "
                f"{envs.single_action_space}; {_HOW_TO_WRAP}"
            )
        try:
            self._inputs = ModelInputs(self._seen, envs, self._normalise)
        except InputError as error:
            raise InputError(f"{error}; check the env, and {_HOW_TO_WRAP}") from None
        self._inputs.announce(self._stacks_told)
        self._masked = find(envs, HasActionMasks) if self._takes_masks else None
        self._memory: Any = None
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._inputs.begin(slot)
        for part in self._memory or ():
            part[:, slot] = 0

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        seen, count = self._inputs(observations), len(self._states)
        masks = {"action_masks": np.asarray(self._masked.action_masks())} if self._masked else {}
        if count > 1 and is_stock(self._policy):
            actions = sample_heads(self._policy, seen, **masks)
        else:
            seen = unbatch(seen, 0) if count == 1 else seen
            actions, self._memory = self._policy.predict(seen, self._memory, **masks)
        self._actions = np.reshape(actions, (count, *self._done.shape))  # type: ignore[assignment]
        return np.asarray(self._actions)

    def _infer_wrappers(self, envs: VectorEnv) -> None:
        layout = button_layout(envs, "an SB3 model")
        if not self._view and self._done != layout.space():
            self._view = _view_with(self._done, layout)
        if observation_keys(envs) and (version := awareness_version_of(self._seen)):
            self._awareness, self._awareness_version = self._awareness or "engine", version


def adapted(
    thing: Any,
    awareness: str | None = None,
    view: str | None = None,
    wrappers: Wrappers | None = None,
) -> Agent:
    """What is not given is taken from `thing`'s attribute of that name."""
    if isinstance(thing, type):
        thing = thing()
    is_model = hasattr(thing, "predict") and hasattr(thing, "policy")
    is_agent = isinstance(thing, Agent) and not is_model
    if not is_agent:
        awareness, view = awareness or _text(thing, "awareness"), view or _text(thing, "view")
    if awareness:
        awareness = checks.one_of("awareness", awareness.lower(), SOURCES)
    if view:
        view = checks.one_of("view", view.lower(), VIEWS)
    if not (wrappers is None or callable(wrappers)):
        raise UsageError(f"wrappers must be a function from an env to an env; got {wrappers!r}")
    if (wrappers := wrappers or wrappers_of(thing)) and (awareness or view):
        raise InputError("with wrappers of its own, an agent adds Awareness and ActionView there")
    if is_model:
        return Sb3Agent(thing, awareness, view, wrappers)
    if not is_agent:
        if not callable(thing):
            raise UsageError(f"{thing!r} is no Agent, SB3 model or function of an observation")
        return FunctionAgent(thing, awareness, view, wrappers)
    if view or wrappers != wrappers_of(thing):
        flag = "view" if view else "wrappers"
        raise InputError(f"{flag} does not apply to an Agent, which adds its own wrappers")
    if awareness and not isinstance(thing, AwareAgent):
        raise InputError("awareness does not apply to this agent, which is no learned Doom policy")
    if awareness and isinstance(thing, AwareAgent):
        thing.sensing["source"] = awareness
    return thing


def _text(thing: Any, name: str) -> str | None:
    return value if isinstance(value := getattr(thing, name, None), str) else None


def _option_names(envs: VectorEnv) -> list[str]:
    """Of the outermost wrapper that names as many options as there are actions."""
    space = envs.single_action_space
    for layer in layers(envs) if isinstance(space, spaces.Discrete) else ():
        names = getattr(layer, "option_names", getattr(getattr(layer, "trace", None), "names", ()))
        if len(names) == space.n:  # type: ignore[attr-defined]
            return list(map(str, names))
    return []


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
    raise InputError(
        f"the model's actions, {space}, are not those of this env in any ActionView; {_HOW_TO_WRAP}"
    )
