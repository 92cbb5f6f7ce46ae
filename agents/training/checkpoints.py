"""Checkpoints: one safetensors file whose header holds the JSON, so that both change at once."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_format, write_atomically

FORMAT, VERSION = "stardoom-checkpoint", 2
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
        raise InputError(f"{path} is too large: {size:,} bytes, and the limit is {MAX_BYTES:,}")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("stardoom", "{}"))
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not a safetensors file: {error}") from None
    check_format(header, FORMAT, VERSION, path)
    if algorithm not in (None, header.get("algorithm")):
        raise InputError(f"{path} is a checkpoint of {header.get('algorithm')}, not {algorithm}")
    state = header["state"] if header["version"] == VERSION else _from_version_1(header)
    return Checkpoint(header["algorithm"], state, tensors)


def _from_version_1(header: dict[str, Any]) -> dict[str, Any]:
    """There, PPG kept its progress in a form of its own, and a Doom agent's `best` was an AMAT."""
    state = header["state"]
    if header["algorithm"] == "ppg":
        updates = state["steps"] // (state["config"]["envs"] * state["config"]["rollout"])
        best = {} if state["best"] is None else {"training": state["best"]}
        version = state["shape"].get("awareness_version")
        return state | {"done": {"training": updates}, "best": best, "awareness_version": version}
    if "done" in state:
        return state | {"best": {stage: -amat for stage, amat in state["best"].items()}}
    return state


def optimizer_parts(optimizers: Mapping[str, torch.optim.Optimizer]) -> dict[str, Tensors]:
    return {
        name: {
            f"{index}/{key}": torch.as_tensor(value)
            for index, state in optimizer.state_dict()["state"].items()
            for key, value in state.items()
            if value is not None
        }
        for name, optimizer in optimizers.items()
    }


def restore_optimizers(
    optimizers: Mapping[str, torch.optim.Optimizer], checkpoint: Checkpoint
) -> None:
    for name, optimizer in optimizers.items():
        states: dict[int, Tensors] = {}
        for path, tensor in checkpoint.part(name).items():
            index, key = path.split("/")
            states.setdefault(int(index), {})[key] = tensor
        optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
