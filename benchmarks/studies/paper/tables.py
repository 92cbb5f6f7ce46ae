"""The paper's tables and its Figure 3, from the result files alone."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from doom_hrl_envs.benchmarks.evaluation.declarations import BUILT_IN_TRAINING
from doom_hrl_envs.benchmarks.evaluation.statistics import Estimate
from doom_hrl_envs.benchmarks.reports.charts import Chart, svg_of
from doom_hrl_envs.benchmarks.reports.table_formats import markdown_table
from doom_hrl_envs.benchmarks.studies.paper import published
from doom_hrl_envs.benchmarks.studies.paper.entrants import (
    COMPARED,
    MANAGERS,
    SCRIPTED,
    SHIPPED,
    VIEWS,
    Entrant,
)
from doom_hrl_envs.benchmarks.studies.paper.samples import Results, Sample, time_saved
from doom_hrl_envs.core.tiers import PAPER_LEVELS

FIGURE_3 = "images/intrinsic-reward.svg"
_SCORES = ["PR", "PMAT", "AMAT"]
_TABLE_1 = (*COMPARED, VIEWS[0], *SCRIPTED)
_BY_LABEL = {one.label: one for one in (*COMPARED, *VIEWS, *SHIPPED)}
_MARKED = re.compile(r"(<!-- table: (.+?) -->\n\n)(?:\|.*\n)*")
Rows = Iterator[list[str]]


def tables(results: Results) -> dict[str, str]:
    """Each table in Markdown, by name."""
    oracle, flat = _BY_LABEL["`starnet-oracle`"], _BY_LABEL["`ppo-oracle`"]
    made = {
        "table 1": _overview(results, _TABLE_1),
        "table 1 settings": _settings(results, (*COMPARED, VIEWS[0])),
        "table 1 at skill 1": _scores(results, _TABLE_1, "skill 1"),
        "shipped": _overview(results, SHIPPED),
        "shipped at skill 1": _scores(results, SHIPPED, "skill 1"),
        "managers": _scores(results, (oracle, *MANAGERS, flat), "skill 3"),
        "views": _scores(results, VIEWS, "skill 3"),
        "claims": _claims(results),
        "navigation": _navigation(results),
        "competition": _competition(results),
        "published by level": _published_by_level(),
    }
    for task in ("skill 3", "skill 1"):
        made[f"table 1 by level at {task}"] = _by_level(results, _TABLE_1, task)
        made[f"shipped by level at {task}"] = _by_level(results, SHIPPED, task)
    return {name: markdown_table(list(rows)) for name, rows in made.items()}


def filled(page: str, made: dict[str, str]) -> str:
    """The page, with a fresh table after each `<!-- table: NAME -->` and its blank line."""
    return _MARKED.sub(lambda mark: mark[1] + made[mark[2]], page)


def figure_3(results: Results) -> str | None:
    """The extrinsic reward in joint training, as the mean over seeds."""
    lines = {}
    for label, title in (("StarNet, unshaped", "with"), ("StarNetNoRI", "without")):
        if not (files := results.files(_BY_LABEL[label], "skill 3")):
            return None
        steps, paid = np.mean([file["training"]["extrinsic"] for file in files], 0).T
        lines[f"{title} intrinsic reward"] = (steps / 1e6, 1000 * paid)
    return svg_of([Chart("extrinsic reward in 1,000 steps", "million steps", lines)])


def verdict(gain: Estimate, papers_gain: float) -> str:
    """A claim fails if the interval rules out even half of the paper's gain."""
    _, low, high = gain
    return "held" if low > 0 else "failed" if high < papers_gain / 2 else "inconclusive"


def _played(
    results: Results, entrants: Sequence[Entrant], task: str
) -> Iterator[tuple[Entrant, Sample]]:
    found = ((one, results.sample(one, task)) for one in entrants if task in one.episodes)
    return ((entrant, sample) for entrant, sample in found if sample)


def _overview(results: Results, entrants: Sequence[Entrant]) -> Rows:
    has_published = any(one.label in published.TABLE_1 for one in entrants)
    facts = ["reads", "trained in", "shaping", "million steps", "seeds"]
    yield ["agent", *facts, *_SCORES, *["in the paper"] * has_published]
    for one, sample in _played(results, entrants, "skill 3"):
        steps = results.files(one, "skill 3")[0].get("training", {}).get("steps")
        steps = steps or BUILT_IN_TRAINING[str(one.player[0])].steps
        training = [f"{steps / 1e6:.3g}", str(len(sample.seconds))] if steps else ["", ""]
        theirs = (
            _published(published.TABLE_1[one.label][-1]) if one.label in published.TABLE_1 else ""
        )
        row = [one.label, one.reads, one.place, one.shaping, *training, *_figures(sample)]
        yield row + [theirs] * has_published


