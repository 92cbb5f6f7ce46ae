"""What really happened in a step. Events feed training rewards, and no agent observes them."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.compiled import inner
from doom_hrl_envs.signals.level import UNREACHED, Level, cell_at, leg_of
from doom_hrl_envs.signals.percept import to_view

EVENTS = np.dtype(
    [
        ("progress", "f4"),  # fall in path distance to the exit
        ("health_change", "f4"),
        ("damage_dealt", "f4"),
        ("stepped", "?"),  # False where an env was reset or stood still; all else is then zero
        ("usable", "?"),  # on the frame before, use would have worked a shut door or a switch
        ("used", "?"),  # a press did so
        ("picked_up", "?"),
        ("new_ground", "?"),  # the player entered a 64-unit square for the first time
    ],
    align=True,
)

_SQUARE = 64.0
# One bit per square. The pattern repeats after 8,192 units, which is wider than our maps.
_SQUARES = 128
# `direction` is that of the shortest path, as (ahead, right) of length 1, or 0 at the exit.
TRAIL = np.dtype(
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
def clear_events(events: Any) -> None:
    events.progress = events.health_change = events.damage_dealt = 0
    events.stepped = events.usable = events.used = events.picked_up = events.new_ground = False


@inner
def begin_trail(trail: Any, level: Level, x: float, y: float, done: int) -> None:
    for index in range(len(trail.visited)):
        trail.visited[index] = 0
    trail.distance = UNREACHED
    extend_trail(trail, level, x, y, done)


@inner
def visit(trail: Any, x: float, y: float) -> bool:
    """Mark the square of (x, y), and say whether it is new ground."""
    square = math.floor(y / _SQUARE) % _SQUARES * _SQUARES + math.floor(x / _SQUARE) % _SQUARES
    bit = 1 << square % 8
    is_new = not trail.visited[square // 8] & bit
    trail.visited[square // 8] |= bit
    return is_new


@inner
def extend_trail(trail: Any, level: Level, x: float, y: float, done: int) -> tuple[float, bool]:
    """The progress made by moving to (x, y) with the feats `done`, and whether it is new ground."""
    is_new, trail.leg = visit(trail, x, y), leg_of(level.frame[0], done)
    cell = trail.leg * len(level.sector_cells) + cell_at(level.frame[0], x, y)
    before, distance = trail.distance, level.distance_cells[cell]
    if distance == UNREACHED:
        return 0.0, is_new
    trail.distance = distance
    return (0.0 if before == UNREACHED else before - distance), is_new


@inner
def point_the_way(trail: Any, level: Level, view: Any) -> None:
    columns, count = level.frame[0].columns, len(level.sector_cells)
    cells = level.distance_cells[trail.leg * count : (trail.leg + 1) * count]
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
    trail.direction[0], trail.direction[1] = to_view(
        view, view.x + dx / length, view.y + dy / length
    )
