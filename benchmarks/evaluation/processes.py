"""One Doom job in several processes, each of which takes a new episode whenever a slot is free."""

import contextlib
import math
from collections.abc import Callable

from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, Evaluator, Job, Plan, Slots
from doom_hrl_envs.agents.policies.aware import AwareAgent
from doom_hrl_envs.agents.protocol import Agent, wrappers_of
from doom_hrl_envs.agents.scripted.privileged import PrivilegedAgent
from doom_hrl_envs.benchmarks.evaluation.near_exit import NearExit
from doom_hrl_envs.benchmarks.evaluation.traces import Trace
from doom_hrl_envs.benchmarks.evaluation.worker import repeatable
from doom_hrl_envs.benchmarks.parallel import can_be_copied, run_jobs, worker_count
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.registration import SKETCH_ID

# The wrappers' work in Python is by the batch, so a few slots share it. More lengthen the tail.
_ENGINE_SLOTS, _SKETCH_SLOTS, _MOST_ENGINES = 6, 32, 16


def play_in_processes(
    agent: Agent, job: Job, workers: int | None, nearing: bool, on_episode: Callable[[], None]
) -> list[Episode]:
    """The job's episodes, in its order. By default an agent that cannot be copied gets one."""
    count = worker_count(workers, len(job.plans))
    if workers is None and count > 1 and not can_be_copied(agent):
        count = 1
    # Any other agent may draw from a global generator, which only an episode alone can seed.
    is_batched = isinstance(agent, AwareAgent) and not wrappers_of(agent)
    most = (_SKETCH_SLOTS if job.env == SKETCH_ID else _ENGINE_SLOTS) if is_batched else 1
    if isinstance(agent, PrivilegedAgent) and count == 1:  # its own threads share out the slots
        most = min(core_count(), _MOST_ENGINES)
    player = _Player(
        agent, job._replace(slots=min(most, math.ceil(len(job.plans) / count))), nearing
    )
    # Later levels take longer, and a long episode that starts last keeps one core alone at work.
    order = {index: index for index in reversed(range(len(job.plans)))}
    played: dict[int, Episode] = {}
    with contextlib.closing(run_jobs(player, order, count)) as finished:
        for _, ended in finished:
            played |= ended
            for _ in ended:
                on_episode()
    return [played[index] for index in range(len(job.plans))]


class _Player:
    """Takes the job's episodes by their places, and returns those that ended to make room."""

    def __init__(self, agent: Agent, job: Job, nearing: bool) -> None:
        self._job, self._nearing = job, nearing
        self._evaluator = Evaluator(agent, self._observer)
        self._waiting: dict[int, Plan] = {}
        self._slots: Slots | None = None

    def __call__(self, index: int) -> dict[int, Episode]:
        self._waiting[index] = self._job.plans[index]
        room = len(self._slots.free) if self._slots else self._job.slots
        return self._advance() if len(self._waiting) == room else {}

    def finish(self) -> dict[int, Episode]:
        ended: dict[int, Episode] = {}
        while self._waiting or (self._slots and self._slots.busy):
            ended |= self._advance()
        return ended

    def close(self) -> None:
        self._evaluator.close()

    def _observer(self, envs: VectorEnv) -> Trace:
        return Trace(NearExit(envs) if self._nearing else envs, self._evaluator.agent)

    def _advance(self) -> dict[int, Episode]:
        evaluator, starting, self._waiting = self._evaluator, self._waiting, {}
        with repeatable(next((plan.seed for plan in starting.values()), 0)):
            if self._slots is None:
                evaluator.open(self._job._replace(slots=len(starting)))
                self._slots = Slots(evaluator.agent, evaluator.envs)
            if starting:
                self._slots.start(starting)
            ended = self._slots.advance()
        return {n: evaluator.record(self._job.labels[n], slot, info) for n, slot, info in ended}
