"""Dijkstra's search over the known ground, which also gathers the frontiers."""

from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals.memory import state
from doom_hrl_envs.signals.memory.landmarks import is_on_offer
from doom_hrl_envs.signals.memory.layout import EXIT, FRONTIER
from doom_hrl_envs.signals.memory.state import (
    CELL,
    CELLS,
    DX,
    DY,
    STRIDE,
    TARGET,
    beside,
    block_at,
    cell_at,
    is_unknown,
    relative,
)

# A straight move costs 2, so a cost is about an eighth of a length.
UNITS_PER_COST = CELL / 2
_BUCKETS, _BUCKET_SIZE, _MAX_FRONTIERS = 64, 1024, 96
_CLOSED = state.BUMPED | state.GATE
_OFFSETS = DY * STRIDE + DX
# Frontier cells within this many cells of a frontier's first one belong to it.
_FRONTIER_RADIUS = 5
# Frontiers that are worse than the best by more than this many units are not looked for.
_SLACK = 700.0
# In units: what speaks against a frontier by its width in cells, and by the unseen blocks near it.
_NARROW, _FAMILIAR = np.array([0, 2000, 700, 250, 100, 0]), np.array([1500, 500, 150, 0])
_TURN = 120.0

# A node is a cell, counted from the player's. It is part of this search if it has its `stamp`.
NODE = np.dtype([("stamp", "u4"), ("cost", "u2"), ("direction", "u1"), ("is_done", "?")])
# (column, row) is a cell on its edge, from which `direction` leads into the unknown.
FRONTIER_RECORD = np.dtype(
    [(name, "i4") for name in ("first_column", "first_row", "column", "row", "direction")]
    + [(name, "i4") for name in ("width", "unseen", "merit", "is_door")]
    + [("rank", "f4")]
)
SEARCH = np.dtype(
    [
        *((name, "i8") for name in ("stamp", "column", "row", "count")),
        ("sizes", "i4", (_BUCKETS,)),
        ("frontiers", FRONTIER_RECORD, (_MAX_FRONTIERS,)),
        ("rays", "f8", (24, 5)),
        ("buckets", "i2", (_BUCKETS, _BUCKET_SIZE, 2)),
        ("nodes", NODE, (CELLS,)),
    ],
    align=True,
)


@inner
def search_from_player(memory: Any, cells: np.ndarray, blocks: np.ndarray, search: Any) -> None:
    """It stops once it has found the best frontiers, and all else that matters."""
    search.stamp = search.stamp % 0xFFFFFFF0 + 1
    search.column, search.row = np.floor(memory.x / CELL), np.floor(memory.y / CELL)
    stamp, origin, nodes, sizes = (
        search.stamp,
        cell_at(memory.x, memory.y),
        search.nodes,
        search.sizes,
    )
    for bucket in range(_BUCKETS):
        sizes[bucket] = 0
    nodes[0].stamp, nodes[0].cost, nodes[0].is_done, search.count = stamp, 0, False, 0
    search.buckets[0, 0, 0] = search.buckets[0, 0, 1] = 0
    sizes[0], waiting, cost = 1, 1, 0
    while waiting and cost < 60_000:
        bucket = cost % _BUCKETS
        for entry in range(sizes[bucket]):
            column, row = search.buckets[bucket, entry, 0], search.buckets[bucket, entry, 1]
            node = beside(0, column, row)
            if nodes[node].is_done:
                continue
            nodes[node].is_done, cell = True, (origin + node) & CELLS - 1
            own = cells[cell]
            shut = 0 if own & state.DOOR else own & state.WALL
            for direction in range(8):
                next_node = nodes[(node + _OFFSETS[direction]) & CELLS - 1]
                is_queued = next_node.stamp == stamp
                if (is_queued and next_node.cost <= cost + 3) or shut >> direction & 1:
                    continue
                there = cells[(cell + _OFFSETS[direction]) & CELLS - 1]
                if not there & (state.SEEN | state.DOOR):
                    if direction % 2 == 0 and not shut and is_unknown(there):
                        _add_frontier(memory, blocks, search, column, row, direction, own)
                    continue
                total = cost + _step_cost(cells, cell, there, direction)
                later = total % _BUCKETS
                is_better = total > cost and not (is_queued and next_node.cost <= total)
                if is_better and sizes[later] < _BUCKET_SIZE:
                    next_node.stamp, next_node.cost = stamp, total
                    next_node.direction, next_node.is_done = direction, False
                    search.buckets[later, sizes[later], 0] = column + DX[direction]
                    search.buckets[later, sizes[later], 1] = row + DY[direction]
                    sizes[later] += 1
                    waiting += 1
        waiting -= sizes[bucket]
        sizes[bucket] = 0
        cost += 1
        if cost % 32 == 0 and _has_enough(memory, search, cost * UNITS_PER_COST):
            break
    _rank(search)


