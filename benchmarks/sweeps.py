"""`stardoom sweep`: one training run for each combination of settings and seeds."""

import contextlib
import io
import itertools
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from doom_hrl_envs.agents.algorithms import load_algorithm
from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.agents.training.fingerprints import (
    PATH_SETTINGS,
    fingerprints,
    paths_in,
    require_unchanged,
)
from doom_hrl_envs.agents.training.overrides import gather
from doom_hrl_envs.benchmarks.parallel import run_jobs
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import exclusive_folder, read_json, require_unused, write_json
from doom_hrl_envs.core.import_paths import is_import_path
from doom_hrl_envs.moba.catalog import ALL_HEROES

FORMAT, VERSION = "stardoom-sweep", 1
MAX_RUNS, MAX_INPUT_BYTES = 1000, 2**30
_RECORD = "sweep.json"


class _Run(NamedTuple):
    algorithm: str
    values: dict[str, Any]
    folder: Path

    @property
    def gpus(self) -> int:
        return int(str(self.values.get("device")).lower() == "cuda")


def plan_runs(base: Mapping[str, Any], varied: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each run's folder name and settings. `varied` holds texts such as "seed=1,2,3"."""
    axes = []
    for text in varied:
        name, equals, choices = text.partition("=")
        if not equals or not choices.strip():
            raise InputError(f"--vary needs name=value,value; got {text!r}")
        axes.append([f"{name.strip()}={choice.strip()}" for choice in choices.split(",")])
    runs: dict[str, dict[str, Any]] = {}
    for flags in itertools.product(*axes):
        name = "_".join(re.sub(r"[^\w.=+-]", "-", flag) for flag in flags)
        if name in runs:
            raise InputError(f"--vary gives the run {name} twice")
        if len(runs) == MAX_RUNS:
            raise InputError(f"a sweep may have at most {MAX_RUNS:,} runs")
        runs[name] = {**base, **gather(None, flags)}
    return runs


def sweep(
    algorithm: str, runs: dict[str, dict[str, Any]], out: Path, workers: int | None, ray: str | None
) -> Iterator[str]:
    """Yields each run's name as it finishes. The same call again goes on where this one ended."""
    load_algorithm(algorithm, "training")
    plan = {"format": FORMAT, "version": VERSION, "algorithm": algorithm.lower(), "runs": runs}
    record = _record_in(out, plan)
    # Or the runs still to come would not be comparable with those that are done.
    named = {
        json.dumps([values.get(key) for key in PATH_SETTINGS]): values for values in runs.values()
    }
    inputs = {name: own for values in named.values() for name, own in fingerprints(values).items()}
    require_unchanged(record.setdefault("inputs", inputs), inputs, out)
    waiting = {
        name: _Run(algorithm, values, out.absolute() / name)
        for name, values in runs.items()
        if name not in record["finished"]
    }
    work = _Remote(_inputs(waiting)) if ray else _train
    with exclusive_folder(out):
        for run in waiting.values() if ray else ():
            require_unused(run.folder, ", or finish this sweep without --ray")
        write_json(out / _RECORD, record)
        for name, packed in run_jobs(work, waiting, workers, ray):
            if packed:
                _unpack(packed, out / name)
            record["finished"].append(name)
            write_json(out / _RECORD, record)
            yield name


def _record_in(out: Path, plan: dict[str, Any]) -> dict[str, Any]:
    if not (out / _RECORD).exists():
        require_unused(out)
    elif len(list(out.glob("[!.]*"))) > 1:  # a record alone is of a sweep that was refused
        record = read_json(out / _RECORD, FORMAT, VERSION)
        if any(record.get(key) != value for key, value in plan.items()):
            raise FileExistsError(f"{out} holds another sweep; choose another folder")
        return record
    return plan | {"finished": []}


def _train(run: _Run) -> None:
    trainer = load_algorithm(run.algorithm, "training")
    from doom_hrl_envs.agents.rl.devices import one_thread

    # The number of threads changes the last bits, so it is the same wherever a run takes place.
    with one_thread():
        trainer.train(run.folder, run.values, True)


class _Remote:
    """Trains in a scratch folder, with copies of the input files, and returns the run as a zip."""

    def __init__(self, inputs: dict[str, dict[str, bytes]]) -> None:
        self._inputs = inputs

    def __call__(self, run: _Run) -> bytes:
        with tempfile.TemporaryDirectory(prefix="stardoom-") as scratch, contextlib.chdir(scratch):
            values = dict(run.values)
            for key in values.keys() & PATH_SETTINGS:
                copies = [self._copy(path) for path in paths_in(values[key])]
                values[key] = copies if isinstance(values[key], list) else "".join(copies)
            _train(run._replace(values=values, folder=Path("run")))
            return Path(shutil.make_archive("run", "zip", "run")).read_bytes()

    def _copy(self, path: str) -> str:
        if path not in self._inputs:
            return path
        home = Path("inputs", str(list(self._inputs).index(path)), Path(path).resolve().name)
        for name, content in self._inputs[path].items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        return str(home)


def _inputs(runs: Mapping[str, _Run]) -> dict[str, dict[str, bytes]]:
    named = {
        p for run in runs.values() for key in PATH_SETTINGS for p in paths_in(run.values.get(key))
    }
    files = {}
    for name in sorted(named):
        if not (path := Path(name).expanduser()).exists():
            if name.lower() in (*SHIPPED, *ALL_HEROES, "all", "vision") or is_import_path(name):
                continue
            raise FileNotFoundError(f"there is no file or folder at {path}")
        files[name] = {str(f.relative_to(path)): f for f in (path, *path.rglob("*")) if f.is_file()}
    if sum(f.stat().st_size for own in files.values() for f in own.values()) > MAX_INPUT_BYTES:
        raise InputError(f"the files to send exceed the limit of {MAX_INPUT_BYTES:,} bytes")
    return {name: {k: f.read_bytes() for k, f in own.items()} for name, own in files.items()}


def _unpack(packed: bytes, folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        zipfile.ZipFile(io.BytesIO(packed)).extractall(Path(scratch, "run"))
        Path(scratch, "run").rename(folder)
