"""`stardoom tournament`: MOBA agents in a round robin, rated by Elo."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from doom_hrl_envs.agents.evaluation.episodes import Episode, play_job
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.policies.moba_opponent import as_opponent
from doom_hrl_envs.agents.protocol import Agent, env_of
from doom_hrl_envs.benchmarks.evaluation.env_options import spelled
from doom_hrl_envs.benchmarks.evaluation.statistics import elo_ratings
from doom_hrl_envs.benchmarks.evaluation.worker import repeatable
from doom_hrl_envs.benchmarks.parallel import run_jobs
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.core.registration import MOBA_ID, MOBA_IDS

FORMAT, VERSION = "stardoom-moba-tournament", 1
MAX_AGENTS, MAX_MATCHES, _RESAMPLES, _MEAN_RATING = 64, 100_000, 1000, 1000
_OUTCOMES = ("win", "draw", "loss")


def tournament(
    names: Sequence[str], matches: int, seed: int, workers: int | None, env: str | None = None
) -> dict[str, Any]:
    """Each pair plays `matches`, over the hero pairings and sides in turn.

    `env` is by default the first version that all can play.
    """
    checks.whole_number("the number of agents", len(names), 2, MAX_AGENTS)
    checks.whole_number("matches", matches, 1, MAX_MATCHES)
    if len(set(names)) < len(names):
        raise InputError("name each agent once")
    agents = {name: load_agent(name) for name in names}
    needed = [own for agent in agents.values() if (own := env_of(agent)) and own in MOBA_IDS]
    env = checks.one_of("--env", spelled(env or max(needed, default=MOBA_ID)), MOBA_IDS)
    jobs = {pair: (*pair, matches, seed, env) for pair in _pairs(agents)}
    played = {}
    with progress_bar("pairs", len(jobs)) as bar:
        for pair, episodes in run_jobs(_play_pair, jobs, workers):
            played[pair] = episodes
            bar(advance=1)
    counts = {pair: Counter(match["outcome"] for match in played[pair]) for pair in jobs}
    pairs = [
        {"agent": first, "opponent": second} | {name: own[name] for name in _OUTCOMES}
        for (first, second), own in counts.items()
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "env": env,
        "seed": seed,
        "machine": describe_machine(),
        "ratings": rate(names, pairs),
        "pairs": pairs,
        "episodes": [
            {"agent": first, "opponent": second} | match
            for first, second in jobs
            for match in played[first, second]
        ],
    }


def rate(names: Sequence[str], pairs: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The best first, with 95% intervals from a Bayesian bootstrap of each pair's matches."""
    rows, columns = ([names.index(pair[side]) for pair in pairs] for side in ("agent", "opponent"))
    counts = np.array([[pair[name] for name in _OUTCOMES] for pair in pairs])

    def points_of(outcomes: np.ndarray) -> np.ndarray:
        points = np.zeros((len(names), len(names)))
        points[rows, columns], points[columns, rows] = (outcomes @ [[1, 0], [0.5, 0.5], [0, 1]]).T
        return points

    # Half a win and half a loss more for each agent, or a clean sweep would rate as infinite. As
    # much for each pair would pull a long ladder together by more than its intervals.
    smoothed = counts + np.array([0.5, 0, 0.5]) / (len(names) - 1)
    drawn = np.random.default_rng(0).gamma(smoothed, size=(_RESAMPLES, *smoothed.shape))
    drawn *= smoothed.sum(1, keepdims=True) / drawn.sum(2, keepdims=True)
    ratings, points = _MEAN_RATING + elo_ratings(points_of(smoothed)), points_of(counts)
    ends = np.percentile([elo_ratings(points_of(one)) for one in drawn], (2.5, 97.5), axis=0)
    played = (points + points.T).sum(1)
    return [
        {"agent": names[n], "elo": float(ratings[n])}
        | {"elo_interval": (_MEAN_RATING + ends[:, n]).tolist(), "matches": round(played[n])}
        | {"points": float(points[n].sum() / played[n])}
        for n in np.argsort(-ratings, kind="stable")
    ]


def print_tournament(result: dict[str, Any]) -> None:
    table = Table("agent", "Elo (95%)", "matches", "points")
    for row in result["ratings"]:
        elo = "{:.0f} ({:.0f} to {:.0f})".format(row["elo"], *row["elo_interval"])
        table.add_row(Text(row["agent"]), elo, str(row["matches"]), f"{row['points']:.0%}")
    pairs = Table("agent", "against", "wins", "draws", "losses")
    for pair in result["pairs"]:
        counts = (str(pair[name]) for name in _OUTCOMES)
        pairs.add_row(Text(pair["agent"]), Text(pair["opponent"]), *counts)
    Console().print(pairs, table)
    if any(not pair["draw"] + min(pair["win"], pair["loss"]) for pair in result["pairs"]):
        print("a pair with a clean sweep shows only that its gap is at least so wide")


def _pairs(agents: dict[str, Agent]) -> list[tuple[str, str]]:
    """(player, opponent). An agent with wrappers of its own can only be the player."""
    refusals: dict[str, InputError] = {}
    for name, agent in agents.items():
        try:
            as_opponent(agent, name)
        except InputError as error:
            refusals[name] = error
    if len(refusals) > 1:
        raise InputError("; ".join(f"{name}: {error}" for name, error in refusals.items()))
    pairs = itertools.combinations(agents, 2)
    return [(b, a) if b in refusals else (a, b) for a, b in pairs]


def _play_pair(job: tuple[str, str, int, int, str]) -> list[Episode]:
    first, second, matches, seed, env = job
    agent, opponent = load_agent(first), as_opponent(load_agent(second), second)
    with repeatable(seed):
        return play_job(agent, match_job(opponent, range(matches), seed, env=env))
