"""What one env's memory holds. Places are in map units, from where the episode began."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined
from doom_hrl_envs.signals.memory.layout import CANDIDATES

CELL, BLOCK = 16.0, 64.0
# The grids wrap round, so a level more than 5,760 units across overlaps itself.
STRIDE, CELLS, BLOCKS_A_SIDE = 360, 2**17, 128
# A cell's low 8 bits are the directions in which it cannot be crossed: 0 is +x, and 2 is +y.
# A ledge has them only on the side from which it was seen as a wall.
WALL = 0xFF
SEEN, BY_WALL, DOOR, HAZARD, BUMPED, GATE, GIVEN_UP, VISITED = (1 << bit for bit in range(8, 16))
BLOCK_SEEN, BLOCK_WALL, BLOCK_VISITED = 1, 2, 4
DX, DY = np.array([1, 1, 0, -1, -1, -1, 0, 1]), np.array([0, 1, 1, 1, 0, -1, -1, -1])
MAX_LANDMARKS, ROUTE_POINTS = 48, 96
# The last route is the target's.
TARGET = len(CANDIDATES)


def _fields(kind: str, names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


# A thing that was seen. Kind 0 marks a free place. A lock `wants` keys, or a switch to be pulled.
# From pixels: it counts only after `unproven` more sightings. A lock's `colour` leads the others
# that were seen by `votes`, and `tried_with` is what the player held when it last stayed shut.
LANDMARK = np.dtype(
    _fields("f4", "x y")
    + _fields("i4", "rests_until")
    + _fields("u1", "kind wants missed failures unproven colour votes tried_with"),
    align=True,
)
# The way to a candidate at (x, y). Of a long one, only the first `count` points are kept.
ROUTE = np.dtype(
    _fields("f4", "x y length")
    + _fields("i2", "count place kind landmark width unseen is_door failures")
    + [("points", "f4", (ROUTE_POINTS, 3))]  # x, y, and the length of the way on from there
)
MEMORY = np.dtype(
    _fields("f8", "x y heading cos sin")
    + _fields("f8", "progress shortest")
    + _fields("i8", "steps turn_tics held age stalled blocked pulled_at landmark_count")
    + _fields("i8", "gained_at repaired_at")
    + _fields("?", "has_news has_reached is_stale is_estimated")
    + [("landmarks", LANDMARK, (MAX_LANDMARKS,)), ("routes", ROUTE, (TARGET + 1,))],
    align=True,
)


@inlined
def cell_at(x: float, y: float) -> int:
    return (math.floor(y / CELL) * STRIDE + math.floor(x / CELL)) & CELLS - 1


@inlined
def beside(cell: int, columns: int, rows: int) -> int:
    return (cell + rows * STRIDE + columns) & CELLS - 1


@inlined
def block_at(x: float, y: float) -> int:
    last = BLOCKS_A_SIDE - 1
    return (math.floor(y / BLOCK) & last) * BLOCKS_A_SIDE + (math.floor(x / BLOCK) & last)


@inlined
def is_unknown(cell: int) -> bool:
    return cell & (WALL | SEEN | DOOR | BUMPED | GATE | GIVEN_UP) == 0


@inlined
def octant(dx: float, dy: float) -> int:
    """The nearest of the eight directions."""
    if abs(dy) < 0.414 * abs(dx):
        return 0 if dx > 0 else 4
    if abs(dx) < 0.414 * abs(dy):
        return 2 if dy > 0 else 6
    return (1 if dx > 0 else 3) if dy > 0 else (7 if dx > 0 else 5)


@inlined
def along(memory: Any, slope: float) -> tuple[float, float]:
    """The direction, of length 1, of a screen position."""
    scale = 1 / math.sqrt(1 + slope * slope)
    return (memory.cos + slope * memory.sin) * scale, (memory.sin - slope * memory.cos) * scale


@inlined
def relative(memory: Any, x: float, y: float) -> tuple[float, float]:
    """A place's distance ahead of the player and to its right."""
    dx, dy = x - memory.x, y - memory.y
    return dx * memory.cos + dy * memory.sin, dx * memory.sin - dy * memory.cos


@inlined
def apart(memory: Any, x: float, y: float) -> float:
    return math.sqrt((x - memory.x) ** 2 + (y - memory.y) ** 2)


@inlined
def flag_square(cells: np.ndarray, cell: int, radius: int, flag: int) -> None:
    for rows in range(-radius, radius + 1):
        for columns in range(-radius, radius + 1):
            cells[beside(cell, columns, rows)] |= flag
