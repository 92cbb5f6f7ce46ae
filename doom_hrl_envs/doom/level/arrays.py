"""A map as flat arrays for compiled code, with the queries that the senses and the sketch share."""

import math
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.level.planar import crossing, narrow_view
from doom_hrl_envs.doom.maps.unlocks import MAX_UNLOCKS

BLOCK = 64.0
UNREACHED = 0xFFFF
WALL, HAZARD = -1, -2
# What `what_hides` returns, unless it is the index of a solid wall.
NOTHING, AN_OPENING = -1, -2

_ENDS = [(name, "f4") for name in ("x1", "y1", "x2", "y2")]
# The grids' lower left corner and their sizes, in cells and in blocks.
# `plan` has each leg's unlock, and then zeros for the leg to the exit.
FRAME = np.dtype(
    [("x0", "f4"), ("y0", "f4")]
    + [(name, "i4") for name in ("rows", "columns", "block_rows", "block_columns", "doors")]
    + [("plan", "u2", (MAX_UNLOCKS + 1,))]
)
# Stops a walk that meets its front. `what` is WALL, HAZARD or the number of a door.
EDGE = np.dtype([*_ENDS, ("what", "i4")])
# A piece of wall to be recognised: a door, a switch or an exit sign. `door` is the one it works.
FACE = np.dtype([*_ENDS, ("bottom", "f4"), ("top", "f4"), ("kind", "i2"), ("door", "i2")])
# Sound passes between two zones, unless `door` is a shut door. Two muffling links stop it.
LINK = np.dtype([("a", "i2"), ("b", "i2"), ("door", "i2"), ("muffles", "i2")])
# `skills` has the bits of the skills at which the start suits its scenario. `done` are unlocks.
START = np.dtype(
    [("x", "f4"), ("y", "f4"), ("degrees", "f4"), ("use", "i2"), ("skills", "i2"), ("done", "u2")]
)


class Level(NamedTuple):
    """Every array has one dimension, so that many levels can be stored end to end."""

    frame: np.ndarray
    lines: np.ndarray  # those that can stop a body or a sight line, and the sides of solid things
    sectors: np.ndarray
    block_starts: np.ndarray  # block b's lines are block_lines[block_starts[b]:block_starts[b + 1]]
    block_lines: np.ndarray
    sector_cells: np.ndarray
    distance_cells: np.ndarray  # a grid for each leg: path distance to the exit, or UNREACHED
    edges: np.ndarray  # EDGE's columns one after another, which vector units read fastest
    faces: np.ndarray
    zones: np.ndarray  # each sector's zone for sound
    links: np.ndarray
    starts: np.ndarray
    things: np.ndarray
    rooms: np.ndarray  # each sector's FIRST_ROOM and EXIT_ROOM bits
    reachable: np.ndarray  # a bit for each cell that the player can walk to, given every unlock


@inner
def cell_at(frame: Any, x: float, y: float) -> int:
    row = min(max(int((y - frame.y0) / CELL), 0), frame.rows - 1)
    return row * frame.columns + min(max(int((x - frame.x0) / CELL), 0), frame.columns - 1)


def has_route(level: Level) -> bool:
    """Whether a walk from the map's own start to its exit is known."""
    x, y = level.starts[["x", "y"]][0].item()
    return level.distance_cells[cell_at(level.frame[0], x, y)] != UNREACHED


@inner
def leg_of(frame: Any, done: int) -> int:
    """The first leg of the plan whose unlock is not among those `done`."""
    leg = 0
    while frame.plan[leg] & done:
        leg += 1
    return leg


@inner
def sector_at(level: Level, x: float, y: float) -> int:
    return max(level.sector_cells[cell_at(level.frame[0], x, y)], 0)


@inner
def block_of(frame: Any, x: float, y: float) -> tuple[int, int]:
    return (
        min(max(int((y - frame.y0) / BLOCK), 0), frame.block_rows - 1),
        min(max(int((x - frame.x0) / BLOCK), 0), frame.block_columns - 1),
    )


@inner
def heights_of(sector: Any, doors: np.ndarray) -> tuple[float, float]:
    """A sector's floor and ceiling as they now stand."""
    if sector.door < 0:
        return sector.floor, sector.ceiling
    gap = doors[sector.door].gap
    return max(sector.shut_floor - gap, sector.floor), min(
        sector.shut_ceiling + gap, sector.ceiling
    )


@inner
def opening(sectors: np.ndarray, doors: np.ndarray, line: Any) -> tuple[float, float]:
    """The bottom and top of the gap in a two-sided line."""
    front, back = heights_of(sectors[line.front], doors), heights_of(sectors[line.back], doors)
    return max(front[0], back[0]), min(front[1], back[1])


@inner
def in_sight(
    level: Level,
    doors: np.ndarray,
    eye: tuple[float, float, float],
    x: float,
    y: float,
    bottom: float,
    top: float,
) -> bool:
    """Whether any of the upright stretch from `bottom` to `top` at (x, y) shows from `eye`."""
    return what_hides(level, doors, eye, x, y, bottom, top) == NOTHING


@inner
def what_hides(
    level: Level,
    doors: np.ndarray,
    eye: tuple[float, float, float],
    x: float,
    y: float,
    bottom: float,
    top: float,
) -> int:
    frame = level.frame[0]
    dx, dy = x - eye[0], y - eye[1]
    low, high = bottom - eye[2], top - eye[2]
    row, column = block_of(frame, eye[0], eye[1])
    last_row, last_column = block_of(frame, x, y)
    # How far along the line the next block border lies, on each axis.
    next_x = (frame.x0 + (column + (dx > 0)) * BLOCK - eye[0]) / dx if dx else math.inf
    next_y = (frame.y0 + (row + (dy > 0)) * BLOCK - eye[1]) / dy if dy else math.inf
    while True:
        block = row * frame.block_columns + column
        for entry in range(level.block_starts[block], level.block_starts[block + 1]):
            line = level.lines[level.block_lines[entry]]
            t = crossing(line, eye[0], eye[1], dx, dy)
            if 0 < t < 1:
                if line.back < 0:
                    return level.block_lines[entry] + 0
                sill, lintel = opening(level.sectors, doors, line)
                low, high = narrow_view(low, high, sill, lintel, eye[2], t)
                if high < low or lintel <= sill:
                    return AN_OPENING
        if row == last_row and column == last_column:
            return NOTHING if high >= low else AN_OPENING
        if column != last_column and (next_x < next_y or row == last_row):
            column += 1 if last_column > column else -1
            next_x += BLOCK / abs(dx)
        else:
            row += 1 if last_row > row else -1
            next_y += BLOCK / abs(dy)
