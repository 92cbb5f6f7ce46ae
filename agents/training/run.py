"""A run folder: its config and versions, its logs and its checkpoints."""

import contextlib
import json
import math
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch.utils.tensorboard import SummaryWriter

from doom_hrl_envs.agents.rl.devices import at_most_threads
from doom_hrl_envs.agents.shipped import is_shipped
from doom_hrl_envs.agents.training.checkpoints import (
    Checkpoint,
    Tensors,
    load_checkpoint,
    save_checkpoint,
)
from doom_hrl_envs.agents.training.config import RunConfig, TaskConfig
from doom_hrl_envs.agents.training.fingerprints import fingerprints, require_unchanged
from doom_hrl_envs.core.errors import InputError, NotFiniteError, RunError
from doom_hrl_envs.core.files import (
    exclusive_folder,
    read_json,
    require_unused,
    write_atomically,
    write_json,
    writing,
)
from doom_hrl_envs.core.machine import core_count, describe_machine
from doom_hrl_envs.core.progress import progress_bar

C = TypeVar("C", bound=RunConfig)
FORMAT, VERSION = "stardoom-run", 1
RECORD, METRICS, LAST, BEST = "run.json", "metrics.jsonl", "last.safetensors", "best.safetensors"
EXPORTED = "best.onnx"
# A run may go on elsewhere, so these may differ when it is resumed.
_MACHINE_SETTINGS = {"device"}


def run_config(
    folder: Path, algorithm: str, kind: type[C], values: Mapping[str, Any], resume: bool
) -> C:
    """The config of a new run, or of one to resume, which may get more steps. Writes nothing."""
    # Resuming a new folder starts it, so that a job script can pass --resume every time.
    if not (resume and (folder / RECORD).exists()):
        config = kind.of({**_handed_down(str(values.get("init", "")), algorithm, kind), **values})
        require_unused(folder, ", or add --resume" if (folder / RECORD).exists() else "")
        return config
    record = read_json(folder / RECORD, FORMAT, VERSION)
    if record.get("algorithm") != algorithm:
        raise InputError(f"{folder} is a run of {record.get('algorithm')}, not {algorithm}")
    config = kind.parse(record["config"] | dict(values), "setting ")
    stored = kind.parse(record["config"], "setting ").model_dump(mode="json")
    given = config.model_dump(mode="json")
    is_extended = isinstance(config, TaskConfig) and given["steps"] > stored["steps"]
    for name in given.keys() - _MACHINE_SETTINGS - ({"steps"} if is_extended else set()):
        if given[name] != stored[name]:
            raise InputError(
                f"{folder} was started with {name} = {stored[name]!r}, so it cannot resume with "
                f"{given[name]!r}; to build on its weights, start a new run with the setting init"
            )
    require_unchanged(record.get("inputs", {}), _inputs(given), folder)
    _require_last(folder)
    return config


def _handed_down(init: str, algorithm: str, kind: type[RunConfig]) -> dict[str, Any]:
    if not (init and kind.inherited) or is_shipped(init):
        return {}
    stored = load_checkpoint(checkpoint_in(Path(init)), algorithm).state.get("config", {})
    return {name: stored[name] for name in kind.inherited if name in stored}


def _inputs(values: Mapping[str, Any]) -> dict[str, str]:
    """Those of `init` have been copied into the run, so that file may change or go."""
    return fingerprints({**values, "init": ""})


def _require_last(folder: Path) -> None:
    """Starting again at step 0 would empty the log and replace the best checkpoint."""
    has_log = (folder / METRICS).exists() and (folder / METRICS).stat().st_size > 0
    has_best = (folder / BEST).exists()
    if (has_log or has_best) and not (folder / LAST).exists():
        hint = f", with --set init={folder / BEST} to keep its weights" if has_best else ""
        raise FileNotFoundError(
            f"{folder} cannot resume, as its {LAST} is gone; start a run in another folder{hint}"
        )


