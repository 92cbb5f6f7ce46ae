"""Spreading a batch over cores. Kernels release the GIL, so plain threads are enough.

Unlike numba's own pool, this one may be entered from several threads at once, and the serial and
the parallel path share one compiled kernel.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numba

# Below this many matches each, threads cost more than they save.
MATCHES_PER_THREAD = 128
# Threads take parts as they come free, so that one that wakes late does not hold up the step.
PARTS_PER_THREAD = 4


@functools.cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "starmoba")


# A forked child inherits the pool but not its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.cache_clear)


def default_threads(count: int) -> int:
    return min(numba.config.NUMBA_NUM_THREADS, max(count // MATCHES_PER_THREAD, 1))


def share_out(job: Callable[[slice], None], count: int, threads: int) -> None:
    """Call `job` on slices that together cover `range(count)`."""
    if threads == 1:
        job(slice(None))
        return
    size = -(-count // (threads * PARTS_PER_THREAD))
    starts = iter(range(0, count, size))

    def work() -> None:
        for start in starts:
            job(slice(start, start + size))

    helpers = [_workers().submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        wait(helpers)
    for helper in helpers:
        helper.result()
