"""A map as a grid of 32-unit tiles, each in a sector or solid, and its lumps."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from doom_hrl_envs.doom.maps.mapdata import NO_SIDE, RECORDS
from doom_hrl_envs.doom.maps.wad import Lump

TILE, SOLID = 32, -1
Point = tuple[int, int]
_IMPASSABLE, _TWO_SIDED, _LOWER_UNPEGGED = 1, 4, 16


@dataclass
class Sector:
    floor: int
    ceiling: int
    wall: str
    floor_flat: str
    ceiling_flat: str
    light: int
    special: int = 0
    tag: int = 0
    # The texture and the line special of its upper face, as of a door.
    face: str = ""
    face_special: int = 0
    is_window: bool = False


class Tiles:
    """`grid` is indexed [x, y]. `switches` has the special, tag and texture of some walls."""

    def __init__(self, width: int, height: int) -> None:
        self.grid = np.full((width, height), SOLID)
        self.sectors: list[Sector] = []
        self.switches: dict[tuple[Point, Point], tuple[int, int, str]] = {}

    def add(self, sector: Sector, area: np.ndarray) -> int:
        """`area` is a view of `grid`."""
        area[...] = len(self.sectors)
        self.sectors.append(sector)
        return len(self.sectors) - 1


def lumps_of(tiles: Tiles, things: Sequence[tuple[int, ...]]) -> tuple[Lump, ...]:
    vertexes: dict[Point, int] = {}
    lines, sides = [], list[tuple]()
    for start, end, front, back in _borders(tiles.grid):
        if front == SOLID or (back != SOLID and tiles.sectors[front].face):
            start, end, front, back = end, start, back, front
        own, numbers = tiles.sectors[front], (len(sides), NO_SIDE)
        if back == SOLID:
            special, tag, texture = tiles.switches.get(
                (min(start, end), max(start, end)), (0, 0, "")
            )
            flags = _IMPASSABLE | _LOWER_UNPEGGED
            sides.append((0, 0, "-", "-", texture or own.wall, front))
        else:
            other, numbers = tiles.sectors[back], (len(sides), len(sides) + 1)
            special, tag = other.face_special, 0
            flags = _TWO_SIDED | _IMPASSABLE * (own.is_window or other.is_window)
            sides.append((0, 0, other.face or own.wall, own.wall, "-", front))
            sides.append((0, 0, other.wall, other.wall, "-", back))
        ends = (vertexes.setdefault(point, len(vertexes)) for point in (start, end))
        lines.append((*ends, flags, special, tag, *numbers))
    rows = {
        "THINGS": things,
        "LINEDEFS": lines,
        "SIDEDEFS": sides,
        "VERTEXES": [(x * TILE, y * TILE) for x, y in vertexes],
        "SECTORS": [
            (s.floor, s.ceiling, s.floor_flat, s.ceiling_flat, s.light, s.special, s.tag)
            for s in tiles.sectors
        ],
    }
    order = "THINGS LINEDEFS SIDEDEFS VERTEXES SEGS SSECTORS NODES SECTORS REJECT BLOCKMAP"
    return tuple(
        Lump(name, np.array(rows[name], RECORDS[name]).tobytes() if name in rows else b"")
        for name in order.split()
    )


def _borders(grid: np.ndarray) -> Iterator[tuple[Point, Point, int, int]]:
    """Each longest run between two sectors: its ends, and the sectors on its right and left."""
    for is_upright, rows in ((True, grid.tolist()), (False, grid.T.tolist())):
        for across, (before, after) in enumerate(itertools.pairwise(rows), 1):
            along = 0
            for (low, high), run in itertools.groupby(zip(before, after, strict=True)):
                first, along = along, along + len(list(run))
                if low != high and is_upright:
                    yield (across, first), (across, along), high, low
                elif low != high:
                    yield (first, across), (along, across), low, high
