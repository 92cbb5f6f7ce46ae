"""Spreading a batch over cores. Kernels release the GIL, so plain threads are enough.

Unlike numba's own pool, this one may be entered from several threads at once, and the serial and
the parallel path share one compiled kernel.
"""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from doom_hrl_envs.core.machine import after_fork

_SMALLEST_PART = 32


@functools.cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "stardoom")


# A forked child inherits the pool but not its threads.
after_fork(_workers.cache_clear)


def run_together(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run the first job on this thread and the others beside it, and return their results."""
    helpers = [_workers().submit(job) for job in jobs[1:]]
    try:
        own = [job() for job in jobs[:1]]
    finally:
        if helpers:
            wait(helpers)
    return own + [helper.result() for helper in helpers]


def _parts(count: int, threads: int) -> list[slice]:
    """Threads take parts as they come free. The parts shrink, so that all finish together."""
    smallest = min(_SMALLEST_PART, -(-count // (4 * threads)))
    parts, start = [], 0
    while start < count:
        parts.append(slice(start, start + max((count - start) // (2 * threads), smallest)))
        start = parts[-1].stop
    return parts


def share_out(job: Callable[[slice], None], count: int, threads: int) -> None:
    """Call `job` on slices that together cover `range(count)`."""
    if threads == 1:
        job(slice(None))
        return
    parts = iter(_parts(count, threads))

    def work() -> None:
        for part in parts:
            job(part)

    run_together([work] * threads)
