"""A report's tables, as figures that each format then spells in its own way."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.agents.evaluation.metrics import achievement_rates, scores
from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.declarations import TRACKS
from doom_hrl_envs.benchmarks.evaluation.option_runs import option_use
from doom_hrl_envs.benchmarks.evaluation.protocols import DoomProtocol, Protocol
from doom_hrl_envs.benchmarks.reports.measures import Figure, measures_of
from doom_hrl_envs.benchmarks.reports.samples import Entrant
from doom_hrl_envs.core.tiers import FREEDOOM
from doom_hrl_envs.doom.achievements import ACHIEVEMENTS

_TRACK_TITLES = {
    "sparse": "Sparse reward",
    "shaped": "Shaped reward",
    "sketch-sparse": "Sparse reward in the sketch",
    "sketch": "Shaped or taught in the sketch",
    "scripted": "Scripted",
    "undeclared": "Training not declared",
}
_MOST_OPTIONS = 12
Cell = str | int | Figure | None
Row = dict[str, Cell]


class Table(NamedTuple):
    """`sections` holds the rows under each track's title. `key` is its CSV file's name.

    With `is_ranked`, its rows compete, and each column has a best value.
    """

    key: str
    title: str
    note: str
    sections: dict[str, list[Row]]
    is_ranked: bool = False

    @property
    def rows(self) -> list[Row]:
        return [row for rows in self.sections.values() for row in rows]

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0])


def make_tables(protocol: Protocol, entrants: Sequence[Entrant]) -> list[Table]:
    return list(_Tables(protocol, entrants))


class _Tables:
    def __init__(self, protocol: Protocol, entrants: Sequence[Entrant]) -> None:
        self._protocol, self._measures = protocol, measures_of(protocol)
        self._entrants = sorted(entrants, key=lambda one: TRACKS.index(one.training["track"]))
        self._groups = list(dict.fromkeys(one["group"] for one in entrants[0].episodes()))

    def __iter__(self) -> Iterator[Table]:
        protocol, measures = self._protocol, self._measures
        overall = self._sections(lambda one: [_facts(one) | measures.scores(one)])
        yield Table("scores", "Scores", measures.note, overall, True)
        if len(self._groups) > 1:
            yield self._by_group()
        if isinstance(protocol, DoomProtocol):
            for group in self._groups if protocol.has_subgoals and len(self._groups) > 1 else ():
                yield self._of_rung(group)
            if protocol.envs == (FREEDOOM.env_id,):
                note = "Means over the runs. The seconds are those played, however it ended."
                yield Table("levels", "Scores by level", note, self._sections(_levels))
            yield from self._achievements()
            if protocol.train_repeats:
                note = "The pass rate on the shipped training maps, less that on the test maps."
                yield Table("gap", "Training and test maps", note, self._sections(_gap))
        if len(self._entrants) > 1:
            yield self._improvement()
        if sections := self._sections(_options):
            note = (
                f"Each agent's most used options, at most {_MOST_OPTIONS}. A run is a stretch of "
                "game steps under one option, and its length is in game steps."
            )
            yield Table("options", "Options", note, sections)

    def _sections(self, rows_of: Callable[[Entrant], list[Row]]) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for entrant in self._entrants:
            for row in rows_of(entrant):
                named: Row = {"agent": entrant.label}
                found.setdefault(_section(self._protocol, entrant), []).append(named | row)
        return found

    def _by_group(self) -> Table:
        measures = self._measures

        def rate(entrant: Entrant, group: str) -> Figure:
            return Figure(entrant.rate(measures.succeeded, group=group), True, 0, better=1)

        rows = self._sections(lambda one: [_count(one) | {g: rate(one, g) for g in self._groups}])
        first = self._entrants[0]
        counts = (f"{g} {len(first.episodes(group=g)) // len(first.runs)}" for g in self._groups)
        note = f"Episodes in each run: {', '.join(counts)}."
        return Table("groups", measures.by_group, note, rows, True)

    def _of_rung(self, group: str) -> Table:
        rows = self._sections(lambda one: [_count(one, group) | self._measures.scores(one, group)])
        return Table(f"scores-{group}", f"Scores on {group}", self._measures.note, rows, True)

    def _achievements(self) -> Iterator[Table]:
        groups = self._groups if self._protocol.has_subgoals else [""]
        rates = {
            (one.label, group): achievement_rates(one.episodes(group=group))
            for one in self._entrants
            for group in groups
        }
        names = [name for name in ACHIEVEMENTS if any(name in own for own in rates.values())]

        def rows(entrant: Entrant) -> list[Row]:
            return [
                {"level": group or "all"}
                | _count(entrant, group)
                | {name: _plain(rates[entrant.label, group].get(name), True, 0) for name in names}
                for group in groups
            ]

        if len(names) > 1:
            note = (
                "The share of episodes that reached each, among those whose map offers it. A "
                "dash means that none does, or that the result is of a release without them."
            )
            yield Table("achievements", "Achievements", note, self._sections(rows))

    def _improvement(self) -> Table:
        samples = {one.label: one.sample(self._measures.merit) for one in self._entrants}
        comparison = statistics.Comparison(next(iter(samples.values()))[1])

        def cell(first: Entrant, second: Entrant) -> Cell:
            if first is second:
                return None
            estimate = comparison.estimate(samples[first.label][0], samples[second.label][0])
            return Figure(estimate, True, 0)

        own = [one for one in self._entrants if not one.is_reference]
        rows = self._sections(lambda x: [_count(x) | {f"over {y.name}": cell(x, y) for y in own}])
        note = (
            "P(row > column): the chance that the row's agent does better than the column's, in "
            f"one episode each {self._measures.pairing}. A tie counts half."
        )
        return Table("improvement", "Probability of improvement", note, rows)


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
    return doom | {"steps": training["steps"], "runs": len(entrant.runs)} | _count(entrant)


def _count(entrant: Entrant, group: str = "") -> Row:
    return {"episodes": len(entrant.episodes(group=group))}


def _plain(value: Any, is_share: bool, decimals: int) -> Figure:
    return Figure((math.nan if value is None else value, math.nan, math.nan), is_share, decimals)


def _levels(entrant: Entrant) -> list[Row]:
    by_map: dict[str, list[dict[str, Any]]] = {}
    for episode in entrant.episodes():
        by_map.setdefault(episode["map"], []).append(episode)
    return [
        {
            "level": name,
            "episodes": len(own),
            "PR": _plain(scores(own)["pass_rate"], True, 0),
            "subgoals": _plain(scores(own)["subgoal_share"], True, 0),
            "kills": _plain(np.mean([one["kills"] for one in own]), False, 0),
            "time": _plain(np.mean([one["seconds"] for one in own]), False, 0)._replace(unit="s"),
        }
        for name, own in by_map.items()
    ]


def _options(entrant: Entrant) -> list[Row]:
    use = {} if entrant.is_reference else option_use(entrant.episodes())
    return [
        {
            "option": label,
            **_count(entrant),
            "share of steps": _plain(own["share"], True, 1),
            "runs": int(own["runs"]),
            "mean length": _plain(own["mean_length"], False, 1)._replace(unit="steps"),
        }
        for label, own in list(use.items())[:_MOST_OPTIONS]
    ]


def _gap(entrant: Entrant) -> list[Row]:
    def passed(episode: dict[str, Any]) -> float:
        return episode["outcome"] == "exit"

    splits = ("train", "test")
    (train, groups), (test, _) = (entrant.sample(passed, split) for split in splits)
    gap = statistics.stratified_estimate(
        lambda a, b: np.mean(a) - np.mean(b), [train, test], groups, shares="runs"
    )
    rates = {f"{split} PR": entrant.rate(passed, split=split) for split in splits}
    if gap[1] == gap[2]:  # no resample differs, as when both rates are 100%
        (_, train_low, train_high), (_, test_low, test_high) = rates.values()
        gap = (gap[0], train_low - test_high, train_high - test_low)
    counts: Row = {f"{split} episodes": len(entrant.episodes(split)) for split in splits}
    return [counts | {name: Figure(own, True) for name, own in (rates | {"gap": gap}).items()}]
