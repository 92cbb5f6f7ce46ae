"""A report's tables, as figures that each format then spells in its own way."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.agents.evaluation.metrics import subgoal_share
from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.declarations import TRACKS
from doom_hrl_envs.benchmarks.evaluation.estimates import estimate_scores
from doom_hrl_envs.benchmarks.evaluation.protocols import DoomProtocol, Protocol
from doom_hrl_envs.benchmarks.evaluation.statistics import Estimate
from doom_hrl_envs.benchmarks.reports.samples import Entrant

_TRACK_TITLES = {
    "sparse": "Sparse reward",
    "shaped": "Shaped reward",
    "sketch": "Pre-trained in the sketch",
    "scripted": "Scripted",
    "undeclared": "Training not declared",
}


class Figure(NamedTuple):
    """An estimate with its 95% interval. A share is shown in percent."""

    estimate: Estimate
    is_share: bool = False
    decimals: int = 1

    def __str__(self) -> str:
        if math.isnan(self.estimate[0]):
            return "-"
        value, low, high = (
            f"{part * (100 if self.is_share else 1):z.{self.decimals}f}" for part in self.estimate
        )
        interval = "" if math.isnan(self.estimate[1]) else f" ({low} to {high})"
        return f"{value}{'%' * self.is_share}{interval}"


Cell = str | int | Figure | None
Row = dict[str, Cell]


class Table(NamedTuple):
    """`sections` holds the rows under each track's title. `key` is its CSV file's name."""

    key: str
    title: str
    note: str
    sections: dict[str, list[Row]]

    @property
    def columns(self) -> list[str]:
        return list(next(iter(self.sections.values()))[0])


def make_tables(protocol: Protocol, entrants: Sequence[Entrant]) -> list[Table]:
    game = _Doom(protocol) if isinstance(protocol, DoomProtocol) else _Moba()
    groups = list(dict.fromkeys(episode["group"] for episode in entrants[0].runs[0]["episodes"]))
    own = [entrant for entrant in entrants if not entrant.is_reference]

    def sections(row: Callable[[Entrant], Row]) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for entrant in sorted(entrants, key=lambda e: TRACKS.index(e.training["track"])):
            cells: Row = {"agent": entrant.name + " (reference)" * entrant.is_reference}
            found.setdefault(_section(protocol, entrant), []).append(cells | row(entrant))
        return found

    def by_group(entrant: Entrant) -> Row:
        return {name: Figure(entrant.rate(game.succeeded, group=name), True, 0) for name in groups}

    def beaten_by(entrant: Entrant) -> Row:
        return {f"by {rival.name}": _improvement(rival, entrant, game.merit) for rival in own}

    tables = [Table("scores", "Scores", game.note, sections(lambda e: _facts(e) | game.scores(e)))]
    if len(groups) > 1:
        tables.append(Table("groups", game.by_group, "", sections(by_group)))
    if isinstance(protocol, DoomProtocol) and protocol.train_repeats:
        note = "The pass rate on the shipped training maps, less that on the test maps."
        tables.append(Table("gap", "Training and test maps", note, sections(_gap)))
    if len(entrants) > 1:
        note = (
            "The chance that the row's agent is beaten by the column's, in one episode each "
            f"{game.pairing}. A tie counts half."
        )
        tables.append(Table("improvement", "Probability of improvement", note, sections(beaten_by)))
    return tables


def _section(protocol: Protocol, entrant: Entrant) -> str:
    track, steps = entrant.training["track"], entrant.training["steps"]
    if track not in protocol.budgets:
        return _TRACK_TITLES[track]
    budget = protocol.budgets[track]
    side = "over" if steps > budget else "within"
    return f"{_TRACK_TITLES[track]}, {side} the budget of {budget // 10**6} million steps"


def _facts(entrant: Entrant) -> Row:
    reads, training = entrant.runs[0]["reads"], entrant.training
    doom = {} if reads == "observation" else {"reads": reads, "maps": training["maps"]}
    return doom | {"steps": training["steps"], "runs": len(entrant.runs)}


def _passed(episode: dict[str, Any]) -> float:
    return episode["outcome"] == "exit"


def _gap(entrant: Entrant) -> Row:
    (train, groups), (test, _) = (entrant.sample(_passed, split) for split in ("train", "test"))
    gap = statistics.stratified_estimate(
        lambda a, b: a.mean() - b.mean(), [train, test], groups, shares="runs"
    )
    rates = {f"{split} PR": entrant.rate(_passed, split=split) for split in ("train", "test")}
    if gap[1] == gap[2]:  # no resample differs, as when both rates are 100%
        (_, train_low, train_high), (_, test_low, test_high) = rates.values()
        gap = (gap[0], train_low - test_high, train_high - test_low)
    return {name: Figure(estimate, True) for name, estimate in (rates | {"gap": gap}).items()}


def _improvement(first: Entrant, second: Entrant, merit: Callable[[Any], float]) -> Cell:
    if first is second:
        return None
    (ours, groups), (theirs, _) = first.sample(merit), second.sample(merit)
    statistic = statistics.probability_of_improvement
    return Figure(statistics.share_estimate(statistic, [ours, theirs], groups), True, 0)


class _Doom:
    by_group, pairing = "Pass rate by level", "on the same map"
    succeeded = staticmethod(_passed)

    def __init__(self, protocol: DoomProtocol) -> None:
        self._limit, self._has_subgoals = protocol.time_limit, protocol.has_subgoals
        self.note = (
            "PR is the pass rate, and PMAT the mean seconds of the passed episodes. AMAT and IQM "
            f"are the mean and interquartile mean of all, with {self._limit:.0f} s for a failure."
        )
        if self._has_subgoals:
            self.note += " Subgoals are the share reached of a map's keys, switches and exit."

    def merit(self, episode: dict[str, Any]) -> float:
        return -self._seconds(episode)

    def scores(self, entrant: Entrant) -> Row:
        seconds, levels = entrant.sample(lambda e: e["seconds"] if _passed(e) else math.nan)
        found = estimate_scores(seconds, levels, self._limit)
        row: Row = {
            "PR": Figure(found["pass_rate"], True),
            "PMAT": Figure(found["pmat"]),
            "AMAT": Figure(found["amat"]),
            "IQM": Figure(entrant.estimate(self._seconds, statistics.interquartile_mean)),
        }
        if self._has_subgoals:
            shares, _ = entrant.sample(subgoal_share)
            row["subgoals"] = Figure(statistics.share_estimate(np.mean, [shares], levels), True)
        return row

    def _seconds(self, episode: dict[str, Any]) -> float:
        return episode["seconds"] if _passed(episode) else self._limit


class _Moba:
    by_group, pairing = "Win rate by opponent", "with the same opponent, heroes and seed"
    note = (
        "K/D is kills / max(1, deaths) per match, averaged. IQM is the interquartile mean of the "
        "points, which are 1 for a win and one half for a draw."
    )

    def succeeded(self, match: dict[str, Any]) -> float:
        return match["outcome"] == "win"

    def merit(self, match: dict[str, Any]) -> float:
        return {"win": 1.0, "draw": 0.5, "loss": 0.0}[match["outcome"]]

    def scores(self, entrant: Entrant) -> Row:
        ratio = entrant.estimate(lambda match: match["kills"] / max(match["deaths"], 1))
        middle = entrant.estimate(self.merit, statistics.interquartile_mean)
        wins = Figure(entrant.rate(self.succeeded), True)
        return {"wins": wins, "K/D": Figure(ratio, decimals=2), "IQM": Figure(middle, decimals=2)}
