"""Benchmarks, reports, data sets, speed, and the command line."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doom_hrl_envs.benchmarks.demos.demo import demo
    from doom_hrl_envs.benchmarks.evaluation.benchmark import benchmark
    from doom_hrl_envs.benchmarks.evaluation.declarations import Training
    from doom_hrl_envs.benchmarks.evaluation.display import Result
    from doom_hrl_envs.benchmarks.evaluation.evaluate import evaluate
    from doom_hrl_envs.benchmarks.evaluation.worker import AgentError
    from doom_hrl_envs.benchmarks.reports.report import Report, report

__all__ = ["AgentError", "Report", "Result", "Training", "benchmark", "demo", "evaluate", "report"]
_HOMES = {
    "AgentError": "evaluation.worker",
    "Report": "reports.report",
    "Result": "evaluation.display",
    "Training": "evaluation.declarations",
    "benchmark": "evaluation.benchmark",
    "demo": "demos.demo",
    "evaluate": "evaluation.evaluate",
    "report": "reports.report",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `stardoom --help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
