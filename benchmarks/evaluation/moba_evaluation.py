"""Scoring an agent in the MOBA: every hero pairing and both sides in turn, on consecutive seeds."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from doom_hrl_envs.agents.evaluation.episodes import play_job
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.agents.evaluation.metrics import kd_ratio, match_scores
from doom_hrl_envs.agents.loading import name_of
from doom_hrl_envs.agents.policies.moba_opponent import load_any_opponent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.option_runs import option_use, print_options
from doom_hrl_envs.benchmarks.evaluation.statistics import rate_estimate, stratified_estimate
from doom_hrl_envs.benchmarks.evaluation.traces import Trace
from doom_hrl_envs.benchmarks.evaluation.worker import repeatable
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.moba.catalog import HeroChoice
from doom_hrl_envs.moba.simulator import Setup

MAX_EPISODES = 1_000_000


def evaluate(
    agent: Agent,
    agent_name: str,
    *,
    episodes: int,
    opponent: Any,
    seed: int,
    hero: HeroChoice = None,
    opponent_hero: HeroChoice = None,
    env: str = MOBA_ID,
    prints: bool = True,
) -> dict[str, Any]:
    """Play `episodes` matches, and return the JSON file's content. `opponent` is any agent."""
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    checks.whole_number("seed", seed, 0)
    Setup.of(hero, opponent_hero, None)  # refuses a wrong hero before any match is played
    job = match_job(
        load_any_opponent(opponent), range(episodes), seed, hero, opponent_hero, env=env
    )
    with progress_bar("matches", episodes) as bar, repeatable(seed):
        matches = play_job(agent, job, lambda envs: Trace(envs, agent), lambda: bar(advance=1))
    result = {
        "format": "stardoom-moba-evaluation",
        "version": 1,
        "env": env,
        "agent": agent_name,
        "opponent": name_of(opponent),
        "seed": seed,
        "machine": describe_machine(),
        "summary": summarise(matches) | ({"options": use} if (use := option_use(matches)) else {}),
        "heroes": summarise_by(matches, "hero"),
        "pairings": summarise_by(matches, "hero", "opponent_hero"),
        "episodes": matches,
    }
    if prints:
        print_evaluation(result)
    return result


def print_evaluation(result: dict[str, Any]) -> None:
    table = Table("hero", "against", "matches", "win rate (95%)", "draws", "K/D (95%)")
    for rows in (result["pairings"], result["heroes"], [result["summary"]]):
        for row in rows:
            table.add_row(
                row.get("hero", "all"),
                row.get("opponent_hero", "all"),
                str(row["matches"]),
                "{:.0%} ({:.0%}-{:.0%})".format(row["win_rate"], *row["win_rate_interval"]),
                f"{row['draw_rate']:.0%}",
                "{:.2f} ({:.2f}-{:.2f})".format(row["kd"], *row["kd_interval"]),
            )
        table.add_section()
    print(f"{result['agent']} against {result['opponent']}")
    Console().print(table)
    print_options(result["summary"])


def summarise(matches: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """`match_scores` with their intervals, and some means."""
    outcomes = [match["outcome"] for match in matches]
    ratios = [kd_ratio(match) for match in matches]
    wins, one_stratum = np.equal(outcomes, "win")[None, :, None], np.zeros(len(matches))
    _, *kd_interval = stratified_estimate(np.mean, [np.reshape(ratios, wins.shape)], one_stratum)
    return {
        "matches": len(matches),
        **match_scores(matches),
        "win_rate_interval": list(rate_estimate(wins, one_stratum)[1:]),
        "draw_rate": outcomes.count("draw") / len(matches),
        "kd_interval": kd_interval,
        **{
            f"mean_{key}": float(np.mean([match[key] for match in matches]))
            for key in ("seconds", "last_hits", "combos", "camps", "objectives")
            if key in matches[0]
        },
    }


def summarise_by(matches: Sequence[dict[str, Any]], *keys: str) -> list[dict[str, Any]]:
    def label(match: dict[str, Any]) -> tuple[str, ...]:
        return tuple(match[key] for key in keys)

    return [
        dict(zip(keys, values, strict=True)) | summarise(list(group))
        for values, group in itertools.groupby(sorted(matches, key=label), label)
    ]