class Run:
    """`resumed` is the checkpoint to go on from, or None. Make one with `open_run`.

    A new run must save `LAST` before it logs, or it could not resume from an early kill.
    """

    def __init__(self, folder: Path, algorithm: str, config: Any, bar: Any) -> None:
        self.folder, self._algorithm, self._bar = folder, algorithm, bar
        self._config = config.model_dump(mode="json")
        self.resumed: Checkpoint | None = None
        if (folder / LAST).exists():
            self.resumed = load_checkpoint(folder / LAST, algorithm)
        if not (folder / RECORD).exists():
            record = {"format": FORMAT, "version": VERSION, "algorithm": algorithm}
            record |= {"config": self._config, "command": [Path(sys.argv[0]).name, *sys.argv[1:]]}
            record |= {"inputs": _inputs(self._config), "machine": describe_machine()}
            write_json(folder / RECORD, record)
        stored = read_json(folder / RECORD, FORMAT, VERSION)
        if stored["config"].get("steps", config.steps) != config.steps:
            stored["config"]["steps"] = config.steps
            write_json(folder / RECORD, stored)
        state = self.resumed.state if self.resumed else {"steps": 0, "seconds": 0, "log_bytes": 0}
        self._started, self._saved_at = time.monotonic() - state["seconds"], state["seconds"]
        self.steps: int = state["steps"]
        # What was logged after the checkpoint is about to happen again.
        kept = (folder / METRICS).read_bytes() if (folder / METRICS).exists() else b""
        write_atomically(folder / METRICS, kept[: state["log_bytes"]])
        self._metrics = (folder / METRICS).open("ab")
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=state["steps"] + 1)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._started, 1)

    @property
    def seconds_since_save(self) -> float:
        return self.seconds - self._saved_at

    def log(self, steps: int, stage: str, metrics: Mapping[str, float]) -> None:
        self.steps = steps
        for name, value in metrics.items():
            if name.startswith("loss/") and not math.isfinite(value):
                raise NotFiniteError(f"{name} is {value}")
        row = {"steps": steps, "seconds": self.seconds, "stage": stage}
        row |= {name: float(f"{value:.5g}") for name, value in metrics.items()}
        with writing(self.folder / METRICS):
            self._metrics.write(json.dumps(row).encode() + b"\n")
            self._metrics.flush()
        with writing(self.folder / "tensorboard"):
            for name, value in metrics.items():
                self._board.add_scalar(name, value, steps)

    def show(self, steps: int, text: str) -> None:
        self.steps = steps
        self._bar(completed=steps, description=text)

    def save(self, name: str, steps: int, state: dict[str, Any], **parts: Tensors) -> None:
        common = {"steps": steps, "seconds": self.seconds, "log_bytes": self._metrics.tell()}
        state = state | common | {"config": self._config}
        save_checkpoint(self.folder / name, self._algorithm, state, **parts)
        with writing(self.folder / "tensorboard"):
            self._board.flush()
        self._saved_at = self.seconds

    def close(self) -> None:
        # Both were flushed at the last save, and a second failure would hide the first.
        for log in (self._metrics, self._board):
            with contextlib.suppress(OSError):
                log.close()


@contextlib.contextmanager
def open_run(folder: Path, algorithm: str, config: Any, total_steps: int) -> Iterator[Run]:
    """Start or resume the run whose config `run_config` gave, and keep other processes out."""
    with (
        exclusive_folder(folder),
        at_most_threads(core_count()),
        progress_bar("starting", total_steps) as bar,
        contextlib.closing(Run(folder, algorithm, config, bar)) as run,
    ):
        try:
            yield run
        except NotFiniteError as error:
            raise RunError(
                f"training diverged after step {run.steps:,}: {error}. The checkpoints in "
                f"{folder} are from before that; try a lower learning_rate or smaller rewards"
            ) from None


def checkpoint_in(path: Path) -> Path:
    """`path` itself, or a run folder's best checkpoint, or failing that its last."""
    if not path.is_dir():
        return path
    for name in (BEST, LAST):
        if (path / name).exists():
            return path / name
    raise FileNotFoundError(f"{path} holds neither {BEST} nor {LAST}")


def load_weights(network: torch.nn.Module, source: Path, algorithm: str) -> None:
    """Fill a network from a checkpoint, or from a run folder's best one."""
    path = checkpoint_in(source)
    weights = load_checkpoint(path, algorithm).part("policy")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{path} holds NaN or infinite weights")
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise InputError(f"{path} does not hold the weights of this network: {cause}") from None
