"""The poster's tables and curves, from the result file alone."""

from typing import Any

import numpy as np

from doom_hrl_envs.benchmarks.evaluation.statistics import (
    nested_interval,
    rate_estimate,
)
from doom_hrl_envs.benchmarks.reports.charts import Chart, svg_of
from doom_hrl_envs.benchmarks.reports.table_formats import markdown_table
from doom_hrl_envs.benchmarks.studies.poster import runs

_POSTER = {
    "baseline-1": "90% | 3.62", "baseline-2": "68% | 2.16", "baseline-3": "12% | 0.75",
    "both": "90% | 3.62", "ppg": "68% | 3.64", "staged": "36% | 0.85", "neither": "8% | 0.44",
    "hard": " | ",
}  # fmt: skip
_ARM_LABELS = {"both": "yes | yes", "ppg": "yes | no", "staged": "no | yes", "neither": "no | no"}


def tables(result: dict[str, Any]) -> dict[str, str]:
    """Each table in Markdown, by name. The ablation has the arms whose seeds are all scored."""
    makers = {"shipped": _shipped, "ablation": _ablation, "draws": _draws, "stages": _stages}
    made = {name: [row.split(" | ") for row in make(result)] for name, make in makers.items()}
    return {name: markdown_table(rows) for name, rows in made.items() if len(rows) > 1}


def curves(result: dict[str, Any]) -> str:
    """The shipped run's validations against `hard`, as an SVG picture."""
    run = result["runs"]["ppg"]
    millions = np.array(run["validation"]["steps"]) / 1e6
    marks = {stage: facts["first_step"] / 1e6 for stage, facts in run["stages"].items()}
    titles = {
        "wins_over_hard": "share of wins",
        "last_hits": "last hits a minute",
        "combos": "combos a minute",
    }
    return svg_of(
        [
            Chart(title, "million decisions", {"": (millions, run["validation"][name])}, marks)
            for name, title in titles.items()
        ]
    )


def _shipped(result: dict[str, Any]) -> list[str]:
    rows = ["against | its decisions | wins | draws | K/D | worst hero | poster's wins | its K/D"]
    shipped = {"steps": runs.UNIT}
    steps = np.cumsum([result["runs"].get(name, shipped)["steps"] for name in runs.BASELINES])
    budgets = {
        name: f"{n / 1e6:.0f} million" for name, n in zip(runs.BASELINES, steps, strict=True)
    }
    for opponent in ("hard", *runs.BASELINES):
        cell = result["cells"][f"ppg against {opponent}"]
        summary, hero = cell["summary"], min(cell["heroes"], key=cell["heroes"].get)
        rows.append(
            f"`{opponent}` | {budgets.get(opponent, 'a script')} | "
            f"{_rate(summary['win_rate'], *summary['win_rate_interval'])} | "
            f"{summary['draw_rate']:.0%} | {_ratio(summary['kd'], *summary['kd_interval'])} | "
            f"{hero}, {cell['heroes'][hero]:.0%} | {_POSTER[opponent]}"
        )
    return rows


def _ablation(result: dict[str, Any]) -> list[str]:
    rows = [
        "PPG and normalisation | staged rewards | wins | by seed | draws | K/D | "
        "poster's wins | its K/D"
    ]
    for arm, label in _ARM_LABELS.items():
        cells = [result["cells"].get(f"{arm}-{seed} against baseline-1") for seed in runs.SEEDS]
        if not all(cells):
            continue
        wins, draws, ratios = np.array([_matches(cell) for cell in cells]).transpose(2, 0, 1)
        rows.append(
            f"{label} | {_rate(*rate_estimate(wins[..., None], np.zeros(wins.shape[1])))} | "
            f"{', '.join(f'{rate:.0%}' for rate in wins.mean(1))} | {draws.mean():.0%} | "
            f"{_ratio(ratios.mean(), *nested_interval(ratios))} | {_POSTER[arm]}"
        )
    return rows


def _draws(result: dict[str, Any]) -> list[str]:
    """Of all the ablation's matches together."""
    rows = ["outcome | matches | minutes | level | its tower's health | the enemy's"]
    rows[0] += " | orders to attack a building, a minute"
    cells = [result["cells"].get(f"{name} against baseline-1", {}) for name in runs.ARM_RUNS]
    for outcome in ("win", "draw", "loss"):
        if own := [one for cell in cells if (one := cell.get("by_outcome", {}).get(outcome))]:
            counts = [one["matches"] for one in own]
            mean = {key: np.average([one[key] for one in own], weights=counts) for key in own[0]}
            rows.append(
                f"{outcome} | {sum(counts):,} | {mean['seconds'] / 60:.1f} | {mean['level']:.1f} | "
                f"{mean['own_tower']:.0%} | {mean['enemy_tower']:.0%} | "
                f"{mean['building_attacks_a_minute']:.1f}"
            )
    return rows


def _stages(result: dict[str, Any]) -> list[str]:
    names = ("last_hits", "skill_hits", "combos", "kills", "deaths")
    rows = ["a minute, in | from decision | " + " | ".join(n.replace("_", " ") for n in names)]
    for stage, facts in result["runs"]["ppg"]["stages"].items():
        figures = " | ".join(f"{facts[name]:.2f}" for name in names)
        rows.append(f"{stage} | {facts['first_step'] / 1e6:.1f} million | {figures}")
    return rows


def _matches(cell: dict[str, Any]) -> np.ndarray:
    """Whether each was won, whether it was drawn, and its K/D; [matches, 3]."""
    parts = (match.split(":") for match in cell["matches"].split())
    return np.array([(end == "w", end == "d", int(k) / max(int(d), 1)) for end, k, d in parts])


def _rate(value: float, low: float, high: float) -> str:
    return f"{value:.1%} ({100 * low:.0f}-{100 * high:.0f})"


def _ratio(value: float, low: float, high: float) -> str:
    return f"{value:.2f} ({low:.2f}-{high:.2f})"
