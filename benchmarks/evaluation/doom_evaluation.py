"""Scoring an agent on Doom maps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from doom_hrl_envs.agents.evaluation.episodes import Observer, play_job
from doom_hrl_envs.agents.evaluation.jobs import map_job
from doom_hrl_envs.agents.evaluation.metrics import scores, subgoal_share
from doom_hrl_envs.agents.policies.aware import AwareAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.starnet.agent import StarNetAgent
from doom_hrl_envs.benchmarks.evaluation.estimates import estimate_scores
from doom_hrl_envs.benchmarks.evaluation.near_exit import NearExit
from doom_hrl_envs.benchmarks.evaluation.statistics import share_estimate
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import core_count, describe_machine
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.core.registration import ENVS
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.settings import make_settings

FORMAT, VERSION = "stardoom-doom-evaluation", 1
MAX_EPISODES = 10_000
_SHARE, _SECONDS = "{:.1%} ({:.0%}-{:.0%})", "{:.1f} ({:.1f}-{:.1f})"
_COLUMNS = {
    "pass_rate": ("PR", _SHARE),
    "pmat": ("PMAT, s", _SECONDS),
    "amat": ("AMAT, s", _SECONDS),
    "subgoal_share": ("subgoals", _SHARE),
}


def evaluate(
    agent: Agent,
    agent_name: str,
    env_ids: Sequence[str],
    *,
    episodes: int,
    seed: int,
    nearing: bool = False,
    **arguments: Any,
) -> dict[str, Any]:
    """Play `episodes` on each map of each env. `arguments` go to the envs.

    With `nearing`, each episode also has `seconds_to_near`, or None if it never neared the exit.
    """
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    checks.whole_number("seed", seed, 0)
    settings = {env_id: make_settings(**ENVS[env_id][1] | arguments) for env_id in env_ids}
    limits = {env_settings.tic_limit / TICS_PER_SECOND for env_settings in settings.values()}
    if len(limits) > 1:
        raise InputError("these envs have different time limits; evaluate them one at a time")
    (limit,), rows = limits, []
    total = episodes * sum(len(env_settings.maps) for env_settings in settings.values())
    with progress_bar("episodes", total) as bar:
        for env_id, env_settings in settings.items():
            own = {name: value for name, value in arguments.items() if name != "maps"}
            job = map_job(env_id, env_settings.maps, episodes, seed, min(core_count(), 16), **own)
            rows += play_job(agent, job, NearExit if nearing else Observer, lambda: bar(advance=1))
    levels = dict.fromkeys(row["level"] for row in rows)
    return {
        "format": FORMAT,
        "version": VERSION,
        "agent": agent_name,
        "awareness": agent.sensing if isinstance(agent, AwareAgent) else None,
        "manager": agent.manager if isinstance(agent, StarNetAgent) else None,
        "envs": list(settings),
        "split": None if arguments.get("maps") else arguments["split"],
        "skill": settings[env_ids[0]].skill,
        "time_limit": limit,
        "seed": seed,
        "machine": describe_machine(),
        "summary": summarise(rows, limit),
        "levels": {
            level: summarise([r for r in rows if r["level"] == level], limit) for level in levels
        },
        "episodes": rows,
    }


def summarise(rows: Sequence[dict[str, Any]], limit: float) -> dict[str, Any]:
    """The scores, with the 95% intervals that a report gives for the same episodes."""
    by_map: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        by_map.setdefault(row["sha256"], []).append(row)
    # A map that was played under two names or envs counts twice.
    repeats = math.gcd(*map(len, by_map.values()))
    ordered = [row for own in by_map.values() for row in own]
    levels = np.array([row.get("level") or row.get("group", "") for row in ordered[::repeats]])

    def sample(values: list[float]) -> np.ndarray:
        return np.reshape(values, (1, -1, repeats))

    seconds = sample([row["seconds"] if row["outcome"] == "exit" else math.nan for row in ordered])
    metrics, estimates = scores(rows, limit), estimate_scores(seconds, levels, limit)
    if "subgoal_share" in metrics:
        shares = sample([subgoal_share(row) for row in ordered])
        estimates["subgoal_share"] = share_estimate(np.mean, [shares], levels)
    summary: dict[str, Any] = {"maps": len(by_map), "episodes": len(rows)}
    for name, score in metrics.items():
        _, low, high = estimates[name]
        summary[name], summary[f"{name}_interval"] = score, None if math.isnan(low) else [low, high]
    return summary


def _cell(row: dict[str, Any], name: str, form: str) -> str:
    if row[name] is None:
        return "-"
    interval = row[f"{name}_interval"]
    return form.format(row[name], *interval) if interval else form.split()[0].format(row[name])


def print_evaluation(result: dict[str, Any]) -> None:
    columns = {name: column for name, column in _COLUMNS.items() if name in result["summary"]}
    table = Table("level", "episodes", *(f"{title} (95%)" for title, _ in columns.values()))
    rows = result["levels"] | ({"all": result["summary"]} if len(result["levels"]) > 1 else {})
    for level, row in rows.items():
        cells = [_cell(row, name, form) for name, (_, form) in columns.items()]
        table.add_row(Text(level), str(row["episodes"]), *cells)
    print(f"{result['agent']} on {result['split'] or 'your'} maps, skill {result['skill']}")
    Console().print(table)
