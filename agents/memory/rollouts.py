"""The actor of the agents on the spatial memory, and the rollout that it leaves."""

from typing import Any, NamedTuple

import numpy as np
import torch

from doom_hrl_envs.agents.memory.config import MemoryConfig
from doom_hrl_envs.agents.memory.network import MemoryNetwork
from doom_hrl_envs.agents.memory.options import (
    CHOICE,
    Method,
    RunningOptions,
    head_sizes,
    manager_inputs,
    scripted_choices,
)
from doom_hrl_envs.agents.memory.task import QuestRewards
from doom_hrl_envs.agents.policies.heads import checked_logits, doom_heads, gumbel_noise
from doom_hrl_envs.agents.rl import distributions
from doom_hrl_envs.agents.rl.devices import in_precision, number_type
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.agents.training.collector import Actor, Columns
from doom_hrl_envs.agents.training.route import RouteReader
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import layout
from doom_hrl_envs.signals.memory.layout import KEEP, memory_field

# What a worker is paid of the task's reward: all but what depends on where it is sent.
_SURVIVAL = ("end", "subgoal", "health", "fight", "pickup")
# For each of SOL's options: the factor on each term. All care for the player's life.
_SOL_REWARDS = (
    {"new_ground": 6, "end": 1, "health": 1},
    {"fight": 2, "end": 1, "health": 1},
    {"pickup": 10, "end": 1, "health": 2},
    {"subgoal": 1, "progress": 2, "end": 1, "health": 1},
)
_REACHED_UNITS, _UNITS_A_STEP = 150.0, 48.0


class Steps(NamedTuple):
    """Every tensor is [T, N, ...]."""

    inputs: torch.Tensor
    route: torch.Tensor
    compass: torch.Tensor  # the direction that the compass head is to guess
    choices: torch.Tensor
    used: torch.Tensor
    log_probs: torch.Tensor
    ends: torch.Tensor
    channels: torch.Tensor  # which of the critic's values is the acting workers'
    advantages: torch.Tensor
    returns: torch.Tensor  # the workers', and the task's


class Decisions(NamedTuple):
    """The manager's, a row each."""

    inputs: torch.Tensor
    memory: torch.Tensor
    masks: torch.Tensor
    choices: torch.Tensor
    taught: torch.Tensor
    log_probs: torch.Tensor
    values: torch.Tensor
    route: torch.Tensor
    returns: torch.Tensor


class Rollout(NamedTuple):
    steps: Steps
    memory: torch.Tensor  # from before the first step
    decisions: Decisions | None


def reward_channels(method: Method) -> int:
    return len(_SOL_REWARDS) if method.is_learned and not method.has_targets else 1


