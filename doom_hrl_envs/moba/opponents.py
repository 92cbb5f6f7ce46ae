"""Who plays the other side: a bot, an exported policy or a function."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.moba.bots.script import BOTS, load_habits, play_bots
from doom_hrl_envs.moba.controls import BUTTONS, MOBA_ACTIONS
from doom_hrl_envs.moba.jit import chance
from doom_hrl_envs.moba.layout import OBSERVATION, OBSERVATION_SIZE, observation_span

MAX_POLICY_BYTES = 256 * 2**20
POLICY_VERSION_KEY = "stardoom_policy_version"
_WEIGHTS = Path(__file__).with_name("weights")
SHIPPED_POLICIES = tuple(sorted(path.stem for path in _WEIGHTS.glob("*.onnx")))
_SIZES = [len(subspace.choices) for subspace in MOBA_ACTIONS.subspaces]
_LOGITS, _BORDERS = sum(_SIZES), np.cumsum(_SIZES)[:-1]
# The buttons behind each logit: its own head makes that choice, and the others none.
_PRESSES = MOBA_ACTIONS.to_buttons(
    np.eye(len(_SIZES), dtype=int).repeat(_SIZES, 0)
    * np.concatenate([np.arange(size) for size in _SIZES])[:, None]
).astype(np.float32)


class Opponent(ABC):
    """Chooses buttons for a batch of matches. Anything it remembers lives in `memory`."""

    memory_size = 0
    # Whether parts of the batch may be played separately, on several threads.
    is_divisible = False

    @abstractmethod
    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        """Buttons, [matches, buttons]. Chance may come only from `streams` and `ticks`."""


class Bot(Opponent):
    is_divisible = True

    def __init__(self, name: str) -> None:
        self.habits = load_habits(name)

    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: Any = None
    ) -> np.ndarray:
        buttons = np.zeros((len(observations), BUTTONS), np.int8)
        play_bots(observations.view(OBSERVATION)[:, 0], self.habits, streams, ticks, buttons)
        return buttons


class Function(Opponent):
    def __init__(self, function: Callable[[np.ndarray], Any], is_batched: bool) -> None:
        self.function, self.is_batched = function, is_batched

    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        given = (observations if self.is_batched else observations[0]).copy()
        action = self.function(given)
        try:
            return MOBA_ACTIONS.check(action, given.shape[:-1]).reshape(-1, BUTTONS)
        except ValueError as error:
            raise InputError(f"the opponent's {error}") from None


@kernel(_nrt=False)
def _draw_uniform(streams: np.ndarray, ticks: np.ndarray, out: np.ndarray) -> None:
    for index in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[index, column] = chance(streams[index] + 1, ticks[index], column)


class Policy(Opponent):
    """An ONNX network from `observation` to the `logits` of the multi-discrete view."""

    def __init__(self, model: OnnxModel) -> None:
        self._model, path = model, model.path
        version = model.metadata.get(POLICY_VERSION_KEY, "1")
        if version != "1":
            raise InputError(f"{path} has {POLICY_VERSION_KEY} {version}; we read only 1")
        inputs = {name: shape[1:] for name, shape in model.inputs.items()}
        outputs = {name: shape[1:] for name, shape in model.outputs.items()}
        needed_in, needed_out = {"observation": [OBSERVATION_SIZE]}, {"logits": [_LOGITS]}
        match inputs.get("memory"):
            case [int(size)]:
                self.memory_size = size
                needed_in["memory"] = needed_out["next_memory"] = [size]
        if inputs != needed_in or any(outputs.get(k) != shape for k, shape in needed_out.items()):
            raise InputError(
                f"{path} must map {needed_in} to {needed_out}, each after a batch axis; "
                f"it maps {inputs} to {outputs}"
            )

    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        logits = self.logits(observations, memory)
        uniform = np.empty(logits.shape)
        _draw_uniform(streams, ticks, uniform)
        # The largest logit after Gumbel noise is a sample of the softmax.
        heads = split_heads(logits - np.log(-np.log(uniform + 1e-300)))
        return MOBA_ACTIONS.to_buttons(np.stack([head.argmax(1) for head in heads], 1))

    def logits(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """Minus infinity for a choice that is not allowed. Advances `memory` in place."""
        feed = {"observation": observations}
        if self.memory_size:
            logits, memory[:] = self._model.run(
                feed | {"memory": memory}, ["logits", "next_memory"]
            )
        else:
            (logits,) = self._model.run(feed, ["logits"])
        if np.isnan(logits).any():
            raise InputError(f"{self._model.path} gave NaN logits")
        return np.where(allowed_choices(observations), logits, -np.inf)


def split_heads(logits: np.ndarray) -> list[np.ndarray]:
    return np.split(logits, _BORDERS, 1)


def allowed_choices(observations: np.ndarray) -> np.ndarray:
    """The mask of the multi-discrete view, [N, 39], from the observations' `buttons` block."""
    return (1 - observations[:, observation_span("buttons")]) @ _PRESSES.T == 0


OpponentChoice: TypeAlias = str | os.PathLike[str] | Callable[[np.ndarray], Any] | Opponent


def load_opponent(choice: OpponentChoice, is_batched: bool) -> Opponent:
    if isinstance(choice, Opponent):
        return choice
    if isinstance(choice, str) and choice.strip().lower() in BOTS:
        return Bot(choice)
    if isinstance(choice, str) and choice.strip().lower() in SHIPPED_POLICIES:
        choice = _WEIGHTS / f"{choice.strip().lower()}.onnx"
    if isinstance(choice, str | os.PathLike) and Path(choice).suffix.lower() == ".onnx":
        return Policy(OnnxModel.read(Path(choice).expanduser(), "policy", MAX_POLICY_BYTES))
    if callable(choice):
        return Function(choice, is_batched)
    raise InputError(
        f"opponent must be one of {', '.join(map(repr, BOTS + SHIPPED_POLICIES))}, the path of an "
        f".onnx policy, or a function from observation to action; got {choice!r}"
    )
