"""The threads that drive a vector env's engines.

A step is eight messages between a thread and its engine. When both stay on one core, each message
is a cheap switch there, instead of the slow waking of another core.
"""

import contextlib
import os
import queue
import threading
import weakref
from collections.abc import Callable

from doom_hrl_envs.core.machine import core_count, usable_cores


class EngineThreads:
    """Runs `job(slot)` for every slot. A slot always goes to the same thread."""

    def __init__(self, slots: int, threads: int | None) -> None:
        cores = usable_cores()
        count = min(slots, threads or core_count())
        # With cores to spare, several vector envs would all crowd onto the first ones.
        pins = hasattr(os, "sched_setaffinity") and count >= len(cores)
        self.pid = os.getpid()
        self._threads = [
            _EngineThread(range(i, slots, count), cores[i % len(cores)] if pins else None)
            for i in range(count)
        ]
        self.close = weakref.finalize(self, _stop, self._threads)

    def run(self, job: Callable[[int], object]) -> None:
        finished: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        for thread in self._threads:
            thread.jobs.put((job, finished))
        for error in [finished.get() for _ in self._threads]:
            if error is not None:
                raise error

    def wait(self) -> None:
        """Let a job finish whose caller was interrupted."""
        self.run(lambda _: None)


class _EngineThread:
    def __init__(self, slots: range, core: int | None) -> None:
        self.jobs: queue.SimpleQueue = queue.SimpleQueue()
        self._slots, self._core = slots, core
        threading.Thread(target=self._work, name="stardoom-engines", daemon=True).start()

    def _work(self) -> None:
        if self._core is not None:
            # Applies to this thread alone, and to the engines that it starts.
            with contextlib.suppress(OSError):
                os.sched_setaffinity(0, {self._core})
        if hasattr(os, "SCHED_BATCH"):
            # Then a message wakes the other side only once the sender waits, and holds no lock.
            with contextlib.suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        while self._do(self.jobs.get()):
            pass

    def _do(self, order: tuple[Callable[[int], object], queue.SimpleQueue] | None) -> bool:
        if order is None:
            return False
        job, finished = order
        first_error = None
        for slot in self._slots:
            try:
                job(slot)
            except Exception as error:
                first_error = first_error or error
        finished.put(first_error)
        return True


def _stop(threads: list[_EngineThread]) -> None:
    for thread in threads:
        thread.jobs.put(None)
