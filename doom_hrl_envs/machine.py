"""The hardware and versions behind a result."""

import contextlib
import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

from doom_hrl_envs import __version__

_LIBRARIES = ("gymnasium", "vizdoom", "numpy", "numba", "onnxruntime", "torch")


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def describe_machine() -> dict[str, Any]:
    versions = {"doom-hrl-envs": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return {"processor": _processor(), "cores": len(usable_cores()), "versions": versions}


def _processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
