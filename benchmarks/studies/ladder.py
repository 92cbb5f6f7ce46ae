"""The agents on the spatial memory and their controls, on the ladder's test maps in the engine.

python -m doom_hrl_envs.benchmarks.studies.ladder score RESULTS
python -m doom_hrl_envs.benchmarks.studies.ladder tables RESULTS [--curves FILE.svg]

RESULTS also holds the run folders, each named ALGORITHM-SEED.
"""

import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer

from doom_hrl_envs.benchmarks import evaluate
from doom_hrl_envs.benchmarks.evaluation.run_logs import read_log
from doom_hrl_envs.benchmarks.evaluation.statistics import rate_estimate, stratified_estimate
from doom_hrl_envs.benchmarks.reports.charts import Chart, svg_of
from doom_hrl_envs.benchmarks.reports.table_formats import markdown_table
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.core.tiers import LADDER, TIERS
from doom_hrl_envs.doom.maps.map_sets import shipped_maps

app = typer.Typer()


class Entrant(NamedTuple):
    label: str
    algorithm: str
    manager: str | None = None
    most_runs: int | None = None

    def runs(self, results: Path) -> list[Path]:
        return sorted(results.glob(f"{self.algorithm}-[0-9]"))[: self.most_runs]

    def file(self, run: Path, rung: str) -> Path:
        return run / ".".join(filter(None, (rung, self.manager, "json.xz")))


HIERARCHY = Entrant("`starnet-memory`", "starnet-memory")
FLAT = Entrant("`ppo-memory`, the flat control", "ppo-memory")
SCRIPTED = Entrant("its workers under the scripted manager", "starnet-memory", "scripted")
ENTRANTS = (
    HIERARCHY,
    SCRIPTED,
    Entrant("its workers under a random manager", "starnet-memory", "random", 1),
    Entrant("its targets, with all workers on", "starnet-memory", "all", 1),
    FLAT,
    Entrant("`sol`", "sol"),
)
# Of each run, the episodes on each of a rung's test maps.
_REPEATS = dict.fromkeys(LADDER[:-1], 1) | {LADDER[-1]: 5}
# The shipped hierarchy on the top rung: a label, and the env's arguments.
DIALS: dict[str, tuple[str, dict[str, Any]]] = {
    "no-monsters": ("`monsters=0`", {"monsters": 0}),
    "skill1": ("skill 1", {"skill": 1}),
    "skill3": ("skill 3", {"skill": 3}),
}
_SHIPPED, _DIAL_REPEATS = "starnet-memory-oracle", 10
_CURVE_POINTS = 20


@app.command()
def score(results: Path, only: str = "*") -> None:
    """Play whatever has no result file yet, and whose file's path matches the pattern `only`."""
    for path, agent, rung, arguments in _tasks(results):
        if path.exists() or not path.match(only):
            continue
        result = evaluate(agent, TIERS[rung].env_id, **arguments)
        result["agent"], result["split"] = Path(agent).name, "test"
        print(path, f"{result['summary']['pass_rate']:.0%}", flush=True)
        write_atomically(path, lzma.compress(json.dumps(result).encode()))


def _tasks(results: Path) -> Iterator[tuple[Path, str, str, dict[str, Any]]]:
    for name, (_, dial) in DIALS.items():
        task = dial | {"split": "test", "episodes": _DIAL_REPEATS}
        yield results / f"{_SHIPPED}.{name}.json.xz", _SHIPPED, LADDER[-1], task
    for rung in LADDER:
        yield results / f"expert.{rung}.json.xz", "expert", rung, {"split": "test", "monsters": 0}
    for entrant in ENTRANTS:
        for run in entrant.runs(results):
            for rung, repeats in _REPEATS.items():
                task = {"maps": shipped_maps(rung, "test"), "episodes": repeats}
                yield entrant.file(run, rung), str(run), rung, task | {"manager": entrant.manager}


def _curve(run: Path) -> np.ndarray:
    """Steps, and the share of the training episodes that were passed: [2, points]."""
    rows = read_log(run)
    points = [(row["steps"], row["train/pass_rate"]) for row in rows if "train/pass_rate" in row]
    return np.transpose([part.mean(0) for part in np.array_split(np.array(points), _CURVE_POINTS)])


def _episodes(path: Path) -> list[dict[str, Any]]:
    return json.loads(lzma.decompress(path.read_bytes()))["episodes"]


def _passes(runs: list[list[dict[str, Any]]]) -> np.ndarray:
    """[runs, maps, repeats]"""
    by_map = [sorted(run, key=lambda episode: episode["map"]) for run in runs]
    passes = np.array([[episode["outcome"] == "exit" for episode in run] for run in by_map], float)
    return passes.reshape(len(runs), len({episode["map"] for episode in runs[0]}), -1)


def _rate(passes: np.ndarray) -> str:
    rate, low, high = rate_estimate(passes, np.zeros(passes.shape[1]))
    return f"{rate:.0%} ({100 * low:.0f}-{100 * high:.0f})"


def _lead(first: np.ndarray, second: np.ndarray) -> str:
    estimate = stratified_estimate(
        lambda ours, theirs: 100 * (ours.mean() - theirs.mean()),
        [first, second],
        np.zeros(first.shape[1]),
    )
    return "{:+.0f} ({:+.0f} to {:+.0f})".format(*estimate)


def ladder_table(results: Path) -> str:
    def passes(entrant: Entrant, rung: str) -> np.ndarray:
        return _passes([_episodes(entrant.file(run, rung)) for run in entrant.runs(results)])

    rows = [["agent", "runs", *(rung.title() for rung in LADDER)]]
    for one in ENTRANTS:
        if runs := one.runs(results):
            rows.append([one.label, str(len(runs)), *(_rate(passes(one, r)) for r in LADDER)])
    for label, other in (("the flat control", FLAT), ("the scripted manager", SCRIPTED)):
        leads = (_lead(passes(HIERARCHY, rung), passes(other, rung)) for rung in LADDER)
        rows.append([f"`starnet-memory`'s lead over {label}, in points", "", *leads])
    return markdown_table(rows)


def quest_table(results: Path) -> str:
    rows = [["Quest", "reaches the exit", "in", "dies", "runs out of time"]]
    for name, (label, _) in DIALS.items():
        episodes = _episodes(results / f"{_SHIPPED}.{name}.json.xz")
        outcomes = np.array([episode["outcome"] for episode in episodes])
        seconds = np.mean([one["seconds"] for one in episodes if one["outcome"] == "exit"])
        failures = (f"{np.mean(outcomes == kind):.0%}" for kind in ("death", "timeout"))
        rows.append([label, _rate(_passes([episodes])), f"{seconds:.0f} s", *failures])
    return markdown_table(rows)


@app.command()
def tables(results: Path, curves: Path | None = None) -> None:
    print(quest_table(results), ladder_table(results), sep="\n", end="")
    if curves:
        lines = {}
        for entrant in ENTRANTS:
            if not entrant.manager and (runs := entrant.runs(results)):
                steps, rates = np.mean([_curve(run) for run in runs], 0)
                lines[entrant.algorithm] = (steps / 1e6, 100 * rates)
        chart = Chart("Training episodes passed, %", "million steps", lines)
        write_atomically(curves, svg_of([chart]).encode())


if __name__ == "__main__":
    app()
