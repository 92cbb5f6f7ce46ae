"""Walkable ground as patches of cells that are alike however the sectors move.

Cells are numbered row by row. The grid has a border where nobody fits.
"""

from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.level.grid import CELL, cell_centre, cells_between
from doom_hrl_envs.doom.level.planar import box_touches, crossing, side_of
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT, PLAYER_RADIUS

MOVERS = 6
# For a player centred in it: the highest floor and lowest ceiling of the fixed sectors touched,
# and the moving ones touched, filled up with -1. `damage` is its floor's.
PATCH = np.dtype(
    [(name, "f4") for name in ("floor", "ceiling", "x", "y")]
    + [("movers", "i2", (MOVERS,)), ("damage", "i2"), ("has_barrel", "i2")]
)
# A step between two neighbouring cells that crosses an action's line.
CROSSING = np.dtype([(name, "i4") for name in ("cell", "to", "action", "is_from_front")])
# A solid thing, from `bottom` to `top` above its floor. One that hangs has them below its ceiling.
BODY = np.dtype(
    [(name, "f4") for name in ("x", "y", "radius", "height")]
    + [("hangs", "i4"), ("is_barrel", "i4")]
)
# Patches stay within squares of this many cells, so that walks between them have fair lengths.
_TILE = 24


@kernel
def find_crossings(
    lines: np.ndarray, numbers: np.ndarray, x0: float, y0: float, rows: int, columns: int
) -> np.ndarray:
    """`numbers` are the lines' actions."""
    found = [(0, 0, 0, 0)][:0]
    for index, line in enumerate(lines):
        for row in cells_between(y0, line.y1, line.y2, CELL, rows - 1):
            for column in cells_between(x0, line.x1, line.x2, CELL, columns - 1):
                # Slightly off the centres, so that none lies on a line.
                x, y = cell_centre(x0, column) + 0.03, cell_centre(y0, row) + 0.125
                cell, is_front = row * columns + column, int(side_of(line, x, y) > 0)
                for dx, dy, beside in ((CELL, 0.0, cell + 1), (0.0, CELL, cell + columns)):
                    if 0 <= crossing(line, x, y, dx, dy) < 1:
                        found.append((cell, beside, numbers[index], is_front))
                        found.append((beside, cell, numbers[index], 1 - is_front))
    crossings = np.empty(len(found), CROSSING)
    for index, (cell, to, action, is_front) in enumerate(found):
        one = crossings[index]
        one.cell, one.to, one.action, one.is_from_front = cell, to, action, is_front
    return crossings


@inner
def _touch(cell: Any, sectors: np.ndarray, moves: np.ndarray, sector: int) -> None:
    if not moves[sector]:
        cell.floor = max(cell.floor, sectors[sector].shut_floor)
        cell.ceiling = min(cell.ceiling, sectors[sector].shut_ceiling)
        return
    # Kept in falling order, so that equal sets are equal lists.
    carried = np.int64(sector)
    for place in range(MOVERS):
        held = np.int64(cell.movers[place])
        if held == carried:
            return
        cell.movers[place], carried = max(held, carried), min(held, carried)


