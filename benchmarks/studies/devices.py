"""Times each learner on the CPU and with CUDA, on two cores either way.

python -m doom_hrl_envs.benchmarks.studies.devices RESULT
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import typer

from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.core.machine import core_count, describe_machine

# Enough steps for about half a minute. All other settings are the defaults.
LEARNERS = {
    "ppo": "--steps 1.2e6 --set engine_share=0",
    "starnet": "--steps 7e5 --env StarDoom-Sketch-v0",
    "starnet-memory": "--steps 6e5 --env StarDoom-Quest1-v0",
    "ppg": "--steps 4e5",
}
_CORES = 2
_TRAIN = [sys.executable, "-c", "from doom_hrl_envs.benchmarks.cli import main; main()", "train"]


def steps_per_second(learner: str, device: str) -> int:
    """From the third row of the log on, as the first ones include compiling."""
    limits = dict.fromkeys(("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS"), str(_CORES))
    with tempfile.TemporaryDirectory() as folder:
        flags = [*LEARNERS[learner].split(), "--device", device, "--out", folder]
        flags += ["--set", "validation_episodes=1"]
        subprocess.run([*_TRAIN, learner, *flags], env=os.environ | limits, check=True)
        rows = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    first, *_, last = [row for row in rows if not any("validation" in key for key in row)][2:]
    return round((last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]))


def main(result: Path) -> None:
    with ThreadPoolExecutor(max(core_count() // _CORES, 1)) as pool:
        jobs = {
            learner: {key: pool.submit(steps_per_second, learner, key) for key in ("cpu", "cuda")}
            for learner in LEARNERS
        }
    rates = {name: {key: job.result() for key, job in own.items()} for name, own in jobs.items()}
    machine = describe_machine() | {"gpu": torch.cuda.get_device_name()}
    content = {"format": "stardoom-devices", "version": 1, "machine": machine}
    write_atomically(result, json.dumps(content | {"steps_per_second": rates}, indent=1).encode())


if __name__ == "__main__":
    typer.run(main)
