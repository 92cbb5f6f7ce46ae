"""The routes of failed episodes, drawn on their maps."""

import io
from collections.abc import Iterator
from typing import Any

from doom_hrl_envs.benchmarks.evaluation.results import route_of
from doom_hrl_envs.benchmarks.reports.samples import Entrant
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.picture import COLOURS, MapPicture
from doom_hrl_envs.doom.maps.map_sets import shipped_maps

MOST_MAPS = 9
_SIZE, _SKILL, _ROUTES_PER_MAP, _CROSS = (440, 360), 3, 3, 7


def failures_of(entrant: Entrant) -> list[list[dict[str, Any]]]:
    """The failed test episodes of each map, the most failed map first."""
    by_map: dict[str, list[dict[str, Any]]] = {}
    for episode in entrant.episodes():
        if episode["outcome"] != "exit" and "map" in episode and route_of(episode):
            by_map.setdefault(episode["map"], []).append(episode)
    return sorted(by_map.values(), key=len, reverse=True)


def picture_of(episode: dict[str, Any], size: tuple[int, int]) -> MapPicture:
    maps = shipped_maps(episode["group"], episode["split"])
    return MapPicture(geometry_of(next(one for one in maps if one.name == episode["map"])), *size)


def pictures(failures: list[list[dict[str, Any]]]) -> Iterator[tuple[str, bytes]]:
    """A caption and a PNG for each map."""
    for episodes in failures[:MOST_MAPS]:
        name, picture = episodes[0]["map"], picture_of(episodes[0], _SIZE)
        image, draw = picture.overview(_SKILL)
        routes = [route_of(episode) for episode in episodes[:_ROUTES_PER_MAP]]
        for route in routes:
            picture.trail(draw, route, COLOURS["route"])
        for x, y in (picture.at(*route[-1]) for route in routes):
            for slant in (-_CROSS, _CROSS):
                draw.line((x - _CROSS, y - slant, x + _CROSS, y + slant), "orange", 3)
        out = io.BytesIO()
        image.save(out, "png")
        ends = (f"{e['outcome']} at {e['seconds']:.0f} s" for e in episodes[:_ROUTES_PER_MAP])
        yield f"{name}: {', '.join(ends)}", out.getvalue()
