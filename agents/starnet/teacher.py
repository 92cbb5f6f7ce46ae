"""Trained agents that StarNet may imitate while it learns. They are not part of the agent."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.ppo.algorithm import PPO
from doom_hrl_envs.agents.rl.devices import tensor_for
from doom_hrl_envs.agents.rl.distributions import log_probabilities
from doom_hrl_envs.agents.starnet.agent import GOALS, LOGITS, MOTIONS, network_inputs
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.network import MANAGER, RESOURCE, ROLES, Motion, StarNet
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.signals.layout import WALL_DASH
from doom_hrl_envs.signals.memory.batch import Memories
from doom_hrl_envs.signals.memory.steps import BEGIN
from doom_hrl_envs.wrappers.awareness import VectorAwareness
from doom_hrl_envs.wrappers.offers import DoomGame, find, require
from doom_hrl_envs.wrappers.option_runner import IDLE

_SIZES = doom_heads().sizes
_FORWARD, _ATTACK, _USE = 4, slice(8, 10), slice(10, 12)
# For each of the motion worker's choices, the teacher's logits of its strafe, forward and turn.
_MOTION_PARTS = np.array(list(np.ndindex(*_SIZES[:3]))) + np.cumsum([0, *_SIZES[:2]])
# The teacher slides along walls, where the guard would spin StarNet round.
_GUARD_AVERSION = 5.0


class Teacher(ABC):
    """It watches the student play, and keeps a memory of its own for each env."""

    network: torch.nn.Module
    # Whether `watch` gives features that the motion worker's own are to match.
    teaches_features = False

    @abstractmethod
    def begin(self, envs: VectorEnv) -> None:
        """These envs are about to be reset."""

    @abstractmethod
    def watch(self, awareness: torch.Tensor) -> torch.Tensor:
        """What it makes of the step that the student sees so, [N, ...]."""

    @abstractmethod
    def forget(self, ends: np.ndarray) -> None: ...

    @abstractmethod
    def advice(
        self, taught: torch.Tensor, awareness: torch.Tensor, choices: torch.Tensor
    ) -> list[torch.Tensor]:
        """The log probabilities that it would have each role choose by, up to the last it knows."""


class StarNetTeacher(Teacher):
    """For DAgger (Ross et al., 2011): it sees the engine's awareness, whatever the student sees."""

    network: StarNet

    def __init__(self, network: StarNet) -> None:
        self.network = network.requires_grad_(False)

    def begin(self, envs: VectorEnv) -> None:
        count = envs.num_envs
        self._engine = find(envs, VectorAwareness)
        self._frame_skip = require(envs, DoomGame, "a teacher").settings.frame_skip
        self._maps, self._is_new = Memories(count * self.network.remembers), np.ones(count, bool)
        zeros = np.zeros((count, self.network.memory_size), np.float32)
        self._memory = tensor_for(self.network, zeros)

    def watch(self, awareness: torch.Tensor) -> torch.Tensor:
        vectors = self._engine.true_awareness if self._engine else awareness.cpu().numpy()
        seen = {"awareness": vectors}
        if self.network.remembers:
            tics = np.where(self._is_new, BEGIN, self._frame_skip)
            seen["memory"] = self._maps.update(vectors, tics)
        inputs = tensor_for(self.network, network_inputs(seen, self.network.remembers))
        logits, self._memory = self.network(inputs, self._memory)
        return logits

    def forget(self, ends: np.ndarray) -> None:
        self._is_new = ends
        self._memory = self._memory * tensor_for(self.network, ~ends)[:, None]

    def advice(
        self, taught: torch.Tensor, awareness: torch.Tensor, choices: torch.Tensor
    ) -> list[torch.Tensor]:
        """The manager gets none, as the options open to it follow from what the student sees."""
        motion, *others = (taught[..., LOGITS[role]] for role in ROLES[:MANAGER])
        heard = choices[..., RESOURCE, None, None] - IDLE
        motion = motion.unflatten(-1, (GOALS, MOTIONS)).take_along_dim(heard, -2)[..., 0, :]
        return [logits.log_softmax(-1) for logits in (motion, *others)]


class PpoTeacher(Teacher):
    network: Any
    teaches_features = True

    def __init__(self, source: Path, student: StarNetConfig) -> None:
        ppo, _ = PPO.restored(source)
        self.network = ppo.policy.requires_grad_(False)
        self._aversion = _GUARD_AVERSION * student.guard_chance
        if ppo.config.heads != "groups":
            raise InputError(f"{source} can teach only if it trained with heads = 'groups'")
        if ppo.config.width != student.width:
            raise InputError(f"{source} has width {ppo.config.width}; set width to the same")
        if ppo.config.is_quest != student.is_quest:
            raise InputError(f"{source} can teach only on the kind of env that it trained on")

    @torch.no_grad()
    def hand_down(self, motion: Motion) -> None:
        """Start the motion worker from all that lies outside the teacher's memory."""
        self.network.to(motion.actor.weight.device)
        for name in ("first", "second", "compass", "from_distance", "critic_hidden", "critic"):
            motion.get_submodule(name).load_state_dict(
                self.network.get_submodule(name).state_dict()
            )
        motion.actor.weight.copy_(self.network.actor.weight[_MOTION_PARTS].sum(1))
        motion.actor.bias.copy_(self.network.actor.bias[_MOTION_PARTS].sum(1))

    def begin(self, envs: VectorEnv) -> None:
        zeros = np.zeros((envs.num_envs, self.network.memory_size), np.float32)
        self._memory = tensor_for(self.network, zeros)

    def watch(self, awareness: torch.Tensor) -> torch.Tensor:
        inputs = self.network.prepare(awareness)[None]
        _, features, self._memory = self.network.unroll(inputs, self._memory)
        return features[0]

    def forget(self, ends: np.ndarray) -> None:
        self._memory = self._memory * tensor_for(self.network, ~ends)[:, None]

    def advice(
        self, taught: torch.Tensor, awareness: torch.Tensor, choices: torch.Tensor
    ) -> list[torch.Tensor]:
        logits = self.network.actor(taught)
        logits[..., _FORWARD] -= self._aversion * awareness[..., WALL_DASH]
        log_probs = log_probabilities(logits, _SIZES)
        return [
            log_probs[..., _MOTION_PARTS].sum(-1),
            log_probs[..., _ATTACK],
            log_probs[..., _USE],
        ]
