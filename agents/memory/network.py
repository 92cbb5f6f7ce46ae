"""The workers, which share a recurrent trunk and have a head each, and the manager."""

import torch
from torch import nn

from doom_hrl_envs.agents.memory.options import MANAGER_INPUTS, Method, head_sizes, input_size
from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.rl.gru import unroll_gru
from doom_hrl_envs.agents.rl.networks import Inputs, dense
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import layout

_MANAGER_WIDTH, _SCORER_WIDTH = 96, 32
_ROWS, _COLUMNS = len(layout.CANDIDATES) + 1, len(layout.COLUMNS)
_LONGEST_ROUTE = 16_000.0
# Values are in these units, as returns reach tens.
_VALUE_SCALE = 4.0


class Manager(nn.Module):
    """With targets, it scores each candidate and the present target by one small network."""

    kinds: torch.Tensor

    def __init__(self, method: Method, width: int) -> None:
        super().__init__()
        self._has_targets, sizes = method.has_targets, head_sizes(method)
        self.inputs = Inputs(MANAGER_INPUTS)
        self.first = dense(self.inputs.size + width, _MANAGER_WIDTH, 1.4)
        self.second = dense(_MANAGER_WIDTH, _MANAGER_WIDTH, 1.4)
        self.actor = dense(_MANAGER_WIDTH, sum(sizes[method.has_targets :]), 0.01)
        self.critic = Critic(_MANAGER_WIDTH, 1)
        if method.has_targets:
            self.row = dense(_COLUMNS + len(layout.KINDS) + _ROWS, _SCORER_WIDTH, 2.0)
            self.context = dense(_MANAGER_WIDTH, _SCORER_WIDTH, 0.5)
            self.scorer, self.score = (
                dense(_SCORER_WIDTH, _SCORER_WIDTH, 1.4),
                dense(_SCORER_WIDTH, 1, 0.05),
            )
            kinds = torch.tensor([layout.KINDS.index(kind) for kind in layout.CANDIDATES])
            self.register_buffer("kinds", torch.eye(len(layout.KINDS))[kinds], persistent=False)
            with torch.no_grad():
                # At first all the workers are on in most options, or they would learn little.
                self.actor.bias[0] = 3.0

    def forward(
        self, inputs: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The heads' logits side by side, and the features for `critic`."""
        features = self.first(torch.cat([self.inputs(inputs), memory], -1)).relu()
        features = self.second(features).relu()
        if not self._has_targets:
            return self.actor(features).float(), features
        rows, own_kind = inputs[:, awareness.SIZE_2 :].split(
            [_ROWS * _COLUMNS, len(layout.KINDS), 4], 1
        )[:2]
        count = inputs.shape[0]
        kinds = torch.cat([self.kinds.expand(count, -1, -1), own_kind[:, None]], 1)
        places = torch.eye(_ROWS, device=inputs.device).expand(count, -1, -1)
        rows = self.row(torch.cat([2 * rows.unflatten(1, (_ROWS, _COLUMNS)), kinds, places], -1))
        scores = self.score(self.scorer((rows + self.context(features)[:, None]).relu()).relu())
        return torch.cat([3 * scores[..., 0], self.actor(features)], 1).float(), features


class Critic(nn.Module):
    """It is told the true route's length, and which way it leads, in training only."""

    def __init__(self, width: int, values: int) -> None:
        super().__init__()
        self.hidden, self.told = dense(width, width), dense(4, width, bias=False)
        self.out = dense(width, values, 0.1)

    def forward(self, features: torch.Tensor, route: torch.Tensor) -> torch.Tensor:
        """`route` is (length, ahead, right), [..., 3]."""
        share = (route[..., :1] / _LONGEST_ROUTE).clamp(0, 1.5)
        told = self.told(torch.cat([4 * share - 1, 4 * share.sqrt() - 2, route[..., 1:]], -1))
        return _VALUE_SCALE * self.out((self.hidden(features) + told).relu()).float()


class MemoryNetwork(nn.Module):
    """`critic` has a value for each of the workers' `rewards`, and a last one for the task's."""

    precision = "float32"

    def __init__(self, method: Method, width: int, rewards: int) -> None:
        super().__init__()
        self.memory_size, self.inputs = width, Inputs(input_size(method))
        self.first, self.second = (
            dense(self.inputs.size, 2 * width, 1.4),
            dense(2 * width, width, 1.4),
        )
        self.from_input = dense(width, 3 * width)
        self.from_memory = dense(width, 3 * width, bias=False)
        self.mixer = dense(width, width)
        self.actor, self.compass = dense(width, doom_heads().width, 0.01), dense(width, 2, 0.01)
        self.critic = Critic(width, rewards + 1)
        self.manager = Manager(method, width) if method.is_learned else None

    def hidden_matrices(self) -> list[torch.Tensor]:
        layers = [self.first, self.second, self.from_input, self.from_memory, self.mixer]
        layers += [self.manager.first, self.manager.second] if self.manager else []
        return [layer.weight for layer in (*layers, self.critic.hidden)]

    def unroll(
        self, inputs: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """As `Policy.unroll`, on what `self.inputs` has given."""
        seen = self.second(self.first(inputs).relu_()).relu_()
        memories = unroll_gru(self.from_input(seen), memory, self.from_memory.weight, ends)
        features = (self.mixer(memories) + seen).relu_()
        return self.actor(features).float(), features, memories[-1]

    def forward(
        self,
        inputs: torch.Tensor,
        memory: torch.Tensor,
        manager_inputs: torch.Tensor | None = None,
        manager_memory: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, ...]:
        """One step of the workers, and of the manager if its inputs are given."""
        logits, _, memory = self.unroll(self.inputs(inputs)[None], memory)
        if self.manager is None or manager_inputs is None:
            return logits[0], memory
        return logits[0], memory, self.manager(manager_inputs, manager_memory)[0]
