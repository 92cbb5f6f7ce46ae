"""Times PPO and PPG to a fixed validation score, with their defaults and with their fast configs.

python -m doom_hrl_envs.benchmarks.studies.time_to_score benchmarks/configs RESULT
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import typer

from doom_hrl_envs.benchmarks.evaluation.run_logs import read_log
from doom_hrl_envs.core.files import write_json
from doom_hrl_envs.core.machine import describe_machine

# A learner's settings, its score, and what that must reach. Training scores would not do, as
# they lag by an episode, which is more steps with more envs.
LEARNERS = {
    "ppo": ("steps=3e6 engine_share=0 validation_episodes=8", "sketch_validation/pass_rate", 0.5),
    "ppg": ("steps=2e6 validation_episodes=32", "validation/last_hits", 7.0),
}
# The fast configs were chosen with seed 0.
SEEDS = (1, 2)
_TRAIN = [sys.executable, "-c", "from doom_hrl_envs.benchmarks.cli import main; main()", "train"]


def learning_curve(rows: list[dict[str, Any]], key: str) -> list[tuple[float, float]]:
    """(seconds, score) at each validation. The start and the validations take no time."""
    seconds, curve = 0.0, []
    for before, row in itertools.pairwise(rows):
        if key in row:
            curve.append((round(seconds, 1), row[key]))
        else:
            seconds += row["seconds"] - before["seconds"]
    return curve


def seconds_to(score: float, curve: list[tuple[float, float]]) -> float | None:
    """When the line from (0, 0) through the curve's points first reaches the score."""
    for (start, low), (end, high) in itertools.pairwise([(0.0, 0.0), *curve]):
        if high >= score:
            return round(start + (end - start) * (score - low) / (high - low), 1)
    return None


def _run(learner: str, seed: int, config: Path | None) -> dict[str, Any]:
    settings, key, score = LEARNERS[learner]
    flags = [f"--set={one}" for one in (*settings.split(), "validate_every=4e5", f"seed={seed}")]
    flags += [f"--config={config}"] if config else []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*_TRAIN, learner, *flags, "--out", folder], check=True)
        rows = read_log(Path(folder))
    curve = learning_curve(rows, key)
    label = {"learner": learner, "seed": seed, "config": config and config.name}
    return label | {"seconds": seconds_to(score, curve), "curve": curve}


def main(configs: Path, result: Path) -> None:
    runs = [
        _run(learner, seed, config)
        for learner, seed in itertools.product(LEARNERS, SEEDS)
        for config in (None, configs / f"{learner}-fast.toml")
    ]
    header = {"format": "stardoom-time-to-score", "version": 1, "machine": describe_machine()}
    write_json(result, header | {"runs": runs})


if __name__ == "__main__":
    typer.run(main)
