"""From what a user types to an agent."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.algorithms import algorithm_of
from doom_hrl_envs.agents.protocol import Agent

# name -> (module in this package, class, arguments)
BUILT_IN: dict[str, tuple[str, str, tuple[Any, ...]]] = {
    "random": ("simple", "RandomAgent", ()),
    "rule": ("simple", "RuleAgent", ()),
    "expert": ("expert.agent", "ExpertAgent", ()),
    "ppo-oracle": ("exported", "shipped_agent", ("ppo-oracle", "engine")),
    "starnet": ("exported", "shipped_agent", ("starnet", "learned")),
    "starnet-oracle": ("exported", "shipped_agent", ("starnet", "engine")),
    **{
        name: ("exported", "shipped_agent", (name,))
        for name in ("doomnet", "doomnet-oracle", "feudal")
    },
    **{
        name: ("moba_players", "MobaAgent", (name,))
        for name in ("easy", "normal", "hard", "ppg", "baseline-1", "baseline-2", "baseline-3")
    },
}


def load_agent(name: str) -> Agent:
    """A built-in agent by name, a run folder, checkpoint, ONNX policy or SB3 zip, or `module:name`.

    The last is an `Agent` or its class, an SB3 model, or a function from observation to action.
    """
    return as_agent(name)


def as_agent(thing: Any, awareness: str | None = None, view: str | None = None) -> Agent:
    """`thing` is a name for `load_agent`, or what such a name may stand for."""
    # Imported late, as it needs the compiler.
    from doom_hrl_envs.agents.adapters import adapted

    is_name = isinstance(thing, str | os.PathLike)
    return adapted(_named(os.fspath(thing)) if is_name else thing, awareness, view)


def _named(name: str) -> Any:
    if name.lower() in BUILT_IN:
        module, factory, arguments = BUILT_IN[name.lower()]
        return getattr(importlib.import_module(f"{__package__}.{module}"), factory)(*arguments)
    if (path := Path(name).expanduser()).exists() and name.strip():
        return _stored_agent(path)
    module, _, attribute = name.partition(":")
    if not (attribute.isidentifier() and all(map(str.isidentifier, module.split(".")))):
        raise ValueError(
            f"unknown agent {name!r}; give one of {', '.join(BUILT_IN)}, a run folder, "
            "a checkpoint, an .onnx policy, an SB3 zip, or module:callable"
        )
    return _import_from_working_folder(module, attribute)


def _stored_agent(path: Path) -> Any:
    if path.suffix.lower() == ".zip":
        from doom_hrl_envs.agents.sb3.stored import load_model

        return load_model(path)
    if path.suffix.lower() == ".onnx":
        # Imported late, as it needs the compiler.
        from doom_hrl_envs.agents.exported import onnx_agent

        return onnx_agent(path)
    algorithm = algorithm_of(path, "playing a checkpoint")
    if not hasattr(algorithm, "load"):
        raise ValueError(f"{path} holds the {algorithm.ALGORITHM} network, which is no agent")
    return algorithm.load(path)


def _import_from_working_folder(module: str, attribute: str) -> Any:
    # Unlike `python`, an installed command does not look there by itself.
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    imported = importlib.import_module(module)
    if not hasattr(imported, attribute):
        raise ValueError(f"module {module} has no attribute {attribute!r}")
    return getattr(imported, attribute)
