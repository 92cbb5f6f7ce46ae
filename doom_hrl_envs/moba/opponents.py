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
from doom_hrl_envs.moba import workers
from doom_hrl_envs.moba.bots.script import BOTS, load_habits, play_bots, play_bots_v1
from doom_hrl_envs.moba.jit import chance
from doom_hrl_envs.moba.versions import BY_SIZE, VERSIONS, Version, version_of

MAX_POLICY_BYTES = 256 * 2**20
POLICY_VERSION_KEY = "stardoom_policy_version"
_WEIGHTS = Path(__file__).with_name("weights")
SHIPPED_POLICIES = {path.stem: path for path in sorted(_WEIGHTS.glob("*.onnx"))}
BUILT_IN = (*BOTS, *SHIPPED_POLICIES)


class Opponent(ABC):
    """Chooses buttons for a batch of matches. Anything it remembers lives in `memory`."""

    memory_size = 0
    # Whether parts of the batch may be played separately, on several threads.
    is_divisible = False
    # The game that it was made for. It plays any later one too.
    version = VERSIONS[0]

    def require_fit(self, version: Version) -> None:
        if self.version.number > version.number:
            raise InputError(f"a policy for {self.version.env_id} cannot play {version.env_id}")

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
        version = version_of(observations)
        buttons = np.zeros((len(observations), version.buttons), np.int8)
        play = play_bots_v1 if version.number else play_bots
        play(observations.view(version.observation)[:, 0], self.habits, streams, ticks, buttons)
        return buttons


class Function(Opponent):
    def __init__(self, function: Callable[[np.ndarray], Any], is_batched: bool) -> None:
        self.function, self.is_batched = function, is_batched

    def act(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        given = (observations if self.is_batched else observations[0]).copy()
        action, version = self.function(given), version_of(observations)
        try:
            return version.actions.check(action, given.shape[:-1]).reshape(-1, version.buttons)
        except ValueError as error:
            raise InputError(f"the opponent's {error}") from None


@kernel(_nrt=False)
def _draw_uniform(streams: np.ndarray, ticks: np.ndarray, out: np.ndarray) -> None:
    for index in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[index, column] = chance(streams[index] + 1, ticks[index], column)


class Policy(Opponent):
    """An ONNX network from `observation` to the `logits` of the multi-discrete view.

    In a file of version 2, a manager's logits over `workers.OPTIONS` follow them.
    """

    def __init__(self, model: OnnxModel) -> None:
        self._model, path = model, model.path
        kind = model.metadata.get(POLICY_VERSION_KEY, "1")
        if kind not in ("1", "2"):
            raise InputError(f"{path} has {POLICY_VERSION_KEY} {kind}; we read only 1 and 2")
        inputs = {name: shape[1:] for name, shape in model.inputs.items()}
        outputs = {name: shape[1:] for name, shape in model.outputs.items()}
        self.has_manager = kind == "2"
        match inputs.get("observation"):
            case [int(size)] if size in BY_SIZE:
                self.version = BY_SIZE[size]
        needed_in = {"observation": [self.version.observation_size]}
        needed_out = {"logits": [sum(self.version.sizes) + self.has_manager * len(workers.OPTIONS)]}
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
        return self.buttons_of(self.choose(observations, streams, ticks, memory))

    def choose(
        self, observations: np.ndarray, streams: np.ndarray, ticks: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        """One sample of each head, [matches, heads]."""
        logits = self._logits(observations, memory)
        uniform = np.empty(logits.shape)
        _draw_uniform(streams, ticks, uniform)
        # The largest logit after Gumbel noise is a sample of the softmax.
        heads = self._split(logits - np.log(-np.log(uniform + 1e-300)), observations)
        return np.stack([head.argmax(1) for head in heads], 1)

    def heads(self, observations: np.ndarray, memory: np.ndarray) -> list[np.ndarray]:
        """Their logits, which are minus infinity where masked. Advances `memory` in place."""
        return self._split(self._logits(observations, memory), observations)

    def buttons_of(self, choices: np.ndarray) -> np.ndarray:
        choices = workers.carried_out(choices) if self.has_manager else choices
        played = next(one for one in VERSIONS if len(one.sizes) == choices.shape[1])
        return played.actions.to_buttons(choices)

    def _split(self, logits: np.ndarray, observations: np.ndarray) -> list[np.ndarray]:
        """As the heads of the game that is played. A choice that is newer is never made."""
        *heads, manager = np.split(logits, np.cumsum(self.version.sizes), 1)
        if (played := version_of(observations)) != self.version:
            heads += [np.zeros_like(logits[:, :1])] * (len(played.sizes) - len(heads))
            heads = [
                np.pad(head, ((0, 0), (0, size - head.shape[1])), constant_values=-np.inf)
                for head, size in zip(heads, played.sizes, strict=True)
            ]
        return heads + [manager] * self.has_manager

    def _logits(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        self.require_fit(version_of(observations))
        feed = {
            "observation": np.ascontiguousarray(observations[:, : self.version.observation_size])
        }
        if self.memory_size:
            logits, memory[:] = self._model.run(
                feed | {"memory": memory}, ["logits", "next_memory"]
            )
        else:
            (logits,) = self._model.run(feed, ["logits"])
        if np.isnan(logits).any():
            raise InputError(f"{self._model.path} gave NaN logits")
        allowed = self.version.allowed_choices(observations)
        logits[:, : allowed.shape[1]][~allowed] = -np.inf
        return logits


OpponentChoice: TypeAlias = str | os.PathLike[str] | Callable[[np.ndarray], Any] | Opponent


def load_opponent(choice: OpponentChoice, is_batched: bool) -> Opponent:
    if isinstance(choice, Opponent):
        return choice
    if isinstance(choice, str) and choice.strip().lower() in BOTS:
        return Bot(choice)
    if isinstance(choice, str) and choice.strip().lower() in SHIPPED_POLICIES:
        choice = SHIPPED_POLICIES[choice.strip().lower()]
    if isinstance(choice, str | os.PathLike) and Path(choice).suffix.lower() == ".onnx":
        return Policy(OnnxModel.read(Path(choice).expanduser(), "policy", MAX_POLICY_BYTES))
    if callable(choice):
        return Function(choice, is_batched)
    raise InputError(
        f"opponent must be one of {', '.join(map(repr, BUILT_IN))}, the path of an "
        f".onnx policy, or a function from observation to action; got {choice!r}"
    )
