"""Benchmarks, reports, data sets, speed, and the command line."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doom_hrl_envs.benchmarks.evaluation.benchmark import benchmark
    from doom_hrl_envs.benchmarks.evaluation.declarations import Training
    from doom_hrl_envs.benchmarks.evaluation.worker import AgentError

__all__ = ["AgentError", "Training", "benchmark"]
_HOMES = {"AgentError": "worker", "Training": "declarations", "benchmark": "benchmark"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `stardoom --help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.evaluation.{_HOMES[name]}"), name)
