"""Import paths of earlier releases. Each leads to the module's new place, also in `python -m`."""

import sys
from importlib.abc import InspectLoader, MetaPathFinder
from importlib.machinery import ModuleSpec
from typing import Any

_ROOT = "doom_hrl_envs."
# (old package, new package) -> the modules that moved, as `name` or `old name:new name`
_MOVES = {
    ("", "core"): (
        "actions batching checks compiled files machine onnx_models progress registration screen "
        "settings_files threads window"
    ),
    ("doom", "doom.maps"): "wad mapdata things feats:unlocks",
    ("doom", "doom.level"): "geometry grid planar planning:planner structure picture quests",
    ("signals", "doom.level"): "level:arrays survey:builder outlines scenarios doors",
    ("doom", "doom.engine"): "supervisor reaper watcher bundle:game_files crew:threads",
    ("signals", "doom.sensors"): "sensor boxes percept encoding:encoder overlay",
    ("signals", "signals"): "dice:rng",
    ("sketch", "sketch"): (
        "faults:sensor_noise glances:sight_cache prefetching:prefetch stepping:episodes"
    ),
    ("moba", "moba.rules"): (
        "arena:lane combat economy minions movement orders scoring skills tick towers upkeep vision"
    ),
    ("moba", "moba.bots"): "bot_senses:senses",
    ("wrappers.perception", "wrappers.perception"): "doubts:tool_filter",
    ("agents.common", "agents.rl"): (
        "distributions losses returns gru muon:optimizers devices doom_networks:networks"
    ),
    ("agents.common", "agents.training"): (
        "checkpoints config doom_stages exporting:onnx_export run"
    ),
    ("agents", "agents.scripted"): "simple privileged workers",
    ("agents.expert", "agents.scripted.expert"): (
        "agent belief errands:detours planner routes tactics"
    ),
    ("agents", "agents.policies"): (
        "aware heads moba_players:moba pixel_policy policy:flat_policy adapters"
    ),
    ("agents", "agents.evaluation"): "episodes scores:metrics",
    ("agents.perception", "agents.perception"): "collecting:collector fitting:supervised",
    ("agents.doomnet", "agents.doomnet"): "observing:observations",
    ("agents.starnet", "agents.starnet"): "replaying:replay",
    ("benchmarks", "benchmarks.cli"): "options training_commands",
    ("benchmarks.doom", "benchmarks.cli"): "map_commands perception_commands",
    ("benchmarks.suite", "benchmarks.cli"): "commands:benchmark_commands",
    ("benchmarks", "benchmarks"): "spreading:parallel",
    ("benchmarks", "benchmarks.evaluation"): "statistics",
    ("benchmarks.suite", "benchmarks.evaluation"): (
        "declarations playing:worker protocols results running:benchmark"
    ),
    ("benchmarks.doom", "benchmarks.evaluation"): (
        "evaluation:doom_evaluation players perception nearing:near_exit"
    ),
    ("benchmarks.moba", "benchmarks.evaluation"): "evaluation:moba_evaluation",
    ("benchmarks.doom", "benchmarks.demos"): "demo:doom_video keyboard:doom_keyboard",
    ("benchmarks.moba", "benchmarks.demos"): "commands:moba_demos keyboard:moba_keyboard",
    ("benchmarks.doom", "benchmarks.studies"): "tiers manager_choices paper",
    ("benchmarks.moba", "benchmarks.studies"): "balance poster",
    ("benchmarks", "benchmarks.studies"): "fidelity",
    ("benchmarks.reports", "benchmarks.reports"): "spelling:table_formats writing:report",
    ("benchmarks.speed", "benchmarks.speed"): (
        "racing:timer rivals:stock_envs sketching:sketch_speed perceiving:perception_speed "
        "moba_learners:ppg_speed"
    ),
    ("agents.sb3", "agents"): "stored:sb3_files",
}
# A module inside one of these moves with it.
MOVED = {
    f"{old}.{name.split(':')[0]}".lstrip("."): f"{new}.{name.split(':')[-1]}"
    for (old, new), names in _MOVES.items()
    for name in names.split()
}
# Packages that are gone, and only lead to some of those.
_EMPTY = (
    "agents.common",
    "agents.expert",
    "benchmarks.doom",
    "benchmarks.moba",
    "benchmarks.suite",
)
_SOURCE = """
import importlib, runpy, sys
if __name__ == "__main__":
    runpy.run_module({0!r}, run_name="__main__", alter_sys=True)
else:
    sys.modules[__name__] = importlib.import_module({0!r})
"""


def _new_path(name: str) -> str | None:
    path = name.removeprefix(_ROOT)
    package, _, module = path.rpartition(".")
    if path in MOVED:
        return _ROOT + MOVED[path]
    return f"{_ROOT}{MOVED[package]}.{module}" if package in MOVED else None


class _Aliases(MetaPathFinder, InspectLoader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(_ROOT):
            return None
        is_empty = name.removeprefix(_ROOT) in _EMPTY
        return ModuleSpec(name, self, is_package=is_empty) if is_empty or _new_path(name) else None

    def get_source(self, name: str) -> str:
        return _SOURCE.format(new) if (new := _new_path(name)) else ""


def install_aliases() -> None:
    sys.meta_path.insert(0, _Aliases())
