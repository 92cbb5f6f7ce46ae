"""A policy on the awareness vector that advises DoomNet in training. It is no part of the agent."""

from pathlib import Path

import numpy as np

from doom_hrl_envs.agents.policies.aware import MAX_POLICY_BYTES, WEIGHTS, OnnxPolicy
from doom_hrl_envs.agents.policies.flat_policy import FORMAT, VERSION
from doom_hrl_envs.agents.policies.heads import checked_logits
from doom_hrl_envs.agents.policies.pixel_policy import HEADS
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.onnx_models import OnnxModel

SHIPPED = "doomnet-oracle"


class Teacher:
    """`source` is the shipped one's name, or an exported policy with one button a step."""

    def __init__(self, source: str) -> None:
        path = WEIGHTS / f"{SHIPPED}.onnx" if source.lower() == SHIPPED else Path(source)
        model = OnnxModel.read(path, "teacher", MAX_POLICY_BYTES)
        self._policy = OnnxPolicy(model, FORMAT, VERSION)
        if model.metadata.get("heads") != HEADS:
            raise InputError(f"{source} cannot teach DoomNet, as its heads are not {HEADS!r}")
        self._memory = np.zeros((1, self._policy.memory_size), np.float32)

    def advice(self, awareness: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Its chance of pressing each button, [envs, 7]. `starts` marks episodes' first steps."""
        logits, self._memory = self._policy(awareness, self._memory * ~starts[:, None])
        weights = np.exp(checked_logits(logits) - logits.max(1, keepdims=True))
        return weights / weights.sum(1, keepdims=True)
