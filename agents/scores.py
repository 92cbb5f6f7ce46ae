"""The paper's three scores of a set of Doom episodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.doom.game import TIME_LIMIT


def scores(episodes: Sequence[Mapping[str, Any]], limit: float = TIME_LIMIT) -> dict[str, Any]:
    """Pass rate; mean time on passed maps, or None; mean time with a failure counted as `limit`.

    Quests also have the mean share of subgoals reached.
    """
    times = [episode["seconds"] for episode in episodes if episode["outcome"] == "exit"]
    figures = {
        "pass_rate": len(times) / len(episodes),
        "pmat": float(np.mean(times)) if times else None,
        "amat": float(sum(times) + limit * (len(episodes) - len(times))) / len(episodes),
    }
    if all("subgoals" in episode for episode in episodes):
        figures["subgoal_share"] = float(np.mean([subgoal_share(episode) for episode in episodes]))
    return figures


def subgoal_share(episode: Mapping[str, Any]) -> float:
    return episode["subgoals"] / episode["subgoals_total"]


def facts_of(info: Mapping[str, Any]) -> dict[str, Any]:
    """What a result file keeps of a Doom episode's last `info`."""
    keys = ("outcome", "seconds", "kills", "subgoals", "subgoals_total")
    return {key: info[key] for key in keys if key in info}
