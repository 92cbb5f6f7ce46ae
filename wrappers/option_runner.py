"""Combined options in a batch of envs, one game step at a time."""

import copy
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.actions import ActionLayout
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.wrappers import workers as combining
from doom_hrl_envs.wrappers.option_trace import OptionTrace
from doom_hrl_envs.wrappers.workers import MAX_WORKERS, Worker

IDLE = -1


class Transitions(NamedTuple):
    """A worker's game steps, one row each. `probabilities` is 1 where its policy gave choices."""

    envs: np.ndarray
    observations: Any
    heard: dict[str, np.ndarray]
    choices: np.ndarray
    probabilities: np.ndarray
    extrinsic: np.ndarray
    intrinsic: np.ndarray
    next_observations: Any
    terminated: np.ndarray
    truncated: np.ndarray
    option_ended: np.ndarray


class OptionRunner:
    """Call `see` with each new batch of observations, then `act`, step the envs, and `settle`."""

    noun = "worker"

    def __init__(
        self, layout: ActionLayout, workers: Sequence[Worker], envs: int, gamma: float, masks: bool
    ) -> None:
        self._layout, self.workers = layout, tuple(workers)
        self._order, names, self._draw_count = self._arrange()
        self._gamma = checks.number("gamma", gamma, 0, 1)
        self._uses_masks = checks.one_of("masks", masks, (True, False))
        self.count, self.trace = len(names), OptionTrace(names, envs)
        self._taking_part = np.zeros((envs, len(self.workers)), bool)
        self.is_running = np.zeros(envs, bool)
        self._envs = envs
        self._rngs: list[Any] = [None] * envs
        self._options, self._lengths = np.zeros((2, envs), np.int64)
        self._returns, self._probabilities = np.zeros(envs), np.ones(envs)
        self._memories = [np.zeros((envs, w.memory_size), np.float32) for w in self.workers]
        self._observations: Any = None
        self._can_start: np.ndarray | None = None

    def restart(self, mask: np.ndarray, seed: Any) -> None:
        batching.reseed(self._rngs, seed, mask, stream=1)
        self.is_running &= ~mask
        self._end_episodes(mask)

    def see(self, observations: Any) -> None:
        self._observations, self._can_start = observations, None

    def masks(self) -> np.ndarray:
        """[N, options]. An env in the middle of an option has just that one."""
        running = np.arange(self.count) == self._options[:, None]
        return np.where(self.is_running[:, None], running, self._open_options())

    def saved(self, slot: int) -> Any:
        return copy.deepcopy([part[slot] for part in self._by_env()])

    def restore(self, saved: list[Any]) -> None:
        self._end_episodes(np.ones(self._envs, bool))
        for slot, values in enumerate(copy.deepcopy(saved)):
            for part, value in zip(self._by_env(), values, strict=True):
                part[slot] = value

    def act(self, options: Any, is_live: np.ndarray) -> np.ndarray:
        """The buttons for one step. Envs with no running option start theirs, less any worker
        that cannot start."""
        options, starts = self._checked(options), is_live & ~self.is_running
        if starts.any():
            options, members = self._started(options)
            self._options[starts], self._taking_part[starts] = options[starts], members[starts]
            self._lengths[starts], self._returns[starts], self._probabilities[starts] = 0, 0, 1
            self.is_running |= starts
        count = len(self.workers)
        self._members = self._taking_part & is_live[:, None]
        self._draws = np.zeros((self._envs, self._draw_count + 1))
        for slot in np.flatnonzero(is_live).tolist():
            self._rngs[slot].random(out=self._draws[slot])
        self._choices = {worker.name: np.full(self._envs, IDLE) for worker in self.workers}
        self._chances = np.ones((self._envs, count))
        buttons = np.zeros((self._envs, len(self._layout.buttons)), np.int8)
        for index in self._order:
            if self._members[:, index].any() or self.workers[index].memory_size:
                self._choose(index, buttons, is_live)
        self._probabilities *= combining.combined_probability(self._members, self._chances)
        return buttons

    def settle(
        self,
        after: Any,
        rewards: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
        info: dict[str, Any],
    ) -> tuple[dict[str, np.ndarray], dict[str, Transitions]]:
        """Account for the step. Returns `info["option"]` and the active workers' transitions."""
        is_live = self.is_running.copy()
        self._returns += np.where(is_live, self._gamma**self._lengths * rewards, 0)
        self._lengths += is_live
        chances = np.column_stack([self._stopping(k, after) for k in range(len(self.workers))])
        stops = self._draws[:, -1] < combining.combined_termination(self._members, chances)
        ended = is_live & (stops | terminated | truncated)
        self.is_running &= ~ended
        self.trace.add(np.flatnonzero(ended), self._options[ended], self._lengths[ended])
        self._end_episodes(terminated | truncated)
        transitions = {}
        for index, worker in enumerate(self.workers):
            if len(slots := np.flatnonzero(self._members[:, index])):
                choices = self._choices[worker.name]
                row = Transitions(
                    envs=np.arange(self._envs),
                    observations=self._observations,
                    heard=self._heard(worker),
                    choices=choices,
                    probabilities=self._chances[:, index],
                    extrinsic=rewards,
                    intrinsic=self._own_reward(worker, info),
                    next_observations=after,
                    terminated=terminated,
                    truncated=truncated,
                    option_ended=ended,
                )
                transitions[worker.name] = Transitions(*batching.take(tuple(row), slots))
        return self.report(is_live, ended), transitions

    def report(self, is_live: Any = False, ended: Any = False) -> dict[str, np.ndarray]:
        lengths = self._lengths * is_live
        return {
            "index": self._options * is_live,
            "length": lengths,
            "reward": np.where(is_live, self._returns, 0.0),
            "discount": self._gamma**lengths,
            "probability": np.where(is_live, self._probabilities, 1.0),
            "ended": np.zeros(self._envs, bool) | ended,
        }

    def _arrange(self) -> tuple[list[int], list[str], int]:
        """The order of acting, the options' names, and the random numbers that choices need."""
        order, count = _acting_order(self._layout, self.workers), len(self.workers)
        names = np.array([worker.name for worker in self.workers])
        members = combining.members_of(np.arange(2**count), count)
        return order, ["+".join(names[chosen]) or "none" for chosen in members], count

    def _open_options(self) -> np.ndarray:
        return combining.combined_initiation(self._starters())

    def _started(self, options: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each env would start, and the workers in it."""
        options = options & combining.option_of(self._starters())
        return options, combining.members_of(options, len(self.workers))

    def _by_env(self) -> list[Any]:
        running = [self.is_running, self._options, self._taking_part, self._lengths, self._returns]
        return [*running, self._probabilities, self._rngs, *self._memories]

    def _end_episodes(self, mask: np.ndarray) -> None:
        self.trace.end_episodes(mask)
        for memory in self._memories:
            memory[mask] = 0

    def _checked(self, options: Any) -> np.ndarray:
        given = np.asarray(options)
        is_number = given.shape == (self._envs,) and given.dtype.kind in "biuf"
        if not is_number or not ((given >= 0) & (given < self.count) & (given % 1 == 0)).all():
            raise InputError(
                f"each env's option must be one whole number from 0 to {self.count - 1}; "
                f"got {options!r}"
            )
        return given.astype(np.int64)

    def _starters(self) -> np.ndarray:
        if self._observations is None:
            raise gym.error.ResetNeeded("no episode is running; call reset() first")
        if self._can_start is None:
            can_start = np.ones((self._envs, len(self.workers)), bool)
            for index, worker in enumerate(self.workers):
                if self._uses_masks and worker.initiation:
                    answer = worker.initiation(self._observations)
                    can_start[:, index] = self._column(answer, worker, "initiation") >= 0.5
            self._can_start = can_start
        return self._can_start

    def _owner(self, worker: Worker) -> str:
        return f"{self.noun} {worker.name!r}"

    def _heard(self, worker: Worker) -> dict[str, np.ndarray]:
        return {name: self._choices[name] for name in worker.listens}

    def _ask(self, index: int, is_live: np.ndarray) -> np.ndarray:
        worker, memory = self.workers[index], self._memories[index]
        if not worker.memory_size:
            return np.asarray(worker.policy(self._observations, **self._heard(worker)))
        answer = worker.policy(self._observations, memory=memory.copy(), **self._heard(worker))
        if not (isinstance(answer, tuple) and np.shape(answer[-1]) == memory.shape):
            raise InputError(
                f"the policy of {self._owner(worker)} must give its choices and a memory of shape "
                f"{memory.shape}"
            )
        memory[is_live] = np.asarray(answer[1])[is_live]
        return np.asarray(answer[0])

    def _choose(self, index: int, buttons: np.ndarray, is_live: np.ndarray) -> None:
        worker, is_member = self.workers[index], self._members[:, index]
        table = _table(self._layout, worker)
        given = self._ask(index, is_live)
        if given.shape == (self._envs, len(table)):
            totals = given.cumsum(axis=1)
            if not ((given >= 0).all() and np.allclose(totals[:, -1], 1, atol=1e-3)):
                raise InputError(f"the probabilities of {self._owner(worker)} must sum to 1")
            choices = (totals <= self._draws[:, index, None] * totals[:, -1:]).sum(axis=1)
            self._chances[:, index] = given[np.arange(self._envs), choices]
        elif given.shape == (self._envs,) and np.isin(given, np.arange(len(table))).all():
            choices = given.astype(np.int64)
        else:
            raise InputError(
                f"the policy of {self._owner(worker)} must give {self._envs} choices from 0 to "
                f"{len(table) - 1}, or probabilities of shape {(self._envs, len(table))}; "
                f"got {given!r}"
            )
        self._choices[worker.name] = np.where(is_member, choices, IDLE)
        if isinstance(worker.subspace, str):
            buttons[is_member, self._layout.span(worker.subspace)] = table[choices[is_member]]

    def _stopping(self, index: int, after: Any) -> np.ndarray:
        worker = self.workers[index]
        is_capped = (self._lengths >= worker.max_steps).astype(float)
        if worker.termination is None or not self._members[:, index].any():
            return is_capped
        chances = self._column(worker.termination(self._observations, after), worker, "termination")
        if not ((chances >= 0) & (chances <= 1)).all():
            raise InputError(f"the termination of {self._owner(worker)} must lie from 0 to 1")
        return np.maximum(chances, is_capped)

    def _own_reward(self, worker: Worker, info: dict[str, Any]) -> np.ndarray:
        if worker.reward is None:
            return self._column(info.get("intrinsic", {}).get(worker.name, 0.0), worker, "reward")
        rewards = worker.reward(self._observations, self._choices[worker.name], info)
        return self._column(rewards, worker, "reward")

    def _column(self, values: Any, worker: Worker, part: str) -> np.ndarray:
        column = np.asarray(values, float)
        if column.shape not in ((), (self._envs,)):
            raise InputError(
                f"the {part} of {self._owner(worker)} must give shape {(self._envs,)}; "
                f"got {column.shape}"
            )
        return np.full(self._envs, column)


def _table(layout: ActionLayout, worker: Worker) -> np.ndarray:
    """The buttons of each of the worker's choices."""
    if isinstance(worker.subspace, str):
        return next(s.choices for s in layout.subspaces if s.name == worker.subspace)
    return np.zeros((worker.subspace, 0), np.int8)


def _acting_order(layout: ActionLayout, workers: tuple[Worker, ...]) -> list[int]:
    """Each worker after those it listens to. Refuses workers that cannot be combined."""
    checks.whole_number("the number of workers", len(workers), 1, MAX_WORKERS)
    for worker in workers:
        if not isinstance(worker, Worker):
            raise UsageError(f"workers must be a list of Worker; got {worker!r}")
    names = [worker.name for worker in workers]
    subspaces = [worker.subspace for worker in workers if isinstance(worker.subspace, str)]
    for what, values in (("name", names), ("subspace", subspaces)):
        for value in values:
            if values.count(value) > 1:
                raise InputError(f"two workers have the {what} {value!r}")
    for subspace in subspaces:
        layout.span(subspace)
    for worker in workers:
        for name in worker.listens:
            checks.one_of(f"what worker {worker.name!r} listens to", name, names)
    try:
        order = TopologicalSorter({worker.name: worker.listens for worker in workers})
        return [names.index(name) for name in order.static_order()]
    except CycleError as error:
        raise InputError(f"workers listen to each other in a circle: {error.args[1]}") from None
