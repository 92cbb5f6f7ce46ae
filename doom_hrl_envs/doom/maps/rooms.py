"""A map's first room and its exit's room, found without the compiler.

A room is the ground between doors and doorways. A doorway is a short line from wall to wall.
"""

import bisect
import math

import numpy as np

from doom_hrl_envs.doom.maps.mapdata import NO_SIDE, PLAYER_START, MapData
from doom_hrl_envs.doom.maps.specials import EXIT
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT

FIRST_ROOM, EXIT_ROOM = 1, 2
_WIDEST_DOORWAY = 200.0
# A smaller one is a niche, a doorway or a closet, and belongs to a room beside it.
_LEAST_AREA = 160.0**2 * 2
_CELL = 8.0
_IMPASSABLE = 1


class Rooms:
    """`of_sectors` has each sector's FIRST_ROOM and EXIT_ROOM bits."""

    def __init__(self, data: MapData) -> None:
        lines, sector_of = data.linedefs, data.sidedefs["sector"].astype(np.intp)
        points = np.column_stack([data.vertexes["x"], data.vertexes["y"]]).astype(float)
        self._starts, self._ends = points[lines["start"]], points[lines["end"]]
        is_inner = lines["back"] != NO_SIDE
        self._front = sector_of[lines["front"]]
        # The void is a sector of its own, the last.
        self._back = np.where(is_inner, sector_of[lines["back"] * is_inner], len(data.sectors))
        start = data.things[data.things["type"] == PLAYER_START][-1]
        origins = (
            self._sectors_at(float(start["x"]), float(start["y"])),
            self._front[data.has_effect(EXIT)],
        )
        regions, neighbours = self._regions(data, is_inner)
        swept = self._ends[:, 0] * self._starts[:, 1] - self._starts[:, 0] * self._ends[:, 1]
        areas = np.bincount(regions[self._front], swept / 2, len(regions))
        areas -= np.bincount(regions[self._back], swept / 2, len(regions))
        bits = np.zeros(len(regions), np.uint8)
        for bit, sectors in zip((FIRST_ROOM, EXIT_ROOM), origins, strict=True):
            for region in np.unique(regions[sectors]).tolist():
                bits[np.isin(regions, _room_around(region, neighbours, areas))] |= bit
        self.of_sectors, self._bits = bits[:-1], bits
        self._rows: dict[int, tuple[list[float], list[int]]] = {}

    def at(self, x: float, y: float) -> int:
        """The bits of the 8-unit cell that holds a point."""
        row = math.floor(y / _CELL)
        if row not in self._rows:
            places, sectors = self._entered((row + 0.5) * _CELL)
            self._rows[row] = places.tolist(), [0, *self._bits[sectors].tolist()]
        borders, bits = self._rows[row]
        return bits[bisect.bisect(borders, (math.floor(x / _CELL) + 0.5) * _CELL)]

    def _entered(self, y: float) -> tuple[np.ndarray, np.ndarray]:
        """From left to right, where a walk at height `y` crosses a line, and into which sector."""
        y += 0.125  # so that it runs through no vertex
        crossed = np.flatnonzero((self._starts[:, 1] > y) != (self._ends[:, 1] > y))
        (x1, y1), (x2, y2) = self._starts[crossed].T, self._ends[crossed].T
        places = x1 + (y - y1) * (x2 - x1) / (y2 - y1)
        order = np.argsort(places)
        return places[order], np.where(y2 > y1, self._front[crossed], self._back[crossed])[order]

    def _sectors_at(self, x: float, y: float) -> np.ndarray:
        places, sectors = self._entered(y)
        return sectors[places <= x][-1:]

    def _regions(
        self, data: MapData, is_inner: np.ndarray
    ) -> tuple[np.ndarray, dict[int, set[int]]]:
        """Each sector's region, and the regions that doorways join."""
        lines, front, back = data.linedefs, self._front, self._back
        floors, ceilings = (np.append(data.sectors[n], 0).astype(int) for n in ("floor", "ceiling"))
        gap = np.minimum(ceilings[front], ceilings[back]) - np.maximum(floors[front], floors[back])
        is_open = is_inner & (gap >= PLAYER_HEIGHT) & (lines["flags"] & _IMPASSABLE == 0)
        on_wall = np.zeros(len(data.vertexes), bool)
        on_wall[lines["start"][~is_open]] = on_wall[lines["end"][~is_open]] = True
        is_doorway = is_open & on_wall[lines["start"]] & on_wall[lines["end"]]
        is_doorway &= np.hypot(*(self._ends - self._starts).T) <= _WIDEST_DOORWAY
        is_within = is_open & ~is_doorway
        regions = connected(len(floors), front[is_within], back[is_within])
        neighbours: dict[int, set[int]] = {}
        for first, second in regions[[front[is_doorway], back[is_doorway]]].T.tolist():
            neighbours.setdefault(first, set()).add(second)
            neighbours.setdefault(second, set()).add(first)
        return regions, neighbours


def connected(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the pairs join it to."""
    groups = np.arange(count)
    while (groups[first] != groups[second]).any():
        np.minimum.at(groups, first, groups[second])
        np.minimum.at(groups, second, groups[first])
        groups = groups[groups]
    return groups


def _room_around(origin: int, neighbours: dict[int, set[int]], areas: np.ndarray) -> list[int]:
    """The nearest large region, and all the small ones that lead on from it or from `origin`."""
    room, has_large = [origin], areas[origin] >= _LEAST_AREA
    for region in room:
        for other in sorted(neighbours.get(region, set()) - {*room}):
            if areas[other] < _LEAST_AREA or not has_large:
                room.append(other)
                has_large |= areas[other] >= _LEAST_AREA
    return room
