"""What a report measures in each game."""

import math
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.agents.evaluation.metrics import kd_ratio, subgoal_share
from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.estimates import estimate_scores
from doom_hrl_envs.benchmarks.evaluation.protocols import DoomProtocol, Protocol
from doom_hrl_envs.benchmarks.evaluation.statistics import Estimate
from doom_hrl_envs.benchmarks.reports.samples import Entrant


class Figure(NamedTuple):
    """An estimate with its 95% interval. A share is shown in percent.

    `better` is 1 if more is better, -1 if less is, and 0 if neither.
    """

    estimate: Estimate
    is_share: bool = False
    decimals: int = 1
    better: int = 0
    unit: str = ""

    def digits(self) -> list[str]:
        """The value and the ends of its interval, as far as they are known."""
        scale = 100 if self.is_share else 1
        known = (part for part in self.estimate if not math.isnan(part))
        return [f"{part * scale:z.{self.decimals}f}" for part in known]

    def __str__(self) -> str:
        """Without its unit, which a column's heading has."""
        value, *ends = self.digits() or ["-"]
        return value + (f" ({' to '.join(ends)})" if ends else "")


class DoomMeasures:
    by_group, pairing = "Pass rate by level", "on the same map"

    def __init__(self, protocol: DoomProtocol) -> None:
        self.limit, self.has_subgoals = protocol.time_limit, protocol.has_subgoals
        self.note = (
            "PR is the pass rate, and PMAT the mean seconds of the passed episodes. AMAT and IQM "
            f"are the mean and interquartile mean of all, with {self.limit:.0f} s for a failure."
        )
        if self.has_subgoals:
            self.note += " Subgoals are the share reached of a map's keys, switches and exit."

    def succeeded(self, episode: dict[str, Any]) -> float:
        return episode["outcome"] == "exit"

    def merit(self, episode: dict[str, Any]) -> float:
        return -self._seconds(episode)

    def seconds_to_exit(self, episode: dict[str, Any]) -> float:
        return episode["seconds"] if self.succeeded(episode) else math.nan

    def scores(self, entrant: Entrant, group: str = "") -> dict[str, Any]:
        seconds, levels = entrant.sample(self.seconds_to_exit, group=group)
        found = estimate_scores(seconds, levels, self.limit)
        middle = entrant.estimate(self._seconds, statistics.interquartile_mean, group=group)
        times = {"PMAT": found["pmat"], "AMAT": found["amat"], "IQM": middle}
        row = {"PR": Figure(found["pass_rate"], True, better=1)}
        row |= {name: Figure(own, better=-1, unit="s") for name, own in times.items()}
        if self.has_subgoals:
            shares, _ = entrant.sample(subgoal_share, group=group)
            share = statistics.share_estimate(np.mean, [shares], levels)
            row["subgoals"] = Figure(share, True, better=1)
        return row

    def _seconds(self, episode: dict[str, Any]) -> float:
        return episode["seconds"] if self.succeeded(episode) else self.limit


class MobaMeasures:
    by_group, pairing = "Win rate by opponent", "with the same opponent, heroes and seed"
    note = (
        "K/D is kills / max(1, deaths) per match, averaged. IQM is the interquartile mean of the "
        "points, which are 1 for a win and one half for a draw."
    )

    def succeeded(self, match: dict[str, Any]) -> float:
        return match["outcome"] == "win"

    def merit(self, match: dict[str, Any]) -> float:
        return {"win": 1.0, "draw": 0.5, "loss": 0.0}[match["outcome"]]

    def scores(self, entrant: Entrant, group: str = "") -> dict[str, Any]:
        middle = entrant.estimate(self.merit, statistics.interquartile_mean, group=group)
        return {
            "wins": Figure(entrant.rate(self.succeeded, group=group), True, better=1),
            "K/D": Figure(entrant.estimate(kd_ratio, group=group), decimals=2, better=1),
            "IQM": Figure(middle, decimals=2, better=1),
        }


def measures_of(protocol: Protocol) -> DoomMeasures | MobaMeasures:
    return DoomMeasures(protocol) if isinstance(protocol, DoomProtocol) else MobaMeasures()
