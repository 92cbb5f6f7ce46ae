"""Saved states through our wrappers. Each adds its own part to the state of the env inside it."""

from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs.core.contract import HasState
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.wrappers.offers import layers, require

# Those that `gym.make` adds.
_HARMLESS = ("OrderEnforcing", "PassiveEnvChecker", "TimeLimit")


def is_harmless(layer: Any) -> bool:
    """Whether a layer is ours, or is known to change no observation and to repeat no action."""
    kind = type(layer)
    return kind.__module__.startswith("doom_hrl_envs.") or kind.__name__ in _HARMLESS


class Restorable:
    """A base of a wrapper's two forms. `_saved` and `_restored` see a single env as a batch."""

    env: Any

    def get_state(self) -> Any:
        """The episode as it stands, with this wrapper's part. A vector env gives a list."""
        inner = self._inner().get_state()
        states = [
            state | {"wrappers": [*state.get("wrappers", ()), (self._label(), self._saved(slot))]}
            for slot, state in enumerate(inner if self._is_vector() else [inner])
        ]
        return states if self._is_vector() else states[0]

    def set_state(self, state: Any) -> tuple[Any, dict[str, Any]]:
        """Go on from a `get_state()`. Returns the observation and info, as `reset` does."""
        states = state if self._is_vector() else [state]
        if not (isinstance(states, list | tuple) and all(isinstance(one, dict) for one in states)):
            raise InputError(f"set_state needs what get_state gave; got {type(state).__name__}")
        for one in states:
            saved = [label for label, _ in one.get("wrappers", ())]
            if saved[-1:] != [self._label()]:
                raise InputError(
                    f"the state was saved inside {', '.join(saved) or 'no wrapper'}, where this "
                    f"env has {self._label()}"
                )
        inner = [_without_last(one) for one in states]
        observation, info = self._inner().set_state(inner if self._is_vector() else inner[0])
        return self._restored([one["wrappers"][-1][1] for one in states], observation, info)

    def _label(self) -> str:
        """Wrappers that cannot take up each other's states must differ in this."""
        return type(self).__name__.removeprefix("Vector")

    def _saved(self, slot: int) -> Any:
        return None

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        return observation, info

    def _is_vector(self) -> bool:
        return isinstance(self, VectorEnv)

    def _inner(self) -> HasState:
        for layer in layers(self.env):
            if layer is not layer.unwrapped and not is_harmless(layer):
                raise UsageError(
                    f"{type(layer).__name__} has no saved state; put it outside {self._label()}"
                )
        return require(self.env, HasState, "saving a state")


def _without_last(state: dict[str, Any]) -> dict[str, Any]:
    others, inner = state["wrappers"][:-1], {key: state[key] for key in state if key != "wrappers"}
    return inner | {"wrappers": others} if others else inner
