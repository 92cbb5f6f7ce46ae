"""The metrics of a set of episode records: the StarNet paper's for Doom, and the MOBA's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.doom.achievements import ACHIEVEMENTS
from doom_hrl_envs.doom.settings import TIME_LIMIT


def scores(episodes: Sequence[Mapping[str, Any]], limit: float = TIME_LIMIT) -> dict[str, Any]:
    """Pass rate; mean time on passed maps, or None; mean time with a failure counted as `limit`.

    Quests also have the mean share of subgoals reached.
    """
    times = [episode["seconds"] for episode in episodes if episode["outcome"] == "exit"]
    metrics = {
        "pass_rate": len(times) / len(episodes),
        "pmat": float(np.mean(times)) if times else None,
        "amat": float(sum(times) + limit * (len(episodes) - len(times))) / len(episodes),
    }
    if all("subgoals" in episode for episode in episodes):
        metrics["subgoal_share"] = float(np.mean([subgoal_share(episode) for episode in episodes]))
    return metrics


def subgoal_share(episode: Mapping[str, Any]) -> float:
    return episode["subgoals"] / episode["subgoals_total"]


def achieved(episode: Mapping[str, Any]) -> dict[str, bool]:
    """Whether it reached each achievement that its map offers.

    A record of an earlier release tells only of the exit.
    """
    if "achievements" not in episode:
        return {"exit": episode["outcome"] == "exit"}
    missed = dict.fromkeys(episode.get("missed", ()), False)
    return missed | dict.fromkeys(episode["achievements"], True)


def achievement_rates(episodes: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Each achievement's rate, among the episodes whose map offers it."""
    known = [achieved(episode) for episode in episodes]
    outcomes = {name: [own[name] for own in known if name in own] for name in ACHIEVEMENTS}
    return {name: sum(own) / len(own) for name, own in outcomes.items() if own}


def match_scores(matches: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """A draw is not a win. K/D is averaged over the matches."""
    wins = sum(match["outcome"] == "win" for match in matches)
    return {"win_rate": wins / len(matches), "kd": sum(map(kd_ratio, matches)) / len(matches)}


def kd_ratio(match: Mapping[str, Any]) -> float:
    return match["kills"] / max(match["deaths"], 1)
