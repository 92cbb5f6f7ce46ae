"""Figures of one agent's options: their use and length, timelines, and routes."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from doom_hrl_envs.benchmarks.evaluation.option_runs import OPTION_COLOURS, option_use, runs_of
from doom_hrl_envs.benchmarks.evaluation.results import route_of
from doom_hrl_envs.benchmarks.reports.plots import Plot, plot, printable, short
from doom_hrl_envs.benchmarks.reports.routes import picture_of
from doom_hrl_envs.benchmarks.reports.samples import Entrant

_TIMELINES, _ROUTES, _MAP_SIZE, _OTHERS = 10, 6, (600, 500), "#999999"
Episodes = Sequence[dict[str, Any]]


def option_plots(entrant: Entrant, number: int) -> Iterator[Plot]:
    """None for an agent that reports no options. `number` tells its files from other agents'."""
    episodes = [episode for episode in entrant.episodes() if "options" in episode]
    if not (use := dict(list(option_use(episodes).items())[: len(OPTION_COLOURS)])):
        return
    name, colours = printable(entrant.name), dict(zip(use, OPTION_COLOURS, strict=False))
    note = (
        f"Above, use and length in all {len(episodes)} episodes. Below, the option at each moment "
        "of some, taken at even intervals from all. Options beyond those named are grey."
    )
    shown = _spread(episodes, _TIMELINES)
    draw = functools.partial(_use_and_timelines, use, shown, colours)
    height = 1.3 + 0.17 * (len(use) + len(shown))
    yield plot(f"options-{number}", f"Options of {name}", note, height, draw)
    if shown := _spread([episode for episode in episodes if route_of(episode)], _ROUTES):
        note = "Routes coloured by option, from the white dot to the cross. The exit is green."
        height = 2.1 * math.ceil(len(shown) / 3) + 0.17 * math.ceil(len(use) / 4) + 0.1
        draw = functools.partial(_routes, shown, colours)
        yield plot(f"routes-{number}", f"Routes of {name}", note, height, draw)


def _spread(episodes: Episodes, count: int) -> Episodes:
    places = np.linspace(0, len(episodes) - 1, min(count, len(episodes))).round().astype(int)
    return [episodes[place] for place in places]


def _caption(episode: dict[str, Any]) -> str:
    where = episode.get("map") or f"{episode['hero']} against {episode['group']}"
    return f"{where}: {episode['outcome']}"


def _use_and_timelines(
    use: dict[str, Any], episodes: Episodes, colours: dict[str, str], canvas: Figure
) -> None:
    heights = {"height_ratios": [len(use), len(episodes)]}
    panels = canvas.subplot_mosaic("ab\ncc", gridspec_kw=heights)
    for key, name, scale, title in (
        ("a", "share", 100, "share of game steps (%)"),
        ("b", "mean_length", 1, "mean length of a run (game steps)"),
    ):
        values = [scale * own[name] for own in use.values()]
        panels[key].barh(range(len(use)), values, color=list(colours.values()))
        panels[key].set_yticks(range(len(use)), [short(label) * (key == "a") for label in use])
        panels[key].set(xlabel=title, ylim=(len(use) - 0.5, -0.5))
    for row, episode in enumerate(episodes):
        labels, steps = zip(*runs_of(episode), strict=True)
        lengths = np.array(steps) * episode["seconds"] / sum(steps)
        spans = list(zip(lengths.cumsum() - lengths, lengths, strict=True))
        faces = [colours.get(label, _OTHERS) for label in labels]
        panels["c"].broken_barh(spans, (row - 0.4, 0.8), facecolors=faces, linewidth=0)
    panels["c"].set_yticks(range(len(episodes)), list(map(_caption, episodes)))
    panels["c"].set(xlabel="game time (s)", xlim=(0, None), ylim=(len(episodes) - 0.5, -0.5))
    for panel in panels.values():
        panel.tick_params(axis="y", length=0)


def _routes(episodes: Episodes, colours: dict[str, str], canvas: Figure) -> None:
    panels = canvas.subplots(math.ceil(len(episodes) / 3), 3, squeeze=False).ravel()
    for panel in panels:
        panel.set_axis_off()
    for panel, episode in zip(panels, episodes, strict=False):
        picture = picture_of(episode, _MAP_SIZE)
        points = np.array([picture.at(*point) for point in route_of(episode)])
        labels, steps = zip(*runs_of(episode), strict=True)
        # A route's points are evenly spaced in time. Each segment takes the option at its middle.
        middles = (np.arange(len(points) - 1) + 0.5) * sum(steps) / max(len(points) - 1, 1)
        shades = [colours.get(labels[n], _OTHERS) for n in np.cumsum(steps).searchsorted(middles)]
        segments = list(np.stack([points[:-1], points[1:]], 1))
        panel.imshow(picture.canvas()[0], interpolation="none")
        panel.add_collection(
            LineCollection(segments, colors=shades, linewidth=1.4, capstyle="round"), autolim=False
        )
        for point, marker in ((points[0], "o"), (points[-1], "x")):
            panel.plot(*point, marker, color="white", markersize=4, scalex=False, scaley=False)
        panel.set_title(f"{_caption(episode)}, {episode['seconds']:.0f} s")
    patches = [Patch(color=colour) for colour in colours.values()]
    canvas.legend(patches, list(map(short, colours)), loc="outside lower center", ncols=4)
