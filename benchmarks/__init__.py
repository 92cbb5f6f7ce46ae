"""Benchmarks, reports, data sets, speed, and the command line."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doom_hrl_envs.benchmarks.suite.declarations import Training
    from doom_hrl_envs.benchmarks.suite.playing import AgentError
    from doom_hrl_envs.benchmarks.suite.running import benchmark

__all__ = ["AgentError", "Training", "benchmark"]
_HOMES = {"AgentError": "playing", "Training": "declarations", "benchmark": "running"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `stardoom --help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.suite.{_HOMES[name]}"), name)
