"""A policy on frames, `status` and its own last buttons, as an agent."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.heads import checked_logits, doom_heads
from doom_hrl_envs.agents.policies.prediction import Predicts, part_of
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.wrappers.stack import observation_keys

FORMAT, VERSION = "stardoom-pixel-policy", 1
SCREEN = (120, 160, 3)
PORTS = ("screen", "senses", "memory")
HEADS = "one_button"
_STATUS_SCALES = np.array([100, 100, 50, 7], np.float32)
SENSES = len(_STATUS_SCALES) + len(DOOM_ACTIONS.buttons)
# The arrays of PORTS -> (logits, next memory), each with a batch axis
Forward = Callable[..., Sequence[np.ndarray]]


def senses_of(status: np.ndarray, buttons: np.ndarray) -> np.ndarray:
    scaled = status[..., : len(_STATUS_SCALES)] / _STATUS_SCALES
    return np.concatenate([scaled, buttons], -1, dtype=np.float32)


class PixelAgent(Predicts):
    """Samples its actions, a slot at a time so that an episode depends on its seed alone."""

    def __init__(self, forward: Forward, memory_size: int) -> None:
        self._forward, self._memory_size = forward, memory_size

    def attach(self, envs: VectorEnv) -> VectorEnv:
        parts: Any = envs.single_observation_space
        if "screen" not in observation_keys(envs) or parts["screen"].shape != SCREEN:
            raise InputError("this agent plays only the ViZDoom envs, from frames of 160 x 120")
        self._memory = np.zeros((envs.num_envs, self._memory_size), np.float32)
        self._buttons = np.zeros((envs.num_envs, len(DOOM_ACTIONS.buttons)), np.int8)
        self._rngs = [np.random.default_rng(0) for _ in self._memory]
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._memory[slot], self._buttons[slot] = 0, 0
        self._rngs[slot] = np.random.default_rng([seed, 1])

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        heads, senses = doom_heads(HEADS), senses_of(observations["status"], self._buttons)
        for slot in np.flatnonzero(infos["outcome"] == "running")[:, None]:
            inputs = (observations["screen"][slot], senses[slot], self._memory[slot])
            logits, self._memory[slot] = self._forward(*inputs)
            noise = self._rngs[slot[0]].gumbel(size=heads.width)
            self._buttons[slot] = heads.buttons(heads.choose(checked_logits(logits) + noise))
        return self._buttons.copy()

    @property
    def _state_size(self) -> int:
        """The memory, and then the last buttons."""
        return self._memory_size + len(DOOM_ACTIONS.buttons)

    def _batch_of(self, observation: Any) -> tuple[Sequence[np.ndarray], bool]:
        screens, is_single = part_of(observation, "screen", 3)
        if screens.shape[1:] != SCREEN or not isinstance(observation, dict):
            raise InputError("this agent needs the Dict observation, with frames of 160 x 120")
        return [screens, part_of(observation, "status", 1)[0]], is_single

    def _logits_by_head(
        self, inputs: Sequence[np.ndarray], memory: np.ndarray
    ) -> tuple[Sequence[np.ndarray], np.ndarray]:
        memory, buttons = np.split(memory, [self._memory_size], 1)
        senses = senses_of(inputs[1], buttons)
        logits, memory = self._forward(inputs[0], senses, np.ascontiguousarray(memory))
        return [logits], memory

    def _buttons_of(self, choices: np.ndarray) -> np.ndarray:
        return doom_heads(HEADS).buttons(choices)

    def _remember(self, memory: np.ndarray, buttons: np.ndarray) -> np.ndarray:
        return np.concatenate([memory, buttons], 1, dtype=np.float32)


class OnnxPixelPolicy:
    """A `Forward` from an exported policy."""

    def __init__(self, model: OnnxModel) -> None:
        model.check_format(FORMAT, VERSION)
        self._model, self.memory_size = model, model.inputs["memory"][1]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._model.run(dict(zip(PORTS, inputs, strict=True)))
