"""Timing several things side by side."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.machine import usable_cores

ROUNDS = 20
# Fields of /proc/PID/stat, counted from the end of the name.
_USER_TIME, _SYSTEM_TIME = 11, 12
# Plays one round's steps, and returns their number.
Runner = Callable[[], int]


def time_side_by_side(runners: dict[str, Runner]) -> dict[str, int]:
    """Steps per second. Runners take turns, so that a busy spell slows them alike."""
    steps, seconds = dict.fromkeys(runners, 0), dict.fromkeys(runners, 0.0)
    for runner in runners.values():
        runner()
    for _ in range(ROUNDS):
        for name, runner in runners.items():
            start = time.perf_counter()
            steps[name] += runner()
            seconds[name] += time.perf_counter() - start
    return {name: round(steps[name] / seconds[name]) for name in runners}


def share_of_cpu(pids: list[int], runner: Runner) -> float:
    """The CPU time of these processes under a runner, as a share of theirs and this one's."""

    def seconds() -> np.ndarray:
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
        ticks = sum(int(stat[_USER_TIME]) + int(stat[_SYSTEM_TIME]) for stat in stats)
        return np.array([ticks / os.sysconf("SC_CLK_TCK"), time.process_time()])

    before = seconds()
    for _ in range(ROUNDS):
        runner()
    theirs, own = seconds() - before
    return float(theirs / (theirs + own))


def scaled(steps: int, scale: float) -> int:
    return max(round(steps * scale), 1)


def random_buttons(rng: np.random.Generator, *batch: int) -> np.ndarray:
    return rng.integers(2, size=(*batch, len(DOOM_ACTIONS.buttons)), dtype=np.int8)


def single_runner(env: Any, steps: int) -> Runner:
    rng = np.random.default_rng(0)
    env.reset(seed=0)

    def run() -> int:
        for buttons in random_buttons(rng, steps):
            if any(env.step(buttons)[2:4]):
                env.reset()
        return steps

    return run


def vector_runner(envs: Any, steps: int) -> Runner:
    rng = np.random.default_rng(0)
    envs.reset(seed=0)

    def run() -> int:
        for buttons in random_buttons(rng, steps, envs.num_envs):
            envs.step(buttons)
        return steps * envs.num_envs

    return run


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and the engines that it starts, on a single core."""
    cores = usable_cores()
    os.sched_setaffinity(0, cores[:1])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
