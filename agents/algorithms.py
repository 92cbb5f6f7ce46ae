"""The table of what `stardoom train` can train."""

import importlib
from pathlib import Path
from types import ModuleType

from doom_hrl_envs import checks

# name -> (module in this package, the extra that it needs)
_ALGORITHMS = {
    "ppo": ("ppo.training", "agents"),
    "starnet": ("starnet.training", "agents"),
    "ppg": ("ppg.training", "agents"),
    "doomnet": ("doomnet.training", "agents"),
    "feudal": ("feudal.training", "agents"),
    "detector": ("perception.detector", "perception"),
    "depth": ("perception.depth", "agents"),
}
NAMES = tuple(_ALGORITHMS)


def load_algorithm(name: str, purpose: str) -> ModuleType:
    """A module with `train(folder, values, resume)` and `export(source, out)`.

    Those of agents also have `load(source)`.
    """
    module, extra = _ALGORITHMS[checks.one_of("the algorithm", name.lower(), NAMES)]
    with checks.needs_extra(extra, purpose):
        return importlib.import_module(f"{__package__}.{module}")


def algorithm_of(source: Path, purpose: str) -> ModuleType:
    """The module that made a run folder or checkpoint."""
    with checks.needs_extra("agents", purpose):
        from doom_hrl_envs.agents.common.checkpoints import load_checkpoint
        from doom_hrl_envs.agents.common.run import checkpoint_in

    path = checkpoint_in(source)
    name = load_checkpoint(path).algorithm
    if name not in NAMES:
        raise ValueError(f"{path} is a checkpoint of {name}, not of {' or '.join(NAMES)}")
    return load_algorithm(name, purpose)