@inlined
def _step_cost(cells: np.ndarray, cell: int, there: int, direction: int) -> int:
    """0 for a move that is blocked."""
    if there & state.DOOR:
        return 8 * (direction % 2 == 0) + 12 * (direction % 2)
    if there & _CLOSED or there >> direction & 1:
        return 0
    if direction % 2 and there & state.BY_WALL:
        corners = cells[beside(cell, DX[direction], 0)] | cells[beside(cell, 0, DY[direction])]
        if corners & _CLOSED or corners >> direction & 1:
            return 0
    toll = 1 + (there & state.BY_WALL != 0) + 4 * (there & state.WALL != 0)
    return (2 + direction % 2) * (toll + 8 * (there & state.HAZARD != 0))


@inner
def _add_frontier(
    memory: Any, blocks: np.ndarray, search: Any, column: int, row: int, direction: int, own: int
) -> None:
    is_door = own & state.DOOR != 0
    merit = 3 if is_door else 1 if own & state.BY_WALL else 2
    for index in range(search.count - 1, -1, -1):
        frontier = search.frontiers[index]
        if (
            max(abs(frontier.first_column - column), abs(frontier.first_row - row))
            <= _FRONTIER_RADIUS
        ):
            break
    else:
        if search.count == _MAX_FRONTIERS:
            return
        frontier = search.frontiers[search.count]
        search.count += 1
        frontier.first_column, frontier.first_row = column, row
        frontier.width = frontier.merit = frontier.is_door = 0
    frontier.width += 1 + 4 * is_door
    frontier.is_door |= is_door
    if merit > frontier.merit:
        frontier.column, frontier.row, frontier.direction = column, row, direction
        x, y = place_of(search, column + 3 * DX[direction], row + 3 * DY[direction])
        frontier.merit, frontier.unseen = merit, 0
        for dy in (-64.0, 0.0, 64.0):
            for dx in (-64.0, 0.0, 64.0):
                frontier.unseen += blocks[block_at(x + dx, y + dy)] == 0
        ahead, right = relative(memory, x, y)
        frontier.rank = _TURN * (1 - ahead / max(np.sqrt(ahead**2 + right**2), 1.0))
        frontier.rank += search.nodes[beside(0, column, row)].cost * UNITS_PER_COST


@inlined
def _handicap(frontier: Any) -> float:
    return _NARROW[min(frontier.width, 5)] + _FAMILIAR[min(frontier.unseen + frontier.is_door, 3)]


@inlined
def _rank(search: Any) -> None:
    for index in range(search.count):
        search.frontiers[index].rank += _handicap(search.frontiers[index])


@inner
def _has_enough(memory: Any, search: Any, distance: float) -> bool:
    best = np.inf
    for index in range(search.count):
        best = min(best, search.frontiers[index].rank + _handicap(search.frontiers[index]))
    if distance < best + _SLACK:
        return False
    target = memory.routes[TARGET]
    if (
        target.count
        and nearest_reached(search, target.x, target.y, 3 + (target.kind == FRONTIER))[0] < 0
    ):
        return False
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        is_needed = mark.kind <= EXIT and is_on_offer(memory, mark)
        if is_needed and nearest_reached(search, mark.x, mark.y, 3)[0] < 0:
            return False
    return True


@inner
def nearest_reached(search: Any, x: float, y: float, radius: int) -> tuple[int, int, int]:
    """The cost, column and row of the closest cell that the search reached, or a cost of -1."""
    middle_column, middle_row = (
        int(np.floor(x / CELL)) - search.column,
        int(np.floor(y / CELL)) - search.row,
    )
    found, least = (-1, 0, 0), 1 << 30
    for rows in range(-radius, radius + 1):
        for columns in range(-radius, radius + 1):
            node = search.nodes[beside(0, middle_column + columns, middle_row + rows)]
            if node.stamp == search.stamp and node.is_done:
                score = 16 * (rows**2 + columns**2) + node.cost
                if score < least:
                    found, least = (
                        (node.cost + 0, middle_column + columns, middle_row + rows),
                        score,
                    )
    return found


@inlined
def place_of(search: Any, column: int, row: int) -> tuple[float, float]:
    return (search.column + column + 0.5) * CELL, (search.row + row + 0.5) * CELL
