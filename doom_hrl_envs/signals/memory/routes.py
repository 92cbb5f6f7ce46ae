"""The routes to the candidates and the target: laying them, and following them."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals.memory import state
from doom_hrl_envs.signals.memory.doubts import doubt_everything, note_shut_door, repair_map
from doom_hrl_envs.signals.memory.landmarks import fail_at, forget, is_on_offer, open_gates
from doom_hrl_envs.signals.memory.layout import EXIT, FRONTIER, FRONTIERS, KEY, KINDS, LOCK, SWITCH
from doom_hrl_envs.signals.memory.mapping import clear_flags
from doom_hrl_envs.signals.memory.search import nearest_reached, place_of, search_from_player
from doom_hrl_envs.signals.memory.state import (
    CELL,
    DX,
    DY,
    ROUTE_POINTS,
    TARGET,
    apart,
    beside,
    cell_at,
    flag_square,
    is_unknown,
    octant,
)

# A frontier's route runs on this many cells into the unknown, so that its walker looks there.
_BEYOND = 2
# As a frontier is explored it recedes. The target follows it over this many units.
_SAME_FRONTIER, _DISTINCT = 160.0, 128.0
_OFF_ROUTE, _NEARLY_THERE = 64.0, 96.0
_PATIENCE_STEPS = 28


@inner
def lay_routes(memory: Any, cells: np.ndarray, blocks: np.ndarray, search: Any) -> None:
    search_from_player(memory, cells, blocks, search)
    memory.age, has_work = 0, search.count > 0
    if memory.routes[TARGET].count:
        _renew_target(memory, search)
    for kind in range(KEY, len(KINDS)):
        route, best, least = memory.routes[FRONTIERS - 1 + kind], -1, 1 << 30
        for index in range(memory.landmark_count):
            mark = memory.landmarks[index]
            if mark.kind == kind and is_on_offer(memory, mark):
                cost = nearest_reached(search, mark.x, mark.y, 2 + (kind <= EXIT))[0]
                best, least = (index, cost) if 0 <= cost < least else (best, least)
        if best >= 0 and kind <= EXIT:
            has_work, memory.has_news = True, memory.has_news or not route.count
        route.count = 0
        if best >= 0:
            _lay_to_landmark(memory, search, route, best)
    for number in range(FRONTIERS):
        best, rank = -1, math.inf
        for index in range(search.count):
            if search.frontiers[index].rank < rank:
                best, rank = index, search.frontiers[index].rank
        memory.routes[number].count = 0
        if best >= 0:
            chosen = search.frontiers[best]
            _lay_to_frontier(search, memory.routes[number], chosen)
            for index in range(search.count):
                other = search.frontiers[index]
                if (
                    math.hypot(other.column - chosen.column, other.row - chosen.row) * CELL
                    < _DISTINCT
                ):
                    other.rank = math.inf
    memory.is_stale = not has_work
    if not (has_work or (memory.is_estimated and repair_map(memory, cells))):
        # The map must be wrong somewhere, or a door has opened unseen. So explore it anew.
        clear_flags(cells, 0xFFFF & ~state.VISITED)
        clear_flags(blocks, state.BLOCK_SEEN | state.BLOCK_WALL)
        if memory.is_estimated:
            doubt_everything(memory, cells)
    for route in memory.routes:
        if route.count:
            follow(memory, route)


@inner
def _renew_target(memory: Any, search: Any) -> None:
    target = memory.routes[TARGET]
    if target.kind != FRONTIER:
        _lay_to_landmark(memory, search, target, target.landmark)
        return
    best, least = -1, _SAME_FRONTIER
    for index in range(search.count):
        frontier = search.frontiers[index]
        x, y = place_of(search, frontier.column, frontier.row)
        distance = math.hypot(x - target.x, y - target.y)
        is_real = frontier.width >= min(target.width, 3) and frontier.unseen >= min(
            target.unseen, 1
        )
        if distance < least and is_real:
            best, least = index, distance
    target.count = 0
    if best >= 0:
        memory.shortest = math.inf if least > 4 * CELL else memory.shortest
        _lay_to_frontier(search, target, search.frontiers[best])


@inner
def _lay_to_landmark(memory: Any, search: Any, route: Any, index: int) -> None:
    mark = memory.landmarks[index]
    cost, column, row = nearest_reached(search, mark.x, mark.y, 3)
    route.kind, route.landmark, route.failures = mark.kind, index, mark.failures
    route.x, route.y = mark.x, mark.y
    route.count = route.width = route.unseen = route.is_door = 0
    if cost >= 0:
        _trace(search, route, column, row, mark.x + 0.0, mark.y + 0.0)


@inner
def _lay_to_frontier(search: Any, route: Any, frontier: Any) -> None:
    column, row, dx, dy = (
        frontier.column,
        frontier.row,
        DX[frontier.direction],
        DY[frontier.direction],
    )
    route.kind, route.landmark, route.failures = FRONTIER, -1, 0
    route.width, route.unseen, route.is_door = frontier.width, frontier.unseen, frontier.is_door
    route.x, route.y = place_of(search, column + dx, row + dy)
    x, y = place_of(search, column + _BEYOND * dx, row + _BEYOND * dy)
    _trace(search, route, column + 0, row + 0, x, y)


@inner
def _trace(search: Any, route: Any, last_column: int, last_row: int, x: float, y: float) -> None:
    """The search's way to a cell, and on to (x, y). It is walked backward twice: first to count."""
    count, column, row = 2, last_column, last_row
    # A landmark may lie a whole grid away from the cell that the search reached.
    while beside(0, column, row):
        direction = search.nodes[beside(0, column, row)].direction
        count, column, row = count + 1, column - DX[direction], row - DY[direction]
    route.count, route.place, length = min(count, ROUTE_POINTS), 0, 0.0
    column, row = last_column, last_row
    for place in range(count - 1, -1, -1):
        if place < ROUTE_POINTS:
            route.points[place, 0], route.points[place, 1], route.points[place, 2] = x, y, length
        before_x, before_y = place_of(search, column, row)
        length += math.sqrt((x - before_x) ** 2 + (y - before_y) ** 2)
        direction = search.nodes[beside(0, column, row)].direction
        x, y, column, row = before_x, before_y, column - DX[direction], row - DY[direction]


