"""From a plan to tiles: rooms, passages, doors, windows and switches."""

import dataclasses
import itertools

import numpy as np

from doom_hrl_envs.doom.maps.ladder.plan import EXIT, SWITCH, Plan, Rng, Room
from doom_hrl_envs.doom.maps.ladder.tiles import SOLID, Sector, Tiles
from doom_hrl_envs.doom.maps.unlocks import BLUE, RED, YELLOW

_WALLS = ("STARTAN2", "BROWN1", "STONE2", "GRAY1", "BRICK7", "WOOD1", "TEKGREN2", "METAL2")
_FLOORS = ("FLOOR4_8", "FLAT14", "FLOOR0_1", "FLAT5_4", "FLOOR7_1", "FLAT1", "FLOOR5_3", "RROCK09")
_CEILINGS = ("CEIL3_5", "FLAT20", "CEIL5_2", "FLAT18", "CEIL1_1")
# By what opens a door: its line special, its face, and the texture of its frame.
_DOORS = {
    0: (1, "BIGDOOR2", ""),
    BLUE: (32, "BIGDOOR2", "DOORBLU"),
    YELLOW: (34, "BIGDOOR2", "DOORYEL"),
    RED: (33, "BIGDOOR2", "DOORRED"),
    SWITCH: (0, "BIGDOOR4", "SUPPORT3"),
}
_TAG = 1
_SWITCHES = {SWITCH: (103, _TAG, "SW1COMM"), EXIT: (11, 0, "SW1STON1")}
_DOOR_CHANCE, _STEP, _NUKAGE = 0.4, 16, 7
# This many tiles along a room's walls stay clear, so that every passage can be reached.
RING = 3


def build(plan: Plan, rng: Rng) -> Tiles:
    xs, ys = ([0, *itertools.accumulate(rng.between(12, 19) for _ in range(n))] for n in plan.grid)
    tiles = Tiles(xs[-1], ys[-1])
    themes = [(rng.pick(_WALLS), rng.pick(_CEILINGS)) for _ in range(plan.rooms[-1].zone + 1)]
    for room in plan.rooms:
        column, row = room.cell
        low = (xs[column] + rng.between(2, 3), ys[row] + rng.between(2, 3))
        room.box = (*low, xs[column + 1] - 2, ys[row + 1] - 2)
        has_door = room in plan.locks or rng.chance(_DOOR_CHANCE)
        floor = tiles.sectors[room.parent.sector].floor if room.parent else 0
        floor += 0 if has_door else _STEP * rng.between(-4, 4)
        wall, flat = themes[room.zone]
        ceiling, light = floor + 32 * rng.between(4, 6), 16 * rng.between(9, 13)
        sector = Sector(floor, ceiling, wall, rng.pick(_FLOORS), flat, light)
        room.sector = tiles.add(sector, _area(tiles, room))
        if room.parent:
            _join(tiles, room.parent, room, plan.locks.get(room, 0) if has_door else None, rng)
    for pair in plan.loops:
        _join(tiles, *pair, None, rng)
    for pair in plan.windows:
        _add_window(tiles, *pair, rng)
    for room in plan.rooms:
        if room.holds in _SWITCHES:
            _add_switch(tiles, room, rng)
        if room.parent:
            _furnish(tiles, room, rng)
    return tiles


def _area(tiles: Tiles, room: Room, margin: int = 0) -> np.ndarray:
    left, bottom, right, top = room.box
    return tiles.grid[left + margin : right - margin, bottom + margin : top - margin]


def _between(tiles: Tiles, first: Room, second: Room, width: int, rng: Rng) -> np.ndarray:
    """A strip of tiles, [length, width], that leads from the first room to the second."""
    axis = int(first.cell[0] == second.cell[0])
    low, high = sorted((first.box, second.box), key=lambda box: box[axis])
    side = rng.between(
        max(low[1 - axis], high[1 - axis]), min(low[3 - axis], high[3 - axis]) - width
    )
    strip = (tiles.grid.T if axis else tiles.grid)[low[2 + axis] : high[axis], side : side + width]
    return strip if low is first.box else strip[::-1]


