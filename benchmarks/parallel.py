"""Running jobs in this process, in one process per core, or on a Ray cluster."""

import contextlib
import multiprocessing
import os
import pickle
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from loky import ProcessPoolExecutor

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import core_count, usable_cores

K = TypeVar("K")
MAX_WORKERS = 256
_own_work: Any = None


def run_jobs(
    work: Callable[[Any], Any], jobs: Mapping[K, Any], workers: int | None, ray: str | None = None
) -> Generator[tuple[Any, Any], None, None]:
    """Each job's key and result, once each, in the order in which they finish.

    Each process gets one copy of `work`, which may keep things from job to job, and have a `close`.
    Off a cluster it may have a `finish`, whose result comes after its last job, with the key None.
    """
    if ray and workers is not None:
        raise InputError("with ray, the cluster's CPUs set the number of workers; leave it out")
    count = worker_count(workers, len(jobs))
    if ray:
        from doom_hrl_envs.benchmarks.cluster import on_cluster

        yield from on_cluster(ray, _packed(work), jobs)
    elif count > 1:
        yield from _in_processes(_packed(work), jobs, count, hasattr(work, "finish"))
    else:
        try:
            yield from ((key, work(job)) for key, job in jobs.items())
            if hasattr(work, "finish"):
                yield None, work.finish()
        finally:
            getattr(work, "close", bool)()


def worker_count(workers: int | None, jobs: int) -> int:
    count = core_count() if workers is None else workers
    return min(checks.whole_number("workers", count, 1, MAX_WORKERS), jobs)


def can_be_copied(work: Any) -> bool:
    try:
        _packed(work)
    except InputError:
        return False
    return True


def in_order(
    work: Callable[[Any], Any], jobs: Sequence[Any], workers: int | None, ray: str | None
) -> Iterator[Any]:
    """As `run_jobs`, but only the results, and in the jobs' order."""
    early: dict[int, Any] = {}
    with contextlib.closing(run_jobs(work, dict(enumerate(jobs)), workers, ray)) as finished:
        for number in range(len(jobs)):
            while number not in early:
                early.update([next(finished)])
            yield early.pop(number)


def _packed(work: Any) -> bytes:
    """With the code of the user's own modules, which another machine does not have."""
    own = [module for module in list(sys.modules.values()) if _is_users(module)]
    with contextlib.ExitStack() as stack:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(work)
        except Exception as error:  # pickling fails in many ways
            raise InputError(
                f"the agent cannot be copied to other processes ({error}); use one worker"
            ) from None


def _is_users(module: Any) -> bool:
    facts = getattr(module, "__dict__", {})
    name, file = facts.get("__name__", ""), facts.get("__file__") or ""
    is_library = "-packages" in file or name.startswith("doom_hrl_envs") or name == "__main__"
    is_local = file.endswith(".py") and Path(file).is_relative_to(Path.cwd())
    is_pythons = name.partition(".")[0] in sys.stdlib_module_names
    return is_local and not (is_library or is_pythons) and sys.modules.get(name) is module


def _in_processes(
    packed: bytes, jobs: Mapping[K, Any], count: int, finishes: bool
) -> Iterator[tuple[Any, Any]]:
    cores, waiting = usable_cores(), iter(jobs.items())
    # With cores to spare, several commands would all crowd onto the first ones.
    shares = [[cores[n % len(cores)]] if count >= len(cores) else cores for n in range(count)]
    # Nothing is sent through it. It closes when this process ends, however that comes.
    parent_end, lifeline = multiprocessing.Pipe(duplex=False)
    pools = [
        ProcessPoolExecutor(1, initializer=_start, initargs=(packed, share, parent_end))
        for share in shares
    ]
    running: dict[Future, tuple[K | None, Any]] = {}
    unfinished = set(pools if finishes else ())

    def hand_out(pool: Any) -> None:
        if entry := next(waiting, None):
            running[pool.submit(_do, entry[1])] = (entry[0], pool)
        elif pool in unfinished:
            unfinished.remove(pool)
            running[pool.submit(_finish)] = (None, pool)

    try:
        for pool in pools:
            hand_out(pool)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key, pool = running.pop(future)
                result = future.result()
                hand_out(pool)
                yield key, result
        wait([pool.submit(_close) for pool in pools])
        for pool in pools:
            pool.shutdown()
    finally:
        # loky's own killing would also take the processes that clean up after the engines.
        lifeline.close()
        for pool in pools:
            pool.shutdown()
        parent_end.close()


def _exit_with(parent_end: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        parent_end.recv()
    os._exit(1)


def _finish() -> Any:
    return _own_work.finish()


def _close() -> None:
    getattr(_own_work, "close", bool)()


def _start(packed: bytes, cores: list[int], parent_end: Connection) -> None:
    global _own_work
    threading.Thread(target=_exit_with, args=(parent_end,), daemon=True).start()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, cores)
    _own_work = packed


def _do(job: Any) -> Any:
    global _own_work
    # Here, so that a failure reaches the caller with its cause.
    if isinstance(_own_work, bytes):
        _own_work = pickle.loads(_own_work)
    return _own_work(job)
