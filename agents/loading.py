"""From what a user types to an agent."""

import os
import pkgutil
from pathlib import Path
from types import ModuleType
from typing import Any

from doom_hrl_envs.agents.algorithms import NAMES, algorithm_of
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_json
from doom_hrl_envs.core.import_paths import import_path, is_import_path


def load_agent(name: str) -> Agent:
    """An agent by the name that the command line takes.

    Args:
        name: A built-in one, a run folder, a checkpoint, an ONNX policy, an SB3 zip, or
            `module:name` of an `Agent` or its class, an SB3 model, or a function of an observation.

    Returns:
        An `Agent`, not yet attached to envs.

    Example:
        >>> import gymnasium as gym
        >>> agent = load_agent("ppo-oracle")
        >>> envs = agent.attach(gym.make_vec("StarDoom-Sketch-v0", 2))
        >>> agent.act(*envs.reset(seed=0)).shape
        (2, 7)
    """
    return as_agent(name)


def as_agent(thing: Any, awareness: str | None = None, view: str | None = None) -> Agent:
    """`thing` is a name for `load_agent`, or what such a name may stand for."""
    # Imported late, as it needs the compiler.
    from doom_hrl_envs.agents.policies.adapters import adapted

    is_name = isinstance(thing, str | os.PathLike)
    return adapted(_named(os.fspath(thing)) if is_name else thing, awareness, view)


def _named(name: str) -> Any:
    if name.lower() in SHIPPED:
        row = SHIPPED[name.lower()]
        return pkgutil.resolve_name(f"{__package__}.{row.factory}")(*row.arguments)
    if (path := Path(name).expanduser()).exists() and name.strip():
        return _stored_agent(path)
    if not is_import_path(name):
        raise InputError(
            f"unknown agent {name!r}; give one of {', '.join(SHIPPED)}, a run folder, "
            "a checkpoint, an .onnx policy, an SB3 zip, or module:callable"
        )
    return import_path(name)


def _stored_agent(path: Path) -> Any:
    if path.suffix.lower() == ".zip":
        with checks.needs_extra("agents", "playing an SB3 zip"):
            from doom_hrl_envs.agents.sb3_files import load_model

        return load_model(path)
    if (path / "best.onnx").is_file() and _is_of_a_users_algorithm(path):
        path /= "best.onnx"
    if path.suffix.lower() == ".onnx":
        # Imported late, as it needs the compiler.
        from doom_hrl_envs.agents.exported import onnx_agent

        return onnx_agent(path)
    algorithm = algorithm_of(path, "playing a checkpoint")
    if isinstance(algorithm, ModuleType):
        raise InputError(f"{path} holds the {algorithm.ALGORITHM} network, which is no agent")
    return algorithm.load(path)


def _is_of_a_users_algorithm(run: Path) -> bool:
    record = run / "run.json"
    return record.is_file() and read_json(record, "stardoom-run", 1).get("algorithm") not in NAMES
