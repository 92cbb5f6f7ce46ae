"""Timing several things side by side."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.machine import usable_cores

ROUNDS = 20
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
