"""Import paths of earlier releases. Each leads to the module's new place, also in `python -m`."""

import sys
from importlib.abc import InspectLoader, MetaPathFinder
from importlib.machinery import ModuleSpec
from typing import Any

_ROOT = "doom_hrl_envs."
# Old path -> new path. A module inside a listed package moves with it.
MOVED = {
    "actions": "core.actions",
    "agents.episodes": "agents.evaluation.episodes",
    "agents.workers": "agents.scripted.workers",
    "benchmarks.doom.paper": "benchmarks.studies.paper",
    "benchmarks.doom.tiers": "benchmarks.studies.tiers",
    "benchmarks.fidelity": "benchmarks.studies.fidelity",
    "benchmarks.moba.balance": "benchmarks.studies.balance",
    "benchmarks.moba.poster": "benchmarks.studies.poster",
    "doom.geometry": "doom.level.geometry",
    "doom.wad": "doom.maps.wad",
    "registration": "core.registration",
}
# Packages that are gone, and only lead to some of those.
_EMPTY = ("benchmarks.doom", "benchmarks.moba")
_SOURCE = """
import importlib, runpy, sys
if __name__ == "__main__":
    runpy.run_module({0!r}, run_name="__main__", alter_sys=True)
else:
    sys.modules[__name__] = importlib.import_module({0!r})
"""


def _new_path(name: str) -> str | None:
    for old, new in MOVED.items():
        if f"{name}.".startswith(f"{_ROOT}{old}."):
            return name.replace(_ROOT + old, _ROOT + new, 1)
    return None


class _Aliases(MetaPathFinder, InspectLoader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_empty = name in [_ROOT + package for package in _EMPTY]
        return ModuleSpec(name, self, is_package=is_empty) if is_empty or _new_path(name) else None

    def get_source(self, name: str) -> str:
        return _SOURCE.format(new) if (new := _new_path(name)) else ""


def install_aliases() -> None:
    sys.meta_path.insert(0, _Aliases())
