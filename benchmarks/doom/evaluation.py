"""Scoring an agent on Doom maps."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from doom_hrl_envs import checks
from doom_hrl_envs.agents.aware import AwareAgent
from doom_hrl_envs.agents.episodes import plan_maps, run_episodes
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.scores import facts_of, scores, subgoal_share
from doom_hrl_envs.agents.starnet.agent import StarNetAgent
from doom_hrl_envs.benchmarks.doom.estimates import estimate_scores
from doom_hrl_envs.benchmarks.doom.nearing import Nearing
from doom_hrl_envs.benchmarks.statistics import share_estimate
from doom_hrl_envs.doom.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.game import make_rules
from doom_hrl_envs.machine import core_count, describe_machine
from doom_hrl_envs.progress import progress_bar
from doom_hrl_envs.registration import ENVS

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
    rules = {env_id: make_rules(**ENVS[env_id][1] | arguments) for env_id in env_ids}
    limits = {env_rules.tic_limit / TICS_PER_SECOND for env_rules in rules.values()}
    if len(limits) > 1:
        raise ValueError("these envs have different time limits; evaluate them one at a time")
    (limit,), rows = limits, []
    total = episodes * sum(len(env_rules.maps) for env_rules in rules.values())
    with progress_bar("episodes", total) as bar:
        for env_id, env_rules in rules.items():
            maps = env_rules.maps
            plans, played = plan_maps(len(maps), episodes, seed), {}
            count = min(len(plans), core_count(), 16)
            own: dict[str, Any] = arguments | {"maps": maps, "autoreset_mode": "disabled"}
            bare = gym.make_vec(env_id, count, **own)
            with contextlib.closing(bare):
                watched = Nearing(bare) if nearing else None
                for index, info in run_episodes(agent, agent.attach(watched or bare), plans):
                    game_map = maps[index // episodes]
                    played[index] = {"env": env_id, "level": game_map.level, "map": info["map"]}
                    played[index] |= {"sha256": game_map.sha256, "seed": plans[index].seed}
                    played[index] |= facts_of(info)
                    if watched:
                        key = (game_map.sha256, plans[index].seed)
                        played[index]["seconds_to_near"] = watched.seconds.get(key)
                    bar(advance=1)
            rows += [played[index] for index in range(len(plans))]
    levels = dict.fromkeys(row["level"] for row in rows)
    return {
        "format": FORMAT,
        "version": VERSION,
        "agent": agent_name,
        "awareness": agent.sensing if isinstance(agent, AwareAgent) else None,
        "manager": agent.manager if isinstance(agent, StarNetAgent) else None,
        "envs": list(rules),
        "split": None if arguments.get("maps") else arguments["split"],
        "skill": rules[env_ids[0]].skill,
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
    figures, estimates = scores(rows, limit), estimate_scores(seconds, levels, limit)
    if "subgoal_share" in figures:
        shares = sample([subgoal_share(row) for row in ordered])
        estimates["subgoal_share"] = share_estimate(np.mean, [shares], levels)
    summary: dict[str, Any] = {"maps": len(by_map), "episodes": len(rows)}
    for name, score in figures.items():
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
