"""A map's lines, sectors and solid things, in the form that compiled code reads."""

from dataclasses import dataclass

import numpy as np

from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.mapdata import NO_SIDE, PLAYER_START, MapData
from doom_hrl_envs.doom.maps.specials import HARMLESS, SPECIALS

# A lever is a switch that opens something elsewhere.
PLAIN, DOOR, EXIT_SWITCH, EXIT_TRIPWIRE, LEVER = range(5)
_LINE_KINDS = dict.fromkeys(unlocks.DOORS, DOOR) | dict.fromkeys(unlocks.LEVERS, LEVER)
_LINE_KINDS |= {11: EXIT_SWITCH, 51: EXIT_SWITCH, 52: EXIT_TRIPWIRE, 124: EXIT_TRIPWIRE}
_IMPASSABLE, _STOPS_MONSTERS, _STOPS_SOUND = 1, 2, 64
_FLOOR_DAMAGE = {7: 5, 5: 10, 4: 20, 16: 20, 11: 20}

MAX_STEP = 24.0
USE_RANGE = 64.0

# `back` is -1 for a one-sided line. The front is on the right, going from 1 to 2.
# `door` is the number of the door that the line works, or -1.
LINE = np.dtype(
    [(name, "f4") for name in ("x1", "y1", "x2", "y2")]
    + [("front", "i4"), ("back", "i4"), ("kind", "u1")]
    + [(name, "?") for name in ("impassable", "stops_monsters", "stops_sound")]
    + [("special", "u2"), ("door", "i2")]
)
# A door is all the sectors that one press moves; `door` numbers them, and is -1 elsewhere.
# `floor` and `ceiling` are where it stands when open, and `needs` are the unlocks that open it.
SECTOR = np.dtype(
    [("floor", "f4"), ("ceiling", "f4")]
    + [(name, "i2") for name in ("damage", "door", "shut_floor", "shut_ceiling")]
    + [("needs", "u2"), ("speed", "u1"), ("stays_open", "?")]
)
SOLID = np.dtype([("x", "f4"), ("y", "f4"), ("radius", "f4"), ("is_barrel", "i4")])


@dataclass(frozen=True)
class Structure:
    lines: np.ndarray
    sectors: np.ndarray
    solids: np.ndarray
    start: tuple[float, float, float]  # x, y, degrees
    # Line specials that move or unlock something, and that the sketch treats as plain walls.
    unmodelled_specials: tuple[int, ...]


def structure_of(data: MapData, tags: dict[int, int] | None = None) -> Structure:
    """`tags` has the unlock of each tag whose switches are followed; by default the lowest 13."""
    lines = _lines(data)
    start = data.things[data.things["type"] == PLAYER_START][-1]
    sectors = _sectors(data)
    _connect_doors(data, lines, sectors, unlocks.unlocks_of_tags(data) if tags is None else tags)
    return Structure(
        lines,
        sectors,
        _solids(data),
        (float(start["x"]), float(start["y"]), float(start["angle"])),
        unmodelled_specials(lines),
    )


def unmodelled_specials(lines: np.ndarray) -> tuple[int, ...]:
    numbers = np.unique(lines["special"][lines["kind"] == PLAIN]).tolist()
    return tuple(number for number in numbers if SPECIALS.get(number) != HARMLESS)


def sectors_after(sectors: np.ndarray, done: int) -> np.ndarray:
    """A copy in which each door that needs more than the unlocks `done` is shut."""
    sectors, is_shut = sectors.copy(), sectors["needs"] & done != sectors["needs"]
    for name in ("floor", "ceiling"):
        sectors[name][is_shut] = sectors[f"shut_{name}"][is_shut]
    return sectors


def _lines(data: MapData) -> np.ndarray:
    linedefs, sector_of = data.linedefs, data.sidedefs["sector"].astype(np.int32)
    lines = np.zeros(len(linedefs), LINE)
    for end, vertex in (("1", "start"), ("2", "end")):
        for axis in "xy":
            lines[axis + end] = data.vertexes[axis][linedefs[vertex]]
    two_sided = linedefs["back"] != NO_SIDE
    lines["front"] = sector_of[linedefs["front"]]
    lines["back"], lines["door"], lines["special"] = -1, -1, linedefs["special"]
    lines["back"][two_sided] = sector_of[linedefs["back"][two_sided]]
    lines["kind"] = [_LINE_KINDS.get(special, PLAIN) for special in linedefs["special"].tolist()]
    lines["kind"][(lines["kind"] == DOOR) & ~two_sided] = PLAIN
    lines["impassable"] = ~two_sided | (linedefs["flags"] & _IMPASSABLE != 0)
    lines["stops_monsters"] = linedefs["flags"] & _STOPS_MONSTERS != 0
    lines["stops_sound"] = linedefs["flags"] & _STOPS_SOUND != 0
    return lines


def _sectors(data: MapData) -> np.ndarray:
    sectors = np.zeros(len(data.sectors), SECTOR)
    for name in ("floor", "ceiling"):
        sectors[name] = sectors[f"shut_{name}"] = data.sectors[name]
    sectors["damage"] = [_FLOOR_DAMAGE.get(special, 0) for special in data.sectors["special"]]
    sectors["door"] = -1
    return sectors


def _connect_doors(
    data: MapData, lines: np.ndarray, sectors: np.ndarray, tags: dict[int, int]
) -> None:
    """Number the doors, and fill in how each moves. A lever that works none becomes plain."""
    inner = lines[(lines["back"] >= 0) & (lines["back"] != lines["front"])]

    def connect(is_handle: np.ndarray, moved: np.ndarray, mover: unlocks.Mover, needs: int) -> None:
        lines["door"][is_handle] = sectors["door"][moved] = sectors["door"].max() + 1
        for index in moved:
            sector = sectors[index]
            sector["speed"], sector["stays_open"] = mover.speed, mover.stays_open
            sector["needs"] = needs
            sides = [inner["front"][inner["back"] == index], inner["back"][inner["front"] == index]]
            beside = data.sectors[np.concatenate(sides)]
            if mover.lowers_floor:
                sector["floor"] = beside["floor"].min(initial=sector["shut_floor"])
            elif len(beside):
                sector["ceiling"] = int(beside["ceiling"].min()) - 4

    is_door, is_lever = lines["kind"] == DOOR, lines["kind"] == LEVER
    for index in np.unique(lines["back"][is_door]):
        is_handle = is_door & (lines["back"] == index)
        movers = (unlocks.DOORS[special] for special in lines["special"][is_handle].tolist())
        strictest = max(movers, key=lambda mover: mover.keys)
        connect(is_handle, index[None], strictest, strictest.keys)
        sectors["shut_ceiling"][index] = sectors["shut_floor"][index]
    for tag, unlock in tags.items():
        is_handle = is_lever & (data.linedefs["tag"] == tag)
        moved = np.flatnonzero((data.sectors["tag"] == tag) & (sectors["door"] < 0))
        if len(moved) and is_handle.any():
            connect(is_handle, moved, unlocks.LEVERS[int(lines["special"][is_handle][0])], unlock)
    lines["kind"][is_lever & (lines["door"] < 0)] = PLAIN


def _solids(data: MapData) -> np.ndarray:
    radii = things.OBSTACLES | {things.BARREL: things.BARREL_RADIUS}
    solid = things.of_types(things.present(data.things), radii)
    return np.array(
        [(t["x"], t["y"], radii[t["type"]], t["type"] == things.BARREL) for t in solid], SOLID
    )
