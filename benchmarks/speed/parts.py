"""The parts of `stardoom speed`, and its report."""

from collections.abc import Callable, Sequence
from typing import Any

from doom_hrl_envs.benchmarks.speed import (
    engines,
    matches,
    memory,
    perception_speed,
    ppg_speed,
    restores,
    sketch_speed,
)
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.machine import describe_machine

PARTS: dict[str, Callable[[float], dict[str, Any]]] = {
    "doom": engines.measure_envs,
    "episodes": engines.measure_episodes,
    "wrappers": engines.measure_wrappers,
    "perception": perception_speed.measure_perception,
    "sketch": sketch_speed.measure_sketch,
    "quests": sketch_speed.measure_quests,
    "restore": restores.measure_restores,
    "moba": matches.measure_moba,
    "training": sketch_speed.measure_training,
    "ppg": ppg_speed.measure_ppg,
    "memory": memory.measure_memory,
}
_USUAL = ("doom", "wrappers", "perception", "sketch", "moba")


def measure(only: Sequence[str] | None, scale: float) -> dict[str, Any]:
    names = [checks.one_of("--only", name.lower(), PARTS) for name in only or _USUAL]
    result = {
        "format": "stardoom-speed",
        "version": 1,
        "machine": describe_machine(),
        "scale": scale,
    }
    for name in names:
        print(name, flush=True)
        result[name] = metrics = PARTS[name](scale)
        for label, rate in metrics.get("steps_per_second", {}).items():
            print(f"  {label:<40} {rate:>10,} steps/s")
        for label, value in metrics.items():
            if isinstance(value, float):
                print(f"  {label.replace('_', ' '):<40} {value:>10}")
    return result
