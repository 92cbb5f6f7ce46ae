"""A trained flat PPO that the workers may imitate while they learn. It is not part of the agent."""

from pathlib import Path

import numpy as np
import torch

from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.ppo.algorithm import PPO
from doom_hrl_envs.agents.rl.distributions import log_probabilities
from doom_hrl_envs.agents.starnet.network import Motion
from doom_hrl_envs.agents.training.doom_stages import DoomConfig
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.signals.layout import WALL_DASH

_SIZES = doom_heads().sizes
_FORWARD, _ATTACK, _USE = 4, slice(8, 10), slice(10, 12)
# For each of the motion worker's choices, the teacher's logits of its strafe, forward and turn.
_MOTION_PARTS = np.array(list(np.ndindex(*_SIZES[:3]))) + np.cumsum([0, *_SIZES[:2]])
# The teacher slides along walls, where the guard would spin StarNet round.
_GUARD_AVERSION = 5.0


class Teacher:
    def __init__(self, source: Path, student: DoomConfig) -> None:
        ppo, _ = PPO.restored(source)
        self.network = ppo.policy.requires_grad_(False)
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

    def watch(
        self, awareness: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        _, features, memory = self.network.unroll(self.network.prepare(awareness)[None], memory)
        return features[0], memory

    def advice(self, features: torch.Tensor, awareness: torch.Tensor) -> list[torch.Tensor]:
        """The log probabilities that it would have motion, attack and tool choose by."""
        logits = self.network.actor(features)
        logits[..., _FORWARD] -= _GUARD_AVERSION * awareness[..., WALL_DASH]
        log_probs = log_probabilities(logits, _SIZES)
        return [
            log_probs[..., _MOTION_PARTS].sum(-1),
            log_probs[..., _ATTACK],
            log_probs[..., _USE],
        ]
