"""Running jobs on a Ray cluster, whose nodes share no disk with this machine."""

import contextlib
import functools
import os
import pickle
import sys
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from doom_hrl_envs import __version__
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, RunError

K = TypeVar("K")
# A job whose node or process dies runs again elsewhere, this many times at most.
_RETRIES = 10


def on_cluster(address: str, packed: bytes, jobs: Mapping[K, Any]) -> Iterator[tuple[K, Any]]:
    """Each job is one Ray task, and Ray hands over one result for each, however often it ran.

    A job whose `gpus` is 1 gets a GPU; Ray hides them from any other.
    """
    with _connected(address) as ray:
        gpus = {key: getattr(job, "gpus", 0) for key, job in jobs.items()}
        if any(gpus.values()) and not ray.cluster_resources().get("GPU"):
            print("waiting for a node with a GPU, as the cluster has none", file=sys.stderr)
        task, work = ray.remote(num_cpus=1, max_retries=_RETRIES)(_do), ray.put(packed)
        keys = {
            task.options(num_gpus=gpus[key]).remote(__version__, work, job): key
            for key, job in jobs.items()
        }
        try:
            while keys:
                (ready,), _ = ray.wait(list(keys))
                try:
                    result = ray.get(ready)
                except ray.exceptions.RayTaskError as error:
                    raise error.cause from None
                yield keys.pop(ready), result
        finally:
            for waiting in keys:
                ray.cancel(waiting, force=True)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A connection that the caller has made is used, and left open."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with checks.needs_extra("ray", "a Ray cluster"):
        import ray

    if ray.is_initialized():
        yield ray
        return
    if address.lower() == "local":
        raise InputError("ray needs a running cluster's address; without it, all cores are used")
    ray.init(address, log_to_driver=False, logging_level="error")
    try:
        yield ray
    finally:
        ray.shutdown()


def _do(version: str, packed: bytes, job: Any) -> Any:
    if version != __version__:
        raise RunError(f"a node has doom-hrl-envs {__version__}, and this machine {version}")
    return _unpacked(packed)(job)


@functools.lru_cache(1)
def _unpacked(packed: bytes) -> Any:
    """Ray reuses its processes, so an engine can stay open from job to job."""
    return pickle.loads(packed)