def _join(tiles: Tiles, first: Room, second: Room, needs: int | None, rng: Rng) -> None:
    """A passage, with a door unless `needs` is None. Where stairs fall short, it ends in a drop."""
    here, there = tiles.sectors[first.sector], tiles.sectors[second.sector]
    strip = _between(tiles, first, second, rng.between(2, 4) if needs is None else 4, rng)
    if needs is not None:
        special, face, frame = _DOORS[needs]
        way = dataclasses.replace(here, ceiling=here.floor + 112, wall=frame or here.wall)
        door = dataclasses.replace(way, ceiling=here.floor, wall="DOORTRAK", face=face)
        door.face_special, door.tag = special, _TAG * (needs == SWITCH)
        for sector, part in ((way, strip[:2]), (door, strip[2]), (way, strip[3:])):
            tiles.add(sector, part)
        return
    if here.floor < there.floor:
        here, there, strip = there, here, strip[::-1]
    is_drop = here.floor - there.floor > _STEP * len(strip)
    for number, part in enumerate(strip, 1):
        floor = here.floor if is_drop else max(here.floor - _STEP * number, there.floor)
        tiles.add(dataclasses.replace(here, floor=floor, ceiling=here.floor + 96), part)


def _add_window(tiles: Tiles, first: Room, second: Room, rng: Rng) -> None:
    here, there = tiles.sectors[first.sector], tiles.sectors[second.sector]
    floor, ceiling = max(here.floor, there.floor) + 32, min(here.ceiling, there.ceiling) - 16
    if ceiling - floor >= 32:
        window = dataclasses.replace(here, floor=floor, ceiling=ceiling, is_window=True)
        tiles.add(window, _between(tiles, first, second, 3, rng))


def _add_switch(tiles: Tiles, room: Room, rng: Rng) -> None:
    """At the back of a niche. The exit's has a sign above it."""
    sector, places = tiles.sectors[room.sector], []
    for axis, grid in enumerate((tiles.grid, tiles.grid.T)):
        for wall, outward in ((room.box[axis] - 1, -1), (room.box[2 + axis], 1)):
            for side in range(room.box[1 - axis] + 1, room.box[3 - axis] - 2):
                if (grid[wall, side - 1 : side + 3] == SOLID).all():
                    places.append((axis, wall, outward, side))
    axis, wall, outward, side = rng.pick(places)
    grid, back = tiles.grid.T if axis else tiles.grid, wall + (outward > 0)
    tiles.add(dataclasses.replace(sector, ceiling=sector.floor + 72), grid[wall, side : side + 2])
    start, end = ((along, back) if axis else (back, along) for along in (side, side + 2))
    tiles.switches[start, end] = _SWITCHES[room.holds]
    if room.holds == EXIT:
        sign = dataclasses.replace(sector, ceiling=sector.ceiling - 16, face="EXITSIGN")
        tiles.add(sign, grid[wall - outward, side : side + 2])


def _furnish(tiles: Tiles, room: Room, rng: Rng) -> None:
    """The middle of a room may hold a block, pillars, a platform or a pool that hurts."""
    middle, sector = _area(tiles, room, RING), tiles.sectors[room.sector]
    kind = rng.pick(("block", "pillars", "platform", "pool", "", ""))
    if min(middle.shape) < 2:
        return
    if kind == "block":
        middle[...] = SOLID
    elif kind == "pillars" and min(middle.shape) >= 4:
        middle[np.ix_((0, -1), (0, -1))] = SOLID
    elif kind == "platform":
        tiles.add(dataclasses.replace(sector, floor=sector.floor + rng.pick((16, 32))), middle)
    elif kind == "pool":
        pool = dataclasses.replace(sector, floor=sector.floor - 8, floor_flat="NUKAGE1")
        tiles.add(dataclasses.replace(pool, special=_NUKAGE), middle)
