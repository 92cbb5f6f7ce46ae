"""A trained flat PPO that the workers may imitate while they learn. It is not part of the agent."""

from pathlib import Path

import numpy as np
import torch

from doom_hrl_envs.agents.common.distributions import log_probabilities
from doom_hrl_envs.agents.heads import doom_heads
from doom_hrl_envs.agents.ppo import training as ppo
from doom_hrl_envs.agents.starnet.network import Motion
from doom_hrl_envs.signals.layout import WALL_DASH, size

_SIZES = doom_heads().sizes
_FORWARD, _ATTACK, _USE = 4, slice(8, 10), slice(10, 12)
# For each of the motion worker's choices, the teacher's logits of its strafe, forward and turn.
_MOTION_PARTS = np.array(list(np.ndindex(*_SIZES[:3]))) + np.cumsum([0, *_SIZES[:2]])
# The teacher slides along walls, where the guard would spin StarNet round.
_GUARD_AVERSION = 5.0


class Teacher:
    def __init__(self, source: Path, width: int, is_quest: bool = False) -> None:
        self.network = ppo.stored(source)[0].requires_grad_(False)
        if self.network.heads != "groups":
            raise ValueError(f"{source} can teach only if it trained with heads = 'groups'")
        if self.network.width != width:
            raise ValueError(f"{source} has width {self.network.width}; set width to the same")
        if self.network.awareness_size != size(is_quest):
            raise ValueError(f"{source} can teach only on the kind of env that it trained on")

    @torch.no_grad()
    def hand_down(self, motion: Motion) -> None:
        """Start the motion worker from all that lies outside the teacher's memory."""
        for name in ("first", "second", "compass", "from_distance", "critic_hidden", "critic"):
            motion.get_submodule(name).load_state_dict(
                self.network.get_submodule(name).state_dict()
            )
        motion.actor.weight.copy_(self.network.actor.weight[_MOTION_PARTS].sum(1))
        motion.actor.bias.copy_(self.network.actor.bias[_MOTION_PARTS].sum(1))

    def watch(
        self, awareness: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        features, memory = self.network.unroll(awareness[None], memory)
        return features[0], memory

    def advice(self, features: torch.Tensor, awareness: torch.Tensor) -> list[torch.Tensor]:
        """The log probabilities that it would have motion, attack and tool choose by."""
        logits = self.network.actor(features)
        logits[..., _FORWARD] -= _GUARD_AVERSION * awareness[..., WALL_DASH]
        logs = log_probabilities(logits, _SIZES)
        return [logs[..., _MOTION_PARTS].sum(-1), logs[..., _ATTACK], logs[..., _USE]]