@kernel
def describe_cells(
    lines: np.ndarray,
    sectors: np.ndarray,
    moves: np.ndarray,
    bodies: np.ndarray,
    grid: np.ndarray,
    x0: float,
    y0: float,
) -> np.ndarray:
    """A PATCH for each cell. `sectors` stand at their `shut_` heights, and some of them `moves`."""
    rows, columns = grid.shape
    cells: Any = np.zeros(grid.shape, PATCH)
    for row, column in np.ndindex(rows, columns):
        cell, sector = cells[row, column], int(grid[row, column])
        cell.floor, cell.ceiling = (-4e4, 4e4) if sector >= 0 else (np.inf, 0.0)
        for place in range(MOVERS):
            cell.movers[place] = -1
        if sector >= 0:
            cell.damage = sectors[sector].damage
            _touch(cell, sectors, moves, sector)
    for line in lines:
        for row in cells_between(y0, line.y1, line.y2, PLAYER_RADIUS, rows):
            for column in cells_between(x0, line.x1, line.x2, PLAYER_RADIUS, columns):
                if box_touches(line, cell_centre(x0, column), cell_centre(y0, row), PLAYER_RADIUS):
                    if line.impassable:
                        cells[row, column].floor = np.inf
                    else:
                        _touch(cells[row, column], sectors, moves, line.front)
                        _touch(cells[row, column], sectors, moves, line.back)
    for body in bodies:
        own = grid[
            min(max(int((body.y - y0) / CELL), 0), rows - 1),
            min(max(int((body.x - x0) / CELL), 0), columns - 1),
        ]
        reach, floor = body.radius + PLAYER_RADIUS, sectors[own].shut_floor
        for row in cells_between(y0, body.y, body.y, reach, rows):
            for column in cells_between(x0, body.x, body.x, reach, columns):
                x, y, cell = cell_centre(x0, column), cell_centre(y0, row), cells[row, column]
                if own < 0 or max(abs(x - body.x), abs(y - body.y)) >= reach:
                    continue
                is_fixed = cell.movers[0] < 0 and not moves[own]
                if body.hangs:
                    cell.ceiling = min(cell.ceiling, sectors[own].shut_ceiling - body.height)
                elif is_fixed and not floor - PLAYER_HEIGHT < cell.floor < floor + body.height:
                    continue
                elif body.is_barrel:
                    cell.has_barrel = 1
                else:
                    cell.floor = np.inf
    return cells.ravel()


@inner
def _is_alike(first: Any, second: Any) -> bool:
    is_alike = first.floor == second.floor and first.ceiling == second.ceiling
    for place in range(MOVERS):
        is_alike &= first.movers[place] == second.movers[place]
    return is_alike and first.damage == second.damage and first.has_barrel == second.has_barrel


@kernel
def find_patches(
    cells: np.ndarray, crossings: np.ndarray, columns: int, x0: float, y0: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's patch, or -1 where nobody fits; and the patches."""
    owners, firsts = np.full(len(cells), -1, np.int32), [(0, 0.0, 0.0)][:0]
    # The cells along each side of an action's line make patches of their own.
    sides = np.zeros(len(cells), np.int32)
    for one in crossings:
        sides[one.cell] = 2 * one.action + one.is_from_front + 1
    for first in range(len(cells)):
        if owners[first] >= 0 or cells[first].ceiling - cells[first].floor < PLAYER_HEIGHT:
            continue
        owners[first], frontier, count, x, y = len(firsts), [first], 0, 0.0, 0.0
        tile = (first // columns // _TILE, first % columns // _TILE)
        while frontier:
            cell = frontier.pop()
            count += 1
            x, y = x + cell_centre(x0, cell % columns), y + cell_centre(y0, cell // columns)
            for beside in (cell + 1, cell - 1, cell + columns, cell - columns):
                if (
                    owners[beside] < 0
                    and sides[beside] == sides[first]
                    and _is_alike(cells[beside], cells[first])
                    and (beside // columns // _TILE, beside % columns // _TILE) == tile
                ):
                    owners[beside] = len(firsts)
                    frontier.append(beside)
        firsts.append((first, x / count, y / count))
    patches = np.empty(len(firsts), PATCH)
    for number, (first, x, y) in enumerate(firsts):
        patches[number] = cells[first]
        patches[number].x, patches[number].y = x, y
    return owners, patches


@inner
def can_pass(here: tuple[float, float, float], there: tuple[float, float, float]) -> bool:
    """From one (lowest floor, highest floor, ceiling) to another, at the best moment."""
    room = min(here[2], there[2]) - max(here[0], there[0])
    return there[0] <= here[1] + MAX_STEP and room >= PLAYER_HEIGHT


@kernel
def patch_heights(patches: np.ndarray, heights: np.ndarray, is_daring: bool) -> np.ndarray:
    """`heights` for the patches, and a last row where nobody fits. Barrels block the wary."""
    found = np.empty((len(patches) + 1, 3), np.float32)
    found[-1, 0], found[-1, 1], found[-1, 2] = np.inf, -np.inf, -np.inf
    for number, patch in enumerate(patches):
        low = high = patch.floor
        top = -np.inf if patch.has_barrel and not is_daring else patch.ceiling
        for sector in patch.movers:
            if sector >= 0:
                low, high = max(low, heights[sector, 0]), max(high, heights[sector, 1])
                top = min(top, heights[sector, 2])
        found[number, 0], found[number, 1], found[number, 2] = low, high, top
    return found
