"""The hardware and versions behind a result."""

import contextlib
import os
import platform
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from doom_hrl_envs import __version__

_LIBRARIES = ("gymnasium", "vizdoom", "numpy", "numba", "onnxruntime", "torch")


def after_fork(function: Callable[[], object]) -> None:
    """Call `function` in each forked child, on the systems that fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=function)


def core_count() -> int:
    """How many cores this process can keep busy, within its affinity and its cgroup's quota."""
    # Imported late, as a single env starts faster without it.
    import loky

    return loky.cpu_count()


def usable_cores() -> list[int]:
    """The cores that this process may run on. A quota may allow fewer at once."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def describe_machine() -> dict[str, Any]:
    versions = {"doom-hrl-envs": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return {"processor": _processor(), "cores": core_count(), "versions": versions}


def _processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
