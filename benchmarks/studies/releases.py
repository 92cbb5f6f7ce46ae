"""Times whole commands under two installs of the suite, one after the other.

python -m doom_hrl_envs.benchmarks.studies.releases OLD/bin/stardoom NEW/bin/stardoom RESULT
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

from doom_hrl_envs.core.files import write_json
from doom_hrl_envs.core.machine import describe_machine

# A learner's flags; and a training score, what its mean must reach, and over how many rows.
LEARNERS = {
    "ppo": ("--steps 3e6 --set engine_share=0", "train/pass_rate", 0.5, 10),
    "ppg": ("--steps 1.2e6", "train/last_hits", 1.5, 2),
}


def _seconds(program: Path, arguments: str, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [str(program), *arguments.split()]
        subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)
        return round(time.perf_counter() - start, 1)


def _demos(program: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        empty = {"STARDOOM_CACHE": cache, "NUMBA_CACHE_DIR": cache}
        return {f"{turn}_demo": _seconds(program, "demo", **empty) for turn in ("first", "second")}


def _learning(program: Path, learner: str) -> dict[str, float | None]:
    """Seconds count from the log's first row, which leaves out the start."""
    flags, key, least, span = LEARNERS[learner]
    with tempfile.TemporaryDirectory() as run:
        _seconds(program, f"train {learner} {flags} --set validation_episodes=1 --out {run}")
        rows = list(map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines()))
    scored = [row for row in rows if key in row]
    means = np.convolve([row[key] for row in scored], np.ones(span) / span, "valid")
    row = next((scored[index + span - 1] for index in np.flatnonzero(means >= least)), None)
    return {
        f"{learner}_seconds": row and round(row["seconds"] - rows[0]["seconds"], 1),
        f"{learner}_steps": row and row["steps"],
        f"{learner}_last_score": round(means[-1], 3),
    }


def main(old: Path, new: Path, result: Path) -> None:
    """Run each command once beforehand, so that only the first demo has to compile."""
    programs = {"old": old.absolute(), "new": new.absolute()}
    found: dict[str, dict[str, float | None]] = {name: {} for name in programs}
    for measure in (
        _demos,
        lambda program: {"evaluate_starnet": _seconds(program, "evaluate starnet")},
        lambda program: _learning(program, "ppo"),
        lambda program: _learning(program, "ppg"),
    ):
        for name, program in programs.items():
            found[name] |= measure(program)
    header = {"format": "stardoom-releases", "version": 1, "machine": describe_machine()}
    write_json(result, header | found)


if __name__ == "__main__":
    typer.run(main)
