"""Scoring an agent on Doom maps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from doom_hrl_envs.agents.evaluation.episodes import Job
from doom_hrl_envs.agents.evaluation.jobs import map_job
from doom_hrl_envs.agents.evaluation.metrics import achievement_rates, scores, subgoal_share
from doom_hrl_envs.agents.policies.aware import AwareAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.estimates import estimate_scores
from doom_hrl_envs.benchmarks.evaluation.option_runs import option_use, print_options
from doom_hrl_envs.benchmarks.evaluation.processes import play_in_processes
from doom_hrl_envs.benchmarks.evaluation.statistics import share_estimate
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.core.registration import ENVS
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.settings import DoomSettings, make_settings

FORMAT, VERSION = "stardoom-doom-evaluation", 1
MAX_EPISODES, _MOST_COLUMNS = 10_000, 6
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
    workers: int | None = 1,
    **arguments: Any,
) -> dict[str, Any]:
    """Play `episodes` on each map of each env. `arguments` go to the envs.

    With `nearing`, each episode also has `seconds_to_near`, or None if it never neared the exit.
    `workers` are processes, by None one for each core; the episodes do not depend on them.
    """
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    checks.whole_number("seed", seed, 0)
    settings = {env_id: make_settings(**ENVS[env_id][1] | arguments) for env_id in env_ids}
    limits = {env_settings.tic_limit / TICS_PER_SECOND for env_settings in settings.values()}
    if len(limits) > 1:
        raise InputError("these envs have different time limits; evaluate them one at a time")
    (limit,), rows = limits, []
    total = episodes * sum(len(env_settings.maps) for env_settings in settings.values())
    own = {name: value for name, value in arguments.items() if name != "maps"}
    with progress_bar("episodes", total) as bar:
        for job in _jobs(settings, episodes, seed, own):
            rows += play_in_processes(agent, job, workers, nearing, lambda: bar(advance=1))
    levels = dict.fromkeys(row["level"] for row in rows)
    return {
        "format": FORMAT,
        "version": VERSION,
        "agent": agent_name,
        "awareness": agent.sensing if isinstance(agent, AwareAgent) else None,
        "manager": getattr(agent, "manager", None) if hasattr(agent, "managers") else None,
        "envs": list(settings),
        "split": None if arguments.get("maps") else arguments["split"],
        "skill": settings[env_ids[0]].skill,
        "monsters": settings[env_ids[0]].monsters,
        "level": arguments.get("level"),
        "time_limit": limit,
        "seed": seed,
        "machine": describe_machine(),
        "summary": summarise(rows, limit),
        "levels": {
            level: summarise([r for r in rows if r["level"] == level], limit) for level in levels
        },
        "episodes": rows,
    }


def _jobs(
    settings: dict[str, DoomSettings], repeats: int, seed: int, arguments: dict[str, Any]
) -> list[Job]:
    """Envs that differ only in their maps share a job, so that no slot waits between them."""
    jobs: list[Job] = []
    for env_id, own in settings.items():
        job = map_job(env_id, own.maps, repeats, seed, 0, **arguments)
        if jobs and _can_join(jobs[-1], job, settings):
            before = jobs.pop()
            maps = before.arguments["maps"]
            plans = [p._replace(options={"map": p.options["map"] + len(maps)}) for p in job.plans]
            joined = arguments | {"maps": (*maps, *own.maps)}
            job = Job(before.env, joined, [*before.plans, *plans], [*before.labels, *job.labels])
        jobs.append(job)
    return jobs


def _can_join(first: Job, second: Job, settings: dict[str, DoomSettings]) -> bool:
    kinds = [(ENVS[job.env][0], settings[job.env].rules()) for job in (first, second)]
    maps = [one for job in (first, second) for one in job.arguments["maps"]]
    are_shipped = not any(one.file for one in maps)
    return kinds[0] == kinds[1] and are_shipped and len({one.name for one in maps}) == len(maps)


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
    summary["achievements"] = achievement_rates(rows)
    return summary | ({"options": use} if (use := option_use(rows)) else {})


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
    monsters = f", monsters {share:g}" if (share := result.get("monsters", 1)) != 1 else ""
    print(
        f"{result['agent']} on {result['split'] or 'your'} maps, skill {result['skill']}{monsters}"
    )
    Console().print(table)
    if names := result["summary"].get("achievements"):
        # A long list of levels would not fit the terminal.
        shown = rows if len(rows) <= _MOST_COLUMNS else {"all": result["summary"]}
        table = Table("achieved, where on the map")
        for level in shown:
            table.add_column(Text(level))
        for name in names:
            rates = (row["achievements"].get(name) for row in shown.values())
            table.add_row(name, *("-" if rate is None else f"{rate:.0%}" for rate in rates))
        Console().print(table)
    print_options(result["summary"])
