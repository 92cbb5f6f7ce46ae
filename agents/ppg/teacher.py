"""A MOBA policy whose choices the learner imitates at first (Schmitt et al., 2018)."""

import dataclasses

import numpy as np
import torch

from doom_hrl_envs.agents.policies.moba_opponent import load_any_opponent
from doom_hrl_envs.agents.policies.prediction import softmax
from doom_hrl_envs.agents.training.policy_actor import Rollout
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.opponents import Policy, load_opponent
from doom_hrl_envs.moba.versions import Version


@dataclasses.dataclass
class TaughtRollout(Rollout):
    """`taught` is the teacher's probabilities, as wide as the logits."""

    taught: torch.Tensor


class Teacher:
    def __init__(self, name: str, version: Version) -> None:
        policy = load_opponent(load_any_opponent(name), is_batched=True)
        if not isinstance(policy, Policy) or policy.memory_size or policy.has_manager:
            raise InputError(f"the teacher must be a flat policy without a memory; got {name}")
        policy.require_fit(version)
        self._policy, self._version = policy, version

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        """All 0 where a button is available that it lacks, so that the learner may try that."""
        heads = self._policy.heads(observations, np.zeros((len(observations), 0), np.float32))
        new = self._version.available(observations)[:, self._policy.version.buttons :]
        return np.concatenate([softmax(head) for head in heads], 1) * ~new.any(1, keepdims=True)
