"""The player's progress along the shortest path to the exit, and the ground visited."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import UNREACHED, Level, cell_at, leg_of
from doom_hrl_envs.doom.sensors.percept import to_view

_SQUARE = 64.0
# One bit per square. The pattern repeats after 8,192 units, which is wider than our maps.
_SQUARES = 128
# `direction` is that of the shortest path, as (ahead, right) of length 1, or 0 at the exit.
ROUTE = np.dtype(
    [
        ("distance", "f8"),
        ("direction", "f4", (2,)),
        ("leg", "i8"),
        ("visited", "u1", (_SQUARES**2 // 8,)),
    ]
)
_LOOKAHEAD_CELLS = 10
# A greater fall in distance between neighbours means a ledge that cannot be climbed.
_GREATEST_FALL = 13


@inner
def begin_route(route: Any, level: Level, x: float, y: float, done: int) -> None:
    for index in range(len(route.visited)):
        route.visited[index] = 0
    route.distance = UNREACHED
    extend_route(route, level, x, y, done)


@inner
def visit(route: Any, x: float, y: float) -> bool:
    """Mark the square of (x, y), and say whether it is new ground."""
    square = math.floor(y / _SQUARE) % _SQUARES * _SQUARES + math.floor(x / _SQUARE) % _SQUARES
    bit = 1 << square % 8
    is_new = not route.visited[square // 8] & bit
    route.visited[square // 8] |= bit
    return is_new


@inner
def extend_route(route: Any, level: Level, x: float, y: float, done: int) -> tuple[float, bool]:
    """The progress of a move to (x, y) with the unlocks `done`, and whether it is new ground."""
    is_new, route.leg = visit(route, x, y), leg_of(level.frame[0], done)
    cell = route.leg * len(level.sector_cells) + cell_at(level.frame[0], x, y)
    before, distance = route.distance, level.distance_cells[cell]
    if distance == UNREACHED:
        return 0.0, is_new
    route.distance = distance
    return (0.0 if before == UNREACHED else before - distance), is_new


@inner
def point_the_way(route: Any, level: Level, view: Any) -> None:
    columns, count = level.frame[0].columns, len(level.sector_cells)
    cells = level.distance_cells[route.leg * count : (route.leg + 1) * count]
    first = cell = cell_at(level.frame[0], view.x, view.y)
    for _ in range(_LOOKAHEAD_CELLS):
        best, steepest = cell, 0.0
        for row in range(-1, 2):
            for column in range(-1, 2):
                beside = min(max(cell + row * columns + column, 0), len(cells) - 1)
                fall = np.int64(cells[cell]) - np.int64(cells[beside])
                slope = fall * (0.7 if row and column else 1.0)
                if steepest < slope and fall <= _GREATEST_FALL:
                    best, steepest = beside, slope
        cell = best
    dx, dy = cell % columns - first % columns, cell // columns - first // columns
    length = max(math.sqrt(dx * dx + dy * dy), 1.0)
    route.direction[0], route.direction[1] = to_view(
        view, view.x + dx / length, view.y + dy / length
    )


@inner
def clear_events(events: Any) -> None:
    events.progress = events.health_change = events.damage_dealt = 0
    events.stepped = events.usable = events.used = events.picked_up = events.new_ground = False
