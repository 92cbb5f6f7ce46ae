"""The training runs behind the poster's tables."""

import json
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.algorithms import load_algorithm
from doom_hrl_envs.benchmarks.evaluation.run_logs import read_log

# Ten minutes at 10,000 decisions a second.
UNIT = 6_000_000
SHIPPED_UNITS = 6
_PPO = {"auxiliary": False, "normalise": False}
ARMS: dict[str, dict[str, Any]] = {
    "both": {},
    "ppg": {"curriculum": False},
    "staged": _PPO,
    "neither": _PPO | {"curriculum": False},
}
SEEDS = (1, 2, 3)
BASELINES = ("baseline-1", "baseline-2", "baseline-3")
ARM_RUNS = {f"{arm}-{seed}": (arm, seed) for seed in SEEDS for arm in ARMS}
NAMES = (*BASELINES, "ppg", *ARM_RUNS)
_STAGE_METRICS = ("last_hits", "combos", "skill_hits", "kills", "deaths")


def settings(name: str, folder: Path, unit: int) -> dict[str, Any]:
    """Each baseline goes on from the one before it, for one more unit."""
    shared = {"steps": unit, "validate_every": unit // 2, "validation_episodes": 32}
    if name == "ppg":
        return {"steps": SHIPPED_UNITS * unit, "validate_every": unit // 3}
    if name in ARM_RUNS:
        arm, seed = ARM_RUNS[name]
        return shared | ARMS[arm] | {"seed": seed}
    place = BASELINES.index(name)
    start = {"init": str(last_of(folder / BASELINES[place - 1]))} if place else {}
    return shared | ARMS["neither"] | start | {"seed": 100 + place}


def train(name: str, folder: Path, unit: int) -> None:
    """Train or resume one run, and export its last policy beside it."""
    ppg = load_algorithm("ppg", "training")
    ppg.train(folder / name, settings(name, folder, unit), resume=True)
    ppg.export(last_of(folder / name), folder / f"{name}.onnx")


def last_of(run: Path) -> Path:
    return run / "last.safetensors"


def history(run: Path) -> dict[str, Any]:
    """What a finished run's log says: its cost, its curves, and its habits in each stage."""
    rows = read_log(run)
    record = json.loads((run / "run.json").read_text())
    played = [row for row in rows if "train/matches" in row]
    stages = {}
    for stage in dict.fromkeys(row["stage"] for row in played):
        own = [row for row in played if row["stage"] == stage]
        minutes = [row["train/matches"] * row["train/minutes"] for row in own]
        stages[stage] = {"first_step": next(r["steps"] for r in rows if r["stage"] == stage)} | {
            name: round(_weighted([row[f"train/{name}"] for row in own], minutes), 3)
            for name in _STAGE_METRICS
        }
    checks = [row for row in rows if "validation/merit" in row]
    curves = {key: [row[key] for row in checks] for key in ("steps", "seconds")}
    for name in ("wins_over_hard", *_STAGE_METRICS):
        curves[name] = [row[f"validation/{name}"] for row in checks]
    cost = {key: rows[-1][key] for key in ("steps", "seconds")}
    return cost | {"machine": record["machine"], "stages": stages, "validation": curves}


def _weighted(values: list[float], weights: list[float]) -> float:
    return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)
