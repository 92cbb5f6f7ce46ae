"""From what a user types to an agent."""

import inspect
import os
import pkgutil
from collections.abc import Callable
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


def load_agent(
    name: Any,
    *,
    wrappers: Callable[..., Any] | str | None = None,
    awareness: str | None = None,
    view: str | None = None,
    manager: str | None = None,
) -> Any:
    """An agent by the name that the command line takes.

    Args:
        name: A built-in one, a run folder, a checkpoint, an ONNX policy, an SB3 zip, or
            `module:name` of an `Agent` or its class, an SB3 model, or a function of an observation.
            `module:name:argument` calls it with that text first. Such an object itself will do.
        wrappers: For a model or a function, what puts a single env into the wrappers that it
            trained in, or its `module:name`. By default its own attribute `wrappers`, if any.
        awareness: A source of `Awareness`, in place of the agent's own.
        view: The `ActionView` whose actions a function returns.
        manager: One of the agent's `managers`.

    Returns:
        An `Agent`, not yet attached to envs. A built-in one also has `make_env(id, **arguments)`,
        which gives a single env in its wrappers, and `predict`, as Stable-Baselines3's.

    Example:
        >>> agent = load_agent("ppo-oracle")
        >>> observation, info = agent.make_env("StarDoom-Sketch-v0").reset(seed=0)
        >>> action, state = agent.predict(observation)
        >>> action.shape, [len(head) for head in agent.action_probabilities(observation)]
        ((7,), [3, 2, 3, 2, 2])
    """
    agent: Any = as_agent(name, awareness, view, wrappers)
    if manager:
        if not (managers := getattr(agent, "managers", ())):
            raise InputError(f"--manager does not apply to {name_of(name)}, which has no managers")
        agent.manager = checks.one_of("--manager", manager.lower(), managers)
    if isinstance(name, str) and name.lower() in SHIPPED and not hasattr(agent, "predict"):
        from doom_hrl_envs.agents.policies.prediction import Predictor

        lent = Predictor(agent)
        agent.make_env, agent.predict = lent.make_env, lent.predict
    return agent


def as_agent(
    thing: Any, awareness: str | None = None, view: str | None = None, wrappers: Any = None
) -> Agent:
    """`thing` is a name for `load_agent`, or what such a name may stand for."""
    # Imported late, as it needs the compiler.
    from doom_hrl_envs.agents.policies.adapters import adapted

    if isinstance(wrappers, str):
        if not is_import_path(wrappers):
            raise InputError(f"--wrappers must be module:function; got {wrappers!r}")
        wrappers = import_path(wrappers)
    is_name = isinstance(thing, str | os.PathLike)
    return adapted(_named(os.fspath(thing)) if is_name else thing, awareness, view, wrappers)


def name_of(agent: Any) -> str:
    """For results: the name that was given, or that of a function or class."""
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent)
    return getattr(agent, "__name__", type(agent).__name__)


def _named(name: str) -> Any:
    if name.lower() in SHIPPED:
        row = SHIPPED[name.lower()]
        return pkgutil.resolve_name(f"{__package__}.{row.factory}")(*row.arguments)
    if (path := Path(name).expanduser()).exists() and name.strip():
        return _stored_agent(path)
    parts = name.split(":", 2)
    if not is_import_path(source := ":".join(parts[:2])):
        raise InputError(
            f"unknown agent {name!r}; give one of {', '.join(SHIPPED)}, a run folder, "
            "a checkpoint, an .onnx policy, an SB3 zip, or module:name[:argument]"
        )
    found = import_path(source)
    if len(parts) == 2:
        return found
    try:
        inspect.signature(found).bind(parts[2])
    except TypeError:
        raise InputError(f"{source} cannot be called with one argument") from None
    made = found(parts[2])
    return _named(os.fspath(made)) if isinstance(made, str | os.PathLike) else made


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
