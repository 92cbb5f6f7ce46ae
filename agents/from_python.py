"""Training from Python, and a trained agent's network in torch."""

import os
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.algorithms import algorithm_of, load_algorithm
from doom_hrl_envs.agents.shipped import is_shipped
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError

Source = str | os.PathLike[str]


def train(algorithm: str, out: Source, *, resume: bool = False, **settings: Any) -> Path:
    """As `stardoom train`. Needs the `agents` extra.

    Args:
        algorithm: A name that the command takes, or `module:Class`.
        out: The run folder, which must be new or empty.
        resume: Go on from the folder's last checkpoint, if it has one.
        settings: Any of the algorithm's. `init` may name a shipped agent.

    Returns:
        The run folder, which `load_agent` and `load_network` take.

    Example:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     run = train("ppg", folder, env="CartPole-v1", steps=512)
    """
    paths = {name: os.fspath(one) for name, one in settings.items() if isinstance(one, os.PathLike)}
    load_algorithm(algorithm, "training").train(Path(out), settings | paths, resume)
    return Path(out)


def load_network(agent: Source) -> Any:
    """An agent's network as a torch module, to train in a loop of your own.

    Args:
        agent: A shipped one that `init` takes, a run folder or a checkpoint.

    Returns:
        The module. It takes and gives what the agent's ONNX file does.

    Example:
        >>> import torch
        >>> network = load_network("starnet")
        >>> logits, memory = network(torch.zeros(5, 318), torch.zeros(5, network.memory_size))
        >>> logits.shape
        torch.Size([5, 76])
    """
    with checks.needs_extra("agents", "loading a network into torch"):
        from doom_hrl_envs.agents.rl.devices import seeded
        from doom_hrl_envs.agents.training import shipped_weights

    if not is_shipped(name := os.fspath(agent)):
        kind = algorithm_of(Path(name).expanduser(), "loading a network into torch")
        if not hasattr(kind, "restored"):
            raise InputError(f"{name} holds the {kind.ALGORITHM} network, which is no agent")
        return kind.restored(Path(name).expanduser())[0].policy
    kind = load_algorithm(shipped_weights.algorithm_for(name), "loading a network into torch")
    config = kind.config_type.of({"init": name})
    with seeded(config.seed):
        network = kind(config, kind.make_task(config, None)).policy
    shipped_weights.load_shipped(network, name, kind.name)
    return network