def _settings(results: Results, entrants: Sequence[Entrant]) -> Rows:
    """Each setting that differs among the runs that have it. A dash marks a run that has not."""
    files = {one.label: results.files(one, "skill 3") for one in entrants}
    configs = {label: own[0]["training"]["config"] for label, own in files.items() if own}
    yield ["setting", *configs]
    for name in dict.fromkeys(name for config in configs.values() for name in config):
        if len({str(config[name]) for config in configs.values() if name in config}) > 1:
            yield [
                f"`{name}`",
                *(str(config.get(name, "-")).lower() for config in configs.values()),
            ]


def _scores(results: Results, entrants: Sequence[Entrant], task: str) -> Rows:
    yield ["agent", "episodes", *_SCORES]
    for entrant, sample in _played(results, entrants, task):
        yield [entrant.label, str(sample.seconds.size), *_figures(sample)]


def _by_level(results: Results, entrants: Sequence[Entrant], task: str) -> Rows:
    yield _level_header()
    for entrant, sample in _played(results, entrants, task):
        yield [entrant.label, *("<br>".join(_figures(sample.on(one))) for one in PAPER_LEVELS)]


def _published_by_level() -> Rows:
    yield _level_header()
    for label, levels in published.TABLE_1.items():
        yield [label, *map(_published, levels[:-1])]


def _level_header() -> list[str]:
    return ["agent", *(level.replace("level", "Level ") for level in PAPER_LEVELS)]


def _claims(results: Results) -> Rows:
    yield ["claim", "paper's gain", "we compare", "seeds", "skill 3", "skill 1", "verdict"]
    for claim, (rival, pairs) in published.CLAIMS.items():
        theirs = published.TABLE_1[rival][-1][2] - published.TABLE_1["StarNet"][-1][2]
        for pair in pairs:
            cells = ["", "", "", "not tested"]
            at_3, at_1 = (
                [s for _, s in _played(results, [_BY_LABEL[label] for label in pair], task)]
                for task in ("skill 3", "skill 1")
            )
            if len(at_3) == len(at_1) == 2:
                gains = [time_saved(*samples) for samples in (at_3, at_1)]
                cells = [" and ".join(str(len(sample.seconds)) for sample in at_3)]
                cells += ["{:z.0f} ({:z.0f} to {:z.0f})".format(*gain) for gain in gains]
                cells += [verdict(gains[0], theirs)]
            yield [claim, f"{theirs:.0f}", " with ".join(pair), *cells]


def _navigation(results: Results) -> Rows:
    yield ["agent", "episodes", *(f"{how}: {s}" for how in ("leaving", "nearing") for s in _SCORES)]
    for entrant, sample in _played(results, (*SHIPPED, *_TABLE_1), "navigation"):
        near = results.sample(entrant, "navigation", nearing=True)
        assert near
        yield [entrant.label, str(sample.seconds.size), *_figures(sample), *_figures(near)]
    for label, figures in published.NAVIGATION.items():
        yield [f"in the appendix: {label}", "1100", "", "", "", *_published(figures).split(" / ")]


def _competition(results: Results) -> Rows:
    yield ["agent", "episodes", "total minutes", "maps finished, of 10"]
    for entrant, sample in _played(results, SHIPPED, "competition"):
        count, scores = len(sample.levels), sample.scores()
        minutes = np.array(scores["amat"]) * count / 60
        total = "{:.1f} ({:.0f}-{:.0f})".format(*minutes)
        finished = f"{count * scores['pass_rate'][0]:g}"
        yield [entrant.label, str(sample.seconds.size), total, finished]
    for label, minutes in published.COMPETITION.items():
        yield [f"in 2018: {label}", "", f"{minutes:.2f}", ""]


def _figures(sample: Sample) -> list[str]:
    rate, *times = sample.scores().values()
    return ["{:.1f}% ({:.0f}-{:.0f})".format(*100 * np.array(rate)), *map(_time, times)]


def _time(time: Estimate) -> str:
    if math.isnan(time[1]):
        return "-" if math.isnan(time[0]) else f"{time[0]:.1f}"
    return "{:.1f} ({:.0f}-{:.0f})".format(*time)


def _published(figures: tuple[float, float, float]) -> str:
    return "{:g}% / {:.2f} / {:.2f}".format(*figures)
