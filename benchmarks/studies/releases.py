"""Times whole commands under two installs of the suite, one after the other.

python -m doom_hrl_envs.benchmarks.studies.releases OLD/bin/stardoom NEW/bin/stardoom RESULT
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import typer

from doom_hrl_envs.core.files import write_json
from doom_hrl_envs.core.machine import describe_machine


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


def main(old: Path, new: Path, result: Path) -> None:
    """Run each command once beforehand, so that only the first demo has to compile."""
    programs = {"old": old.absolute(), "new": new.absolute()}
    found = {name: _demos(program) for name, program in programs.items()}
    for name, program in programs.items():
        found[name]["evaluate_starnet"] = _seconds(program, "evaluate starnet")
    header = {"format": "stardoom-releases", "version": 1, "machine": describe_machine()}
    write_json(result, header | found)


if __name__ == "__main__":
    typer.run(main)
