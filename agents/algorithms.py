"""The table of what `stardoom train` can train."""

import pkgutil
from pathlib import Path
from typing import Any

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.core.import_paths import import_path, is_import_path

# name -> (an `Algorithm` in this package, or a network's module; the extra that it needs)
_ALGORITHMS = {
    "ppo": ("ppo.algorithm:PPO", "agents"),
    "starnet": ("starnet.algorithm:StarNetAlgorithm", "agents"),
    "ppg": ("ppg.algorithm:PPG", "agents"),
    "starnet-moba": ("starnet_moba.algorithm:MobaStarNet", "agents"),
    "doomnet": ("doomnet.algorithm:DoomNet", "agents"),
    "feudal": ("feudal.training:FeudalAlgorithm", "agents"),
    "frontier": ("memory.algorithms:Frontier", "agents"),
    "starnet-memory": ("memory.algorithms:StarNetMemory", "agents"),
    "ppo-memory": ("memory.algorithms:PpoMemory", "agents"),
    "sol": ("memory.algorithms:Sol", "agents"),
    "vision": ("perception.vision:", "agents"),
    "detector": ("perception.detector:", "perception"),
    "depth": ("perception.depth:", "agents"),
}
NAMES = tuple(_ALGORITHMS)


def load_algorithm(name: str, purpose: str) -> Any:
    """By one of NAMES, or as `module:Class`. It has `train` and `export`, as an `Algorithm` has."""
    if not is_import_path(name):
        path, extra = _ALGORITHMS[checks.one_of("the algorithm", name.lower(), NAMES)]
        with checks.needs_extra(extra, purpose):
            return pkgutil.resolve_name(f"{__package__}.{path}")
    from doom_hrl_envs.agents.training import Algorithm

    kind = import_path(name)
    if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
        raise UsageError(f"{name} is no subclass of doom_hrl_envs.agents.training.Algorithm")
    if kind.name in NAMES:
        raise InputError(f"{name} needs a `name` of its own; {kind.name!r} is one of ours")
    return kind


def algorithm_of(source: Path, purpose: str) -> Any:
    """The built-in algorithm that made a run folder or checkpoint."""
    with checks.needs_extra("agents", purpose):
        from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
        from doom_hrl_envs.agents.training.run import checkpoint_in

    path = checkpoint_in(source)
    name = load_checkpoint(path).algorithm
    if name not in NAMES:
        raise InputError(
            f"{path} is a checkpoint of {name}, not of {' or '.join(NAMES)}; to play it, run "
            "stardoom export with --algorithm module:Class"
        )
    return load_algorithm(name, purpose)
