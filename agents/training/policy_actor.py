"""A flat `Policy` at play: sampling its actions, and the rollout that it leaves."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import iterate

from doom_hrl_envs.agents.policies.heads import checked_logits, gumbel_noise
from doom_hrl_envs.agents.rl import distributions
from doom_hrl_envs.agents.rl.devices import in_precision, number_type, tensor_for
from doom_hrl_envs.agents.rl.networks import Policy
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.agents.training.collector import Actor, Columns
from doom_hrl_envs.agents.training.task import Task


@dataclasses.dataclass
class Rollout:
    """T steps of N envs. Every tensor is [T, N, ...], except `memory`.

    Attributes:
        inputs: The observations, as `Policy.prepare` gave them.
        masks: The choices that were available, bool [T, N, logits].
        choices: One for each head, [T, N, heads].
        used: The heads whose choices mattered, bool [T, N, heads].
        log_probs: Of the used heads' choices together, under the policy that played.
        ends: Whether the step ended an episode.
        advantages: GAE's, with time-outs bootstrapped.
        returns: The advantages plus the values.
        memory: The policy's from before the first step, [1, N, memory_size].

    Example:
        >>> rollout = Rollout(*torch.zeros(8, 32, 4), memory=torch.zeros(1, 4, 0))
        >>> [batch.ends.shape for batch in rollout.minibatches(64, np.random.default_rng(0))]
        [torch.Size([1, 64]), torch.Size([1, 64])]
    """

    inputs: torch.Tensor
    masks: torch.Tensor
    choices: torch.Tensor
    used: torch.Tensor
    log_probs: torch.Tensor
    ends: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor
    memory: torch.Tensor

    def map(self, function: Callable[[torch.Tensor], torch.Tensor]) -> Self:
        return type(self)(**{name: function(tensor) for name, tensor in vars(self).items()})

    def take(self, envs: torch.Tensor | slice) -> Self:
        is_slice = isinstance(envs, slice)
        return self.map(lambda t: t[:, envs] if is_slice else t.index_select(1, envs))  # type: ignore[arg-type]

    def minibatches(self, size: int, rng: np.random.Generator) -> Iterator[Self]:
        """Shuffled, with about `size` steps each: whole sequences if there is a memory."""
        rollout = self
        if not self.memory.shape[-1]:
            rollout = dataclasses.replace(self, memory=self.memory.new_zeros(*self.ends.shape, 0))
            rollout = rollout.map(lambda tensor: tensor.flatten(0, 1)[None])
        length, count = rollout.ends.shape
        order = torch.from_numpy(rng.permutation(count)).to(rollout.ends.device)
        return map(rollout.take, order.chunk(max(length * count // size, 1)))


class Sample(NamedTuple):
    inputs: torch.Tensor
    masks: torch.Tensor
    logits: torch.Tensor
    features: torch.Tensor
    choices: np.ndarray


class Sampler:
    """Samples a policy's choices for `count` envs, and keeps its memory of each."""

    def __init__(self, policy: Policy, task: Task, count: int, seed: int) -> None:
        self._policy, self._task, self._rng = policy, task, np.random.default_rng(seed)
        self._borders = np.cumsum(task.sizes)[:-1]
        self.memory = next(policy.parameters()).new_zeros(count, policy.memory_size)

    @torch.no_grad()
    def sample(self, observations: np.ndarray, noise: np.ndarray | None = None) -> Sample:
        inputs, logits, features, self.memory = self.forward(observations, self.memory)
        allowed = self._task.masks(observations)
        masks = tensor_for(self._policy, allowed)
        logits = distributions.masked(logits, masks)
        noise = gumbel_noise(self._rng, logits.shape) if noise is None else noise
        noisy = np.where(allowed, checked_logits(logits.cpu().numpy()) + noise, -np.inf)
        choices = np.stack([head.argmax(1) for head in np.split(noisy, self._borders, 1)], 1)
        return Sample(inputs, masks, logits, features, choices)

    def forward(self, observations: np.ndarray, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        policy = self._policy
        inputs = policy.prepare(tensor_for(policy, observations))
        inputs = inputs.to(number_type(policy.precision, inputs.device))
        with in_precision(policy.precision, policy):
            (logits,), (features,), memory = policy.unroll(inputs[None], memory)
        return inputs, logits, features, memory

    def forget(self, ends: np.ndarray) -> None:
        if self._policy.memory_size:
            self.memory = self.memory * tensor_for(self._policy, ~ends)[:, None]


class PolicyActor(Actor):
    rollout_type: Callable[..., Rollout] = Rollout

    def __init__(self, envs: VectorEnv, policy: Policy, task: Task, seed: int) -> None:
        super().__init__(envs, policy)
        self.task, self._sampler = task, Sampler(policy, task, envs.num_envs, seed)

    def begin(self, observations: Any) -> None:
        self._first_memory = self._sampler.memory[None]

    def act(self, observations: Any) -> tuple[Any, Columns]:
        sample = self._sampler.sample(self.task.flatten(observations))
        used = self.task.used_heads(self.envs, sample.choices)
        kept = {"choices": self.tensor(sample.choices), "used": self.tensor(used)}
        return self.task.actions(sample.choices), sample._asdict() | kept

    def values(self, observations: Any, timed_out: np.ndarray | None = None) -> torch.Tensor:
        memory = self._sampler.memory[slice(None) if timed_out is None else self.tensor(timed_out)]
        features = self._sampler.forward(self.task.flatten(observations), memory)[2]
        return self._critic(features, self.privileged(timed_out))

    def privileged(self, timed_out: np.ndarray | None) -> Columns:
        """What the critic is told beside the features, for the envs that `values` asks about."""
        return {}

    def observe(self, observations: Any, ends: np.ndarray, info: dict[str, Any]) -> Columns:
        self._sampler.forget(ends)
        return {}

    def finish(self, columns: Columns, last_values: torch.Tensor) -> Rollout:
        config, sizes = self.task.config, self.task.sizes
        told = {name: columns[name] for name in self.privileged(None)}
        values = self._critic(columns.pop("features"), told)
        advantages = generalised_advantages(
            rewards=columns.pop("rewards") + config.gamma * columns.pop("final_values"),
            values=torch.cat([values, last_values[None]]),
            ends=columns["ends"],
            gamma=config.gamma,
            lambda_=config.gae_lambda,
        )
        every = distributions.log_probabilities(columns.pop("logits"), sizes)
        return self.rollout_type(
            log_probs=distributions.log_likelihood(
                every, columns["choices"], sizes, columns["used"]
            ),
            advantages=advantages,
            returns=advantages + values,
            memory=self._first_memory,
            **columns,
        )

    def _critic(self, features: torch.Tensor, privileged: Columns) -> torch.Tensor:
        with in_precision(self.policy.precision, self.policy):
            return self.policy.value(features, **privileged)


class TorchAgent:
    """A policy as an `Agent`, for a game whose flat observation is all of its observation."""

    def __init__(self, policy: Policy, task: Task) -> None:
        self._policy, self._task = policy, task

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._envs, self._sampler = envs, Sampler(self._policy, self._task, envs.num_envs, 0)
        self._rngs = [np.random.default_rng(0) for _ in range(envs.num_envs)]
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._sampler.memory[slot], self._rngs[slot] = 0, np.random.default_rng(seed)

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        envs, width = self._envs, sum(self._task.sizes)
        each = iterate(envs.observation_space, observations)
        flat = np.array([spaces.flatten(envs.single_observation_space, one) for one in each], "f4")
        noise = np.stack([gumbel_noise(rng, [width]) for rng in self._rngs])
        return self._task.actions(self._sampler.sample(flat, noise).choices)
