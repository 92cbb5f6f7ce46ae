"""Figures that compare agents: intervals, performance profiles and learning curves."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure as Canvas

from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.protocols import DoomProtocol, Protocol
from doom_hrl_envs.benchmarks.reports.charts import COLOURS
from doom_hrl_envs.benchmarks.reports.measures import Figure, measures_of
from doom_hrl_envs.benchmarks.reports.plots import Plot, plot, short
from doom_hrl_envs.benchmarks.reports.samples import Entrant
from doom_hrl_envs.benchmarks.reports.tables import Table

_PROFILED_REFERENCES, _PROFILE_RESAMPLES, _POINTS = 4, 500, 120
_GREY = "#8a8a8a"
# x, y, and the two edges of a band
Line = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def score_plots(protocol: Protocol, entrants: Sequence[Entrant], scores: Table) -> Iterator[Plot]:
    """An agent has one colour in all of them."""
    measures, by_label = measures_of(protocol), {one.label: one for one in entrants}
    references = [one for one in entrants if one.is_reference]
    references.sort(key=lambda one: -np.mean(list(map(measures.merit, one.episodes()))))
    shown = [one for one in entrants if not one.is_reference] + references[:_PROFILED_REFERENCES]
    dashes = (dash for dash in itertools.cycle(("-", "--", "-.", ":")) for _ in COLOURS)
    looks = zip(itertools.cycle(COLOURS), dashes, strict=False)
    styles = {
        one.label: {"color": c, "linestyle": d} for one, (c, d) in zip(shown, looks, strict=False)
    }

    note = "Each mark is a score, and its bar the 95% interval. " + measures.note
    draw = functools.partial(_intervals, scores, styles)
    yield plot("intervals", "Scores with intervals", note, 0.75 + 0.2 * len(by_label), draw)

    is_doom = isinstance(protocol, DoomProtocol)
    ended = [e["seconds"] for one in shown for e in one.episodes() if measures.succeeded(e)]
    if ended:
        times = np.linspace(0, 1.05 * max(ended), _POINTS)
        lines = {one.label: _profile(one, measures, times) for one in shown}
        what = "episodes that reach the exit" if is_doom else "matches won"
        note = f"The share of {what} within a time, with pointwise 95% intervals."
        if len(references) > _PROFILED_REFERENCES:
            note += f" Of the references, it shows the best {_PROFILED_REFERENCES}."
        axes = ("game time τ (s)", f"{'passed' if is_doom else 'won'} within τ (%)")
        yield _line_plot("profiles", "Performance profiles", note, lines, styles, axes)

    if lines := {one.label: line for one in shown if (line := _curve(one))}:
        note = (
            "The score that each run logged in training: the mean of an agent's runs, and a band "
            "from the lowest to the highest. Agents that logged different scores do not compare."
        )
        axes = ("training steps (millions)", "score logged in training")
        yield _line_plot("curves", "Learning curves", note, lines, styles, axes)


def _intervals(scores: Table, styles: dict[str, Any], canvas: Canvas) -> None:
    rows: list[Any] = scores.rows
    columns = [name for name, cell in rows[0].items() if isinstance(cell, Figure)]
    panels = canvas.subplots(1, len(columns), sharey=True)
    colours = [styles.get(row["agent"], {}).get("color", _GREY) for row in rows]
    for panel, name in zip(panels, columns, strict=True):
        first, places = rows[0][name], np.arange(len(rows))
        scale, unit = (100, "%") if first.is_share else (1, first.unit)
        values, lows, highs = scale * np.array([row[name].estimate for row in rows]).T
        panel.hlines(places, lows, highs, colours, linewidth=5, alpha=0.45)
        panel.scatter(values, places, 45, colours, marker="|", linewidth=1.5)
        panel.set_xlabel(f"{name}{f' ({unit})' * bool(unit)} {'↑' if first.better > 0 else '↓'}")
        panel.locator_params(axis="x", nbins=3)
        panel.tick_params(axis="y", length=0)
        panel.grid(axis="x")
        for border in np.cumsum([len(part) for part in scores.sections.values()])[:-1]:
            panel.axhline(border - 0.5, color="#c8c8c8", linewidth=0.5)
    panels[0].set_yticks(places, [short(row["agent"]) for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)


def _profile(entrant: Entrant, measures: Any, times: np.ndarray) -> Line:
    def place(episode: dict[str, Any]) -> int:
        """Of the first time within which it succeeded."""
        return int(
            times.searchsorted(episode["seconds"] if measures.succeeded(episode) else np.inf)
        )

    def shares(places: np.ndarray) -> np.ndarray:
        return (
            100
            * np.bincount(places.ravel(), minlength=len(times)).cumsum()[: len(times)]
            / places.size
        )

    places, strata = entrant.sample(place)
    (drawn,) = statistics.stratified_resamples([places.astype(np.int16)], strata)
    low, high = np.percentile(list(map(shares, drawn[:_PROFILE_RESAMPLES])), (2.5, 97.5), axis=0)
    return times, shares(places), low, high


def _curve(entrant: Entrant) -> Line | None:
    """Over the steps that all of its runs have logged, if any."""
    runs = [np.array(sorted(own)).T for run in entrant.runs if (own := run["training"]["curve"])]
    if not runs:
        return None
    first, last = max(run[0, 0] for run in runs), min(run[0, -1] for run in runs)
    steps = np.unique(np.concatenate([run[0] for run in runs]))
    if not len(steps := steps[(steps >= first) & (steps <= last)]):
        return None
    scores = np.array([np.interp(steps, *run) for run in runs])
    return steps / 1e6, scores.mean(0), scores.min(0), scores.max(0)


def _line_plot(
    key: str,
    title: str,
    note: str,
    lines: dict[str, Line],
    styles: dict[str, Any],
    axes: tuple[str, str],
) -> Plot:
    def draw(canvas: Canvas) -> None:
        panel, handles = canvas.subplots(), []
        for label, (x, y, low, high) in lines.items():
            handles += panel.plot(x, y, marker="o" * (len(x) == 1), linewidth=1.3, **styles[label])
            panel.fill_between(x, low, high, color=styles[label]["color"], alpha=0.15, linewidth=0)
        panel.set(xlabel=axes[0], ylabel=axes[1], xlim=(0, None))
        panel.grid()
        canvas.legend(handles, list(map(short, lines)), loc="outside lower center", ncols=3)

    return plot(key, title, note, 2.8 + 0.17 * math.ceil(len(lines) / 3), draw)