@inner
def follow(memory: Any, route: Any) -> float:
    """Find the player's place on a route, and the length left. Returns how far off it is."""
    points, least = route.points, math.inf
    for place in range(max(route.place - 3, 0), min(route.place + 6, route.count)):
        square = (points[place, 0] - memory.x) ** 2 + (points[place, 1] - memory.y) ** 2
        if square < least:
            route.place, least = place, square
    point = points[min(route.place + 2, route.count - 1)]
    route.length = point[2] + apart(memory, point[0], point[1])
    return math.sqrt(least)


@inner
def follow_all(memory: Any, cells: np.ndarray, has_enemy: bool) -> None:
    """Also notes whether the route in use has gone stale, and gives up one that leads nowhere.

    Without a target, that is the first frontier's.
    """
    has_target = memory.routes[TARGET].count > 0
    route = memory.routes[TARGET if has_target else 0]
    before, off = route.length, 0.0
    for other in memory.routes:
        if other.count:
            off = follow(memory, other)
    if not route.count:
        memory.is_stale = True
        return
    memory.progress = (before - route.length) * has_target
    memory.is_stale |= has_target and (off > _OFF_ROUTE or _is_cut(route, cells))
    if route.kind == FRONTIER and not is_unknown(cells[cell_at(route.x, route.y)]):
        memory.is_stale = True
    if route.length < memory.shortest - CELL or not (has_target or route.length < _NEARLY_THERE):
        memory.shortest, memory.stalled = route.length, 0
    # From pixels, an enemy that never goes away may be a pattern on a wall.
    memory.stalled += not has_enemy or (memory.is_estimated and memory.steps % 4 == 0)
    if memory.stalled > _PATIENCE_STEPS:
        _give_up(memory, cells, route)


@inlined
def _is_cut(route: Any, cells: np.ndarray) -> bool:
    """Whether a wall has come to light on its next stretch."""
    points = route.points
    for place in range(route.place + 1, min(route.place + 12, route.count - 1)):
        cell = cells[cell_at(points[place, 0], points[place, 1])]
        direction = octant(
            points[place, 0] - points[place - 1, 0], points[place, 1] - points[place - 1, 1]
        )
        if not cell & state.DOOR and (cell >> direction & 1 or cell & (state.BUMPED | state.GATE)):
            return True
    return False


@inner
def _give_up(memory: Any, cells: np.ndarray, route: Any) -> None:
    if route.length > _NEARLY_THERE:
        point = route.points[min(route.place + 2, route.count - 1)]
        cell = cell_at(point[0], point[1])
        cells[cell] = cells[cell] & ~state.DOOR | state.BUMPED
    elif route.kind == FRONTIER:
        flag_square(cells, cell_at(route.x, route.y), 1, state.GIVEN_UP)
        if memory.is_estimated and route.is_door:
            note_shut_door(memory, route.x, route.y)
    elif memory.is_estimated and route.kind == LOCK:
        note_shut_door(memory, route.x, route.y)
    elif route.kind > EXIT or route.kind == LOCK:
        forget(memory, route.landmark)
        memory.has_reached = False
    else:
        fail_at(memory, memory.landmarks[route.landmark])
        if route.kind == SWITCH:  # it may have been pulled out of view
            open_gates(memory, cells)
    route.count, memory.stalled, memory.shortest, memory.is_stale = 0, 0, math.inf, True
