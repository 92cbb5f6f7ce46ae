"""A map's lines, sectors and solid things, in the form that compiled code reads."""

from dataclasses import dataclass

import numpy as np

from doom_hrl_envs.doom import things
from doom_hrl_envs.doom.mapdata import NO_SIDE, PLAYER_START, MapData

PLAIN, DOOR, EXIT_SWITCH, EXIT_TRIPWIRE = range(4)
_LINE_KINDS = dict.fromkeys((1, 31, 117, 118), DOOR)
_LINE_KINDS |= {11: EXIT_SWITCH, 51: EXIT_SWITCH, 52: EXIT_TRIPWIRE, 124: EXIT_TRIPWIRE}
_SCROLLER = 48
_IMPASSABLE, _STOPS_MONSTERS, _STOPS_SOUND = 1, 2, 64
_FLOOR_DAMAGE = {7: 5, 5: 10, 4: 20, 16: 20, 11: 20}

MAX_STEP = 24.0
USE_RANGE = 64.0

# `back` is -1 for a one-sided line. The front is on the right, going from 1 to 2.
LINE = np.dtype(
    [(name, "f4") for name in ("x1", "y1", "x2", "y2")]
    + [("front", "i4"), ("back", "i4"), ("kind", "u1")]
    + [(name, "?") for name in ("impassable", "stops_monsters", "stops_sound")]
    + [("special", "i4")]
)
# A door's `ceiling` is where it stands when open. `door` numbers the doors, and is -1 elsewhere.
SECTOR = np.dtype([("floor", "f4"), ("ceiling", "f4"), ("damage", "i2"), ("door", "i2")])
SOLID = np.dtype([("x", "f4"), ("y", "f4"), ("radius", "f4"), ("is_barrel", "i4")])


@dataclass(frozen=True)
class Structure:
    lines: np.ndarray
    sectors: np.ndarray
    solids: np.ndarray
    start: tuple[float, float, float]  # x, y, degrees
    # Line specials that move or unlock something, and that geometry treats as plain walls.
    unmodelled_specials: tuple[int, ...]


def structure_of(data: MapData) -> Structure:
    lines = _lines(data)
    start = data.things[data.things["type"] == PLAYER_START][-1]
    specials = set(data.linedefs["special"].tolist()) - {0, _SCROLLER, *_LINE_KINDS}
    return Structure(
        lines,
        _sectors(data, lines),
        _solids(data),
        (float(start["x"]), float(start["y"]), float(start["angle"])),
        tuple(sorted(specials)),
    )


def _lines(data: MapData) -> np.ndarray:
    linedefs, sector_of = data.linedefs, data.sidedefs["sector"].astype(np.int32)
    lines = np.zeros(len(linedefs), LINE)
    for end, vertex in (("1", "start"), ("2", "end")):
        for axis in "xy":
            lines[axis + end] = data.vertexes[axis][linedefs[vertex]]
    two_sided = linedefs["back"] != NO_SIDE
    lines["front"] = sector_of[linedefs["front"]]
    lines["back"], lines["special"] = -1, linedefs["special"]
    lines["back"][two_sided] = sector_of[linedefs["back"][two_sided]]
    lines["kind"] = [_LINE_KINDS.get(special, PLAIN) for special in linedefs["special"].tolist()]
    lines["kind"][(lines["kind"] == DOOR) & ~two_sided] = PLAIN
    lines["impassable"] = ~two_sided | (linedefs["flags"] & _IMPASSABLE != 0)
    lines["stops_monsters"] = linedefs["flags"] & _STOPS_MONSTERS != 0
    lines["stops_sound"] = linedefs["flags"] & _STOPS_SOUND != 0
    return lines


def _sectors(data: MapData, lines: np.ndarray) -> np.ndarray:
    sectors = np.zeros(len(data.sectors), SECTOR)
    sectors["floor"], sectors["ceiling"] = data.sectors["floor"], data.sectors["ceiling"]
    sectors["damage"] = [_FLOOR_DAMAGE.get(special, 0) for special in data.sectors["special"]]
    sectors["door"] = -1
    inner = lines[(lines["back"] >= 0) & (lines["back"] != lines["front"])]
    for number, door in enumerate(np.unique(lines["back"][lines["kind"] == DOOR])):
        beside = np.concatenate(
            [inner["front"][inner["back"] == door], inner["back"][inner["front"] == door]]
        )
        sectors["door"][door] = number
        if len(beside):
            sectors["ceiling"][door] = data.sectors["ceiling"][beside].min() - 4
    return sectors


def _solids(data: MapData) -> np.ndarray:
    radii = things.OBSTACLES | {things.BARREL: things.BARREL_RADIUS}
    solid = things.of_types(things.present(data.things), radii)
    return np.array(
        [(t["x"], t["y"], radii[t["type"]], t["type"] == things.BARREL) for t in solid], SOLID
    )
