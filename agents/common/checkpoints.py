"""Checkpoints: one safetensors file whose header holds the JSON, so that both change at once."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch

from doom_hrl_envs.files import check_format, write_atomically

FORMAT, VERSION = "stardoom-checkpoint", 1
MAX_BYTES = 2**30
Tensors = dict[str, torch.Tensor]


class Checkpoint(NamedTuple):
    algorithm: str
    state: dict[str, Any]
    tensors: Tensors

    def part(self, name: str) -> Tensors:
        """The tensors that were saved under `name`."""
        return {
            key.removeprefix(f"{name}/"): tensor
            for key, tensor in self.tensors.items()
            if key.startswith(f"{name}/")
        }


def save_checkpoint(path: Path, algorithm: str, state: dict[str, Any], **parts: Tensors) -> None:
    header = {"format": FORMAT, "version": VERSION, "algorithm": algorithm, "state": state}
    tensors = {
        # A copy, as safetensors refuses a weight that a network holds under two names.
        f"{name}/{key}": tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
        for name, part in parts.items()
        for key, tensor in part.items()
    }
    write_atomically(path, safetensors.torch.save(tensors, {"stardoom": json.dumps(header)}))


def load_checkpoint(path: Path, algorithm: str | None = None) -> Checkpoint:
    """Refuses one of another `algorithm`, if that is given."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"{path} is too large: {size:,} bytes, and the limit is {MAX_BYTES:,}")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("stardoom", "{}"))
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, json.JSONDecodeError) as error:
        raise ValueError(f"{path} is damaged, or is not a safetensors file: {error}") from None
    check_format(header, FORMAT, VERSION, path)
    if algorithm not in (None, header.get("algorithm")):
        raise ValueError(f"{path} is a checkpoint of {header.get('algorithm')}, not {algorithm}")
    return Checkpoint(header["algorithm"], header["state"], tensors)


def optimizer_tensors(optimizer: torch.optim.Optimizer) -> Tensors:
    return {
        f"{index}/{name}": tensor
        for index, state in optimizer.state_dict()["state"].items()
        for name, tensor in state.items()
    }


def restore_optimizer(optimizer: torch.optim.Optimizer, tensors: Tensors) -> None:
    states: dict[int, Tensors] = {}
    for key, tensor in tensors.items():
        index, name = key.split("/")
        states.setdefault(int(index), {})[name] = tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
