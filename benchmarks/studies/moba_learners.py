"""What attention, a memory and a hierarchy add in the MOBA, at equal steps.

python -m doom_hrl_envs.benchmarks.studies.moba_learners runs/learners RESULT.json
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from doom_hrl_envs.agents import train
from doom_hrl_envs.benchmarks.evaluation.run_logs import read_log
from doom_hrl_envs.benchmarks.evaluation.statistics import rate_estimate
from doom_hrl_envs.benchmarks.reports.table_formats import markdown_table
from doom_hrl_envs.core.files import read_json, write_json
from doom_hrl_envs.core.machine import describe_machine

FORMAT, VERSION = "stardoom-moba-learners", 1
STEPS, MATCHES, SEEDS = 2_000_000, 128, (1, 2, 3)
# As `configs/ppg-fast.toml`.
_SHARED = {"width": 96, "envs": 256, "minibatch": 1024, "validation_opponent": "normal"}
_PPO = {"auxiliary": False}
# name -> (its row's label, the algorithm, its settings)
ARMS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "ppo": ("flat PPO", "ppg", _PPO),
    "attention": ("flat PPO, `attention=full`", "ppg", _PPO | {"attention": "full"}),
    "memory": ("flat PPO, `memory=true`", "ppg", _PPO | {"memory": True}),
    "ppg": ("PPG", "ppg", {}),
    "starnet": ("StarNet", "starnet-moba", {}),
}


def run(folder: Path, arm: str, seed: int, steps: int) -> dict[str, Any]:
    """The last policy's only validation is its score, so nothing is chosen on those matches."""
    _, algorithm, own = ARMS[arm]
    once = {"steps": steps, "validate_every": 2 * steps, "validation_episodes": MATCHES}
    log = read_log(train(algorithm, folder, resume=True, seed=seed, **_SHARED, **once, **own))
    last = next(row for row in reversed(log) if "validation/merit" in row)
    return {key.removeprefix("validation/"): last[key] for key in last if key != "stage"}


def table(result: dict[str, Any]) -> str:
    """Of the arms that have all their seeds."""
    rows = [["learner", "wins over `normal`", "by seed", "points", "last hits a minute"]]
    for arm, (label, _, _) in ARMS.items():
        runs = [result["runs"].get(f"{arm}-{seed}") for seed in SEEDS]
        if not all(runs):
            continue
        rates = np.array([one["wins_over_normal"] for one in runs])
        wins = np.arange(MATCHES) < np.rint(rates * MATCHES)[:, None]
        # Each run's wins go to matches of their own, as the log does not say which they were.
        wins = np.random.default_rng(0).permuted(wins, axis=1)
        rate, low, high = rate_estimate(wins[..., None], np.zeros(MATCHES))
        points, last_hits = (np.mean([one[key] for one in runs]) for key in ("merit", "last_hits"))
        cells = [f"{rate:.0%} ({100 * low:.0f}-{100 * high:.0f})"]
        cells += [", ".join(f"{own:.0%}" for own in rates), f"{points:.0%}", f"{last_hits:.1f}"]
        rows.append([label, *cells])
    return markdown_table(rows)


def main(
    folder: Annotated[Path, typer.Argument(help="for the runs")],
    out: Annotated[Path, typer.Argument(help="the JSON file, which grows run by run")],
    steps: Annotated[int, typer.Option(min=1000)] = STEPS,
) -> None:
    """Train whatever `out` lacks, and print the table. It resumes."""
    result: dict[str, Any] = {"format": FORMAT, "version": VERSION, "steps": steps, "runs": {}}
    if out.exists():
        result = read_json(out, FORMAT, VERSION)
    if result["steps"] != steps:
        raise typer.BadParameter(f"{out} has runs of {result['steps']} steps")
    for seed in SEEDS:
        for arm in ARMS:
            if (name := f"{arm}-{seed}") not in result["runs"]:
                result["runs"][name] = run(folder / name, arm, seed, steps)
                result["machine"] = describe_machine()
                write_json(out, result)
    print(table(result))


if __name__ == "__main__":
    typer.run(main)
