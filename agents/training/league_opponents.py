"""Who plays against the learner in the MOBA: bots, fixed agents, and its past policies."""

import copy
from abc import ABC, abstractmethod

import numpy as np

from doom_hrl_envs.agents.rl.networks import Policy
from doom_hrl_envs.agents.training.checkpoints import Tensors
from doom_hrl_envs.agents.training.policy_actor import Sampler
from doom_hrl_envs.agents.training.task import Task
from doom_hrl_envs.moba.opponents import Opponent

# What is left of a past policy's record after each new match against it.
_KEPT = 0.95


class Player(ABC):
    """Plays the second seat of some matches."""

    @abstractmethod
    def reply(self, views: np.ndarray) -> np.ndarray:
        """Buttons, from the seats' observations."""

    @abstractmethod
    def end(self, ended: np.ndarray, points: np.ndarray) -> None:
        """These matches ended, with these points for the learner, and new ones have begun."""


class FixedPlayer(Player):
    def __init__(self, opponent: Opponent, streams: np.ndarray) -> None:
        self._opponent, self._streams, self._ticks = opponent, streams, np.zeros_like(streams)
        self._memory = np.zeros((len(streams), opponent.memory_size), np.float32)
        self._rng = np.random.default_rng(streams)

    def reply(self, views: np.ndarray) -> np.ndarray:
        self._ticks += 1
        return self._opponent.act(views, self._streams, self._ticks - 1, self._memory)

    def end(self, ended: np.ndarray, points: np.ndarray) -> None:
        self._ticks[ended], self._memory[ended] = 0, 0
        self._streams[ended] = self._rng.integers(2**62, size=ended.sum())


class BotPlayer(FixedPlayer):
    def end(self, ended: np.ndarray, points: np.ndarray) -> None:
        """A bot has no memory, and its ticks only pick random numbers."""


class SharedPast(Player):
    """One past policy plays all the matches, until another takes them over."""

    def __init__(self, policy: Policy, task: Task, count: int, seed: int) -> None:
        self._policy, self._task = copy.deepcopy(policy).requires_grad_(False), task
        self._sampler = Sampler(self._policy, task, count, seed)

    def take_over(self, weights: Tensors) -> None:
        self._policy.load_state_dict(weights)
        self._sampler.memory.zero_()

    def reply(self, views: np.ndarray) -> np.ndarray:
        return self._task.actions(self._sampler.sample(views).choices)

    def end(self, ended: np.ndarray, points: np.ndarray) -> None:
        self._sampler.forget(ended)


class Pool:
    """Past policies, and the learner's fading record against each, by the step when they joined."""

    def __init__(self) -> None:
        self.weights: dict[int, Tensors] = {}
        self.records: dict[int, tuple[float, float]] = {}  # points and matches

    def note(self, member: int, points: float) -> None:
        if member in self.weights:
            won, played = self.records.get(member, (0.0, 0.0))
            self.records[member] = (_KEPT * won + points, _KEPT * played + 1)

    def remove(self, member: int) -> None:
        del self.weights[member]
        self.records.pop(member, None)

    def chances(self, power: float) -> np.ndarray:
        """In proportion to (1 - p) ** power, where p is the learner's share of the points.

        That is prioritised fictitious self-play (Vinyals et al., 2019). A record starts from one
        win and one loss.
        """
        won, played = np.array([self.records.get(member, (0, 0)) for member in self.weights]).T
        priorities = (1 - (won + 1) / (played + 2)) ** power
        return priorities / priorities.sum()


class PrioritisedPast(Player):
    """Each match has one past policy throughout, so that its result counts toward that one."""

    def __init__(
        self, policy: Policy, task: Task, count: int, seed: int, pool: Pool, power: float
    ) -> None:
        self._learner, self._task, self._pool, self._power = policy, task, pool, power
        self._rng, self._samplers = np.random.default_rng([seed, 4]), dict[int, Sampler]()
        self._memory = Sampler(policy, task, count, seed).memory
        self.members = np.full(count, -1)

    def reply(self, views: np.ndarray) -> np.ndarray:
        if (is_new := self.members < 0).any():
            self._draw(is_new)
        choices = np.zeros((len(views), len(self._task.sizes)), np.int64)
        for member, sampler in self._samplers.items():
            seats = np.flatnonzero(self.members == member).tolist()
            sampler.memory = self._memory[seats]
            choices[seats] = sampler.sample(views[seats]).choices
            self._memory[seats] = sampler.memory.to(self._memory.dtype)
        return self._task.actions(choices)

    def end(self, ended: np.ndarray, points: np.ndarray) -> None:
        for seat in np.flatnonzero(ended).tolist():
            self._pool.note(self.members.item(seat), points.item(seat))
            self.members[seat], self._memory[seat] = -1, 0

    def _draw(self, is_new: np.ndarray) -> None:
        chances = self._pool.chances(self._power)
        self.members[is_new] = self._rng.choice(list(self._pool.weights), is_new.sum(), p=chances)
        self._samplers = {
            member: self._samplers.get(member) or self._sampler_of(member)
            for member in np.unique(self.members).tolist()
        }

    def _sampler_of(self, member: int) -> Sampler:
        policy = copy.deepcopy(self._learner).requires_grad_(False)
        policy.load_state_dict(self._pool.weights[member])
        return Sampler(policy, self._task, 0, int(self._rng.integers(2**62)))
