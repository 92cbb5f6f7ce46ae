"""StarNet's five actor-critics: the manager and the four workers. They share no weights."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import nn

from doom_hrl_envs.agents.rl.devices import in_precision
from doom_hrl_envs.agents.rl.networks import THREAT_CRITIC, PathAwareHeads, dense
from doom_hrl_envs.agents.scripted.workers import COLLECT
from doom_hrl_envs.agents.starnet.agent import GOALS, MOTIONS, OPTIONS, SURROUNDINGS
from doom_hrl_envs.agents.starnet.snail import Memory, Snail
from doom_hrl_envs.agents.starnet.threat_critic import ThreatCritic
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.option_runner import IDLE

MOTION, RESOURCE, MANAGER = WORKERS.index("motion"), WORKERS.index("resource"), len(WORKERS)
ROLES = (*WORKERS, "manager")
_SMALL_WIDTH = 64


class Reactive(nn.Module):
    """The manager, or a worker other than motion: two layers, and no memory."""

    def __init__(self, inputs: int, choices: int) -> None:
        super().__init__()
        self.first = dense(inputs, _SMALL_WIDTH, 1.4)
        self.second = dense(_SMALL_WIDTH, _SMALL_WIDTH, 1.4)
        self.actor, self.own_critic = (
            dense(_SMALL_WIDTH, choices, 0.01),
            dense(_SMALL_WIDTH, 1, 0.01),
        )

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.second(self.first(inputs).relu_()).relu_()
        return self.actor(features), self.own_critic(features)[..., 0]

    def hidden_matrices(self) -> list[torch.Tensor]:
        return [self.first.weight, self.second.weight]


class Motion(PathAwareHeads):
    """Its SNAIL sees every step, whether or not the worker is active."""

    def __init__(self, width: int, is_quest: bool, remembers: bool) -> None:
        super().__init__(width, is_quest)
        self.first = dense(self.inputs.size, 2 * width, 1.4)
        self.second = dense(2 * width, width, 1.4)
        self.snail = Snail(width)
        self.mixer = dense(self.snail.outputs, width, 0.5)
        self.from_goal = dense(GOALS + 2, MOTIONS, 0.01, bias=False)
        self.actor, self.own_critic = dense(width, MOTIONS, 0.01), dense(width, 1, 0.01)
        # Zero at first, so that a network without it can hand down its weights and play the same.
        self.from_map = dense(SURROUNDINGS, 2 * width, 0, bias=False) if remembers else None

    def unroll(
        self,
        inputs: torch.Tensor,
        surroundings: torch.Tensor,
        memory: Memory,
        ends: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, Memory]:
        seen = self.first(inputs)
        if self.from_map:
            seen = seen + self.from_map(surroundings)
        seen = self.second(seen.relu_()).relu_()
        recalled, memory = self.snail(seen, memory, ends)
        return (self.mixer(recalled) + seen).relu_(), memory

    def logits(self, features: torch.Tensor, awareness: torch.Tensor) -> torch.Tensor:
        """[..., GOALS, MOTIONS]. On "collect", the nearest resource is added as the goal."""
        heard = torch.eye(GOALS, device=features.device).expand(*features.shape[:-1], -1, -1)
        place = awareness[..., layout.SLICES["resource"]][..., None, layout.OFFSET :]
        goal = torch.cat([heard, 4 * place * heard[..., COLLECT - IDLE, None]], -1)
        return self.actor(features)[..., None, :] + self.from_goal(goal)

    def hidden_matrices(self) -> list[torch.Tensor]:
        taps = (block.get_submodule("taps") for block in self.snail.blocks)
        layers = (self.first, self.second, *taps, self.mixer, self.critic_hidden)
        return [layer.get_parameter("weight") for layer in (*layers, self.from_map) if layer]


class Step(NamedTuple):
    logits: torch.Tensor  # [N, all logits], as `agent.LOGITS` divides them
    values: torch.Tensor  # [N, ROLES]
    features: torch.Tensor
    memory: Memory


class StarNet(nn.Module):
    """It reads `agent.network_inputs`. Only motion gets the spatial memory's part of them."""

    # Of the motion worker's forward passes in training.
    precision = "float32"

    def __init__(
        self, width: int, is_quest: bool = False, remembers: bool = False, threats: bool = False
    ) -> None:
        super().__init__()
        self.motion, self.remembers = Motion(width, is_quest, remembers), remembers
        inputs = self.motion.inputs.size
        self.attack, self.tool, self.resource = (Reactive(inputs, 2) for _ in range(3))
        self.manager = Reactive(inputs, OPTIONS)
        self.threat_critic = ThreatCritic(width) if threats else None
        self._sizes = [math.prod(shape) for shape in self.motion.snail.memory_shapes]
        self.memory_size = sum(self._sizes)

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
        """A threat critic has no part in acting, so only one of the two sides need have it."""
        own = self.state_dict()
        fresh = {name: own[name] for name in own if name.startswith(THREAT_CRITIC)}
        given = {
            name: weights
            for name, weights in state_dict.items()
            if fresh or not name.startswith(THREAT_CRITIC)
        }
        return super().load_state_dict(fresh | given, *args, **kwargs)

    def reactive(self, role: int) -> Reactive:
        return getattr(self, ROLES[role])

    def hidden_matrices(self) -> list[torch.Tensor]:
        parts = [*(getattr(self, role) for role in ROLES), self.threat_critic]
        return [matrix for part in parts if part for matrix in part.hidden_matrices()]

    def unpack(self, memory: torch.Tensor) -> Memory:
        parts = zip(memory.split(self._sizes, 1), self.motion.snail.memory_shapes, strict=True)
        return [part.reshape(-1, *shape) for part, shape in parts]

    def split(self, observed: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The surroundings, which may be empty, and the awareness."""
        border = SURROUNDINGS * self.remembers
        return observed[..., :border], observed[..., border:]

    def step(self, observed: torch.Tensor, memory: Memory) -> Step:
        surroundings, awareness = self.split(observed)
        inputs = self.motion.inputs(awareness)
        with in_precision(self.precision, self):
            features, memory = self.motion.unroll(inputs[:, None], surroundings[:, None], memory)
        features = features[:, 0].float()
        heads = [
            (
                self.motion.logits(features, awareness).flatten(1),
                self.motion.own_critic(features)[:, 0],
            )
        ]
        heads += [self.reactive(role)(inputs) for role in range(MOTION + 1, len(ROLES))]
        logits, values = zip(*heads, strict=True)
        return Step(torch.cat(logits, 1), torch.stack(values, 1), features, memory)

    def forward(
        self, awareness: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """One step on a flat memory, which is zero at first: logits and the next memory."""
        step = self.step(awareness, self.unpack(memory))
        return step.logits, torch.cat([part.flatten(1) for part in step.memory], 1)