class MemoryActor(Actor):
    envs: QuestRewards
    policy: MemoryNetwork

    def __init__(
        self, envs: Any, policy: MemoryNetwork, method: Method, config: MemoryConfig, seed: int
    ) -> None:
        super().__init__(envs, policy)
        self.value_shape = (reward_channels(method) + 1,)
        self._method, self._config, self._rng = method, config, np.random.default_rng(seed)
        self._options, self._route = RunningOptions(method, envs), RouteReader(envs)
        self._memory = torch.zeros(envs.num_envs, policy.memory_size, device=self.device)
        self._type = number_type(policy.precision, self.device)

    def begin(self, observations: Any) -> None:
        self._first_memory, self._decisions = self._memory, list[tuple[torch.Tensor, ...]]()

    def act(self, observations: Any) -> tuple[Any, Columns]:
        options, heads = self._options, doom_heads()
        route = np.column_stack(list(self._route.before_step().values()))
        slots = np.flatnonzero(is_due := options.due(observations))
        inputs = options.begin_step(observations, slots, self._decide(observations, slots, route))
        prepared, logits, features, self._memory = self._forward(inputs, self._memory)
        noise = gumbel_noise(self._rng, logits.shape)
        choices = heads.choose(checked_logits(logits.cpu().numpy()) + noise)
        used = np.ones(choices.shape, bool)
        used[:, -2:] = ~options.idle_workers()
        self._compass = self._taught_direction(observations, route)
        kept = {"route": route, "compass": self._compass, "choices": choices, "used": used}
        kept |= {
            "decides": is_due,
            "channels": options.decisions[:, CHOICE] * (self.value_shape[0] > 2),
        }
        row = {name: self.tensor(array) for name, array in kept.items()}
        row |= {"inputs": prepared, "logits": logits, "features": features}
        return options.pressed(heads.buttons(choices)), row

    def values(self, observations: Any, timed_out: np.ndarray | None = None) -> torch.Tensor:
        slots = np.arange(self.envs.num_envs) if timed_out is None else np.flatnonzero(timed_out)
        inputs = self._options.inputs(observations["awareness"], observations["memory"], slots)
        features = self._forward(inputs, self._memory[self.tensor(slots)])[2]
        route = np.column_stack([self._route.distance(timed_out), self._route.direction(timed_out)])
        return self._critic(features, self.tensor(route))

    def observe(self, observations: Any, ends: np.ndarray, info: dict[str, Any]) -> Columns:
        self._memory = self._memory * self.tensor(~ends)[:, None]
        self._options.restart(ends)
        return {"own_rewards": self.tensor(self._own_rewards(observations).astype(np.float32))}

    def finish(self, columns: Columns, last_values: torch.Tensor) -> Rollout:
        config, ends, channels = self._config, columns["ends"], columns["channels"][..., None]
        values = torch.cat(
            [self._critic(columns.pop("features"), columns["route"]), last_values[None]]
        )
        finals, decides = columns.pop("final_values"), columns.pop("decides")
        # Each option's return follows its own reward, and goes on with its own value where it ends.
        own = values[:-1].gather(2, channels)[..., 0]
        onward = torch.where(ends[..., None], finals, values[1:]).gather(2, channels)[..., 0]
        is_cut = ends | (channels != torch.cat([channels[1:], channels[-1:]]))[..., 0]
        advantages = generalised_advantages(
            rewards=columns.pop("own_rewards") + config.gamma * onward * is_cut,
            values=torch.cat([own, onward[-1:]]),
            ends=is_cut,
            gamma=config.gamma,
            lambda_=config.gae_lambda,
        )
        # The manager discounts once for each decision, however long the option was.
        is_last = torch.cat([decides[1:], torch.zeros_like(decides[:1])])
        task_returns = values[:-1, :, -1] + generalised_advantages(
            rewards=columns.pop("rewards") + finals[..., -1],
            values=values[..., -1],
            ends=ends,
            gamma=torch.where(is_last, config.manager_gamma, 1.0),
            lambda_=torch.where(is_last, config.manager_lambda, 1.0),
        )
        sizes = doom_heads().sizes
        every = distributions.log_probabilities(columns.pop("logits"), sizes)
        steps = Steps(
            log_probs=distributions.log_likelihood(
                every, columns["choices"], sizes, columns["used"]
            ),
            advantages=advantages,
            returns=torch.stack([advantages + own, task_returns], -1),
            **columns,
        )
        if not self._decisions:
            return Rollout(steps, self._first_memory, None)
        rows = (torch.cat(column) for column in zip(*self._decisions, strict=True))
        decisions = Decisions._make([*rows, steps.route[decides], task_returns[decides]])
        return Rollout(steps, self._first_memory, decisions)

    def _decide(self, observations: Any, slots: np.ndarray, route: np.ndarray) -> np.ndarray:
        decisions, manager = np.zeros((len(slots), 3), np.int64), self.policy.manager
        if not len(slots):
            return decisions
        vectors, memory = observations["awareness"][slots], observations["memory"][slots]
        if self._method.has_targets:
            decisions[:, CHOICE] = scripted_choices(vectors, memory)
        if manager is None:
            return decisions
        inputs, state = (
            self.tensor(manager_inputs(vectors, memory)),
            self._memory[self.tensor(slots)],
        )
        masks, sizes = self.tensor(self._options.masks(memory)), head_sizes(self._method)
        with in_precision(self.policy.precision, self.policy):
            logits, features = manager(inputs, state)
            values = manager.critic(features, self.tensor(route[slots]))[:, 0]
        every = distributions.log_probabilities(distributions.masked(logits, masks), sizes)
        noisy = (every + self.tensor(gumbel_noise(self._rng, every.shape))).masked_fill(
            ~masks, -torch.inf
        )
        choices = torch.stack([head.argmax(1) for head in noisy.split(sizes, 1)], 1)
        log_probs = distributions.log_likelihood(every, choices, sizes)
        taught = self.tensor(decisions[:, CHOICE].copy())
        self._decisions.append((inputs, state, masks, choices, taught, log_probs, values))
        return choices.cpu().numpy()

    def _forward(self, inputs: np.ndarray, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        prepared = self.policy.inputs(self.tensor(inputs)).to(self._type)
        with in_precision(self.policy.precision, self.policy):
            (logits,), (features,), memory = self.policy.unroll(prepared[None], memory)
        return prepared, logits, features, memory

    def _critic(self, features: torch.Tensor, route: torch.Tensor) -> torch.Tensor:
        with in_precision(self.policy.precision, self.policy):
            return self.policy.critic(features, route)

    def _taught_direction(self, observations: Any, route: np.ndarray) -> np.ndarray:
        """The true route's; or with the teacher and no target, the way to the script's choice."""
        if self._method.has_targets or not self._config.teacher_weight:
            return route[:, 1:]
        rows = scripted_choices(observations["awareness"], observations["memory"])
        candidates = memory_field(observations["memory"], "candidates")
        ways = candidates[
            np.arange(len(rows)), rows % KEEP, layout.ROUTE_AHEAD : layout.ROUTE_RIGHT + 1
        ]
        return ways * (rows < KEEP)[:, None]

    def _own_rewards(self, observations: Any) -> np.ndarray:
        """What the acting workers earned in the last step."""
        terms, weight, memory = self.envs.terms, self._config.target_reward, observations["memory"]
        if self._method.has_targets:
            units = layout.PROGRESS_SCALE * memory_field(memory, "progress")[:, 0]
            units += _REACHED_UNITS * memory_field(memory, "reached")[:, 0]
            return sum(terms[name] for name in _SURVIVAL) + weight * units
        taught: Any = 0.0
        if self._config.teacher_weight:
            moved = awareness.field(observations["awareness"], "moved")
            taught = weight * _UNITS_A_STEP * (moved * self._compass).sum(1)
        if not self._method.is_learned:
            return sum(terms.values()) + taught
        each = [sum(factor * terms[name] for name, factor in own.items()) for own in _SOL_REWARDS]
        each[0] += taught
        return np.choose(self._options.decisions[:, CHOICE], each)
