"""From what a user types to an agent."""

import importlib
import sys
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.algorithms import algorithm_of
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.simple import FunctionAgent

# name -> (module in this package, class, arguments)
BUILT_IN: dict[str, tuple[str, str, tuple[Any, ...]]] = {
    "random": ("simple", "RandomAgent", ()),
    "rule": ("simple", "RuleAgent", ()),
    "expert": ("expert.agent", "ExpertAgent", ()),
    "ppo-oracle": ("exported", "shipped_agent", ("ppo-oracle", "engine")),
    "starnet": ("exported", "shipped_agent", ("starnet", "learned")),
    "starnet-oracle": ("exported", "shipped_agent", ("starnet", "engine")),
    **{
        name: ("moba_players", "MobaAgent", (name,))
        for name in ("easy", "normal", "hard", "ppg", "baseline-1", "baseline-2", "baseline-3")
    },
}


def load_agent(name: str) -> Agent:
    """A built-in agent by name, a run folder, checkpoint or ONNX policy, or `module:name`.

    The last is an `Agent`, an `Agent` class, or a function from one observation to one action.
    """
    if name.lower() in BUILT_IN:
        module, factory, arguments = BUILT_IN[name.lower()]
        return getattr(importlib.import_module(f"{__package__}.{module}"), factory)(*arguments)
    if (path := Path(name).expanduser()).exists() and name.strip():
        return _stored_agent(path)
    module, _, attribute = name.partition(":")
    if not (attribute.isidentifier() and all(map(str.isidentifier, module.split(".")))):
        raise ValueError(
            f"unknown agent {name!r}; give one of {', '.join(BUILT_IN)}, a run folder, "
            "a checkpoint, an .onnx policy, or module:callable"
        )
    found = _import_from_working_folder(module, attribute)
    if isinstance(found, type):
        found = found()
    if isinstance(found, Agent):
        return found
    if not callable(found):
        raise TypeError(f"{name} is neither an Agent nor a function of an observation")
    return FunctionAgent(found)


def _stored_agent(path: Path) -> Agent:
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
