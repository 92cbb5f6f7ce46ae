"""Where the player can stand and walk, on a grid of 8-unit cells indexed [row, column]."""

import heapq
import math

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.level.planar import box_touches, crossing, nearest_point, side_of
from doom_hrl_envs.doom.level.structure import EXIT_TRIPWIRE, MAX_STEP, USE_RANGE
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT, PLAYER_RADIUS
from doom_hrl_envs.doom.maps.wad import WadError

CELL = 8.0
MAX_CELLS = 16_000_000
_BORDER = 32
NEIGHBOURS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
# Short of the full range, so that a goal cell works from anywhere inside it.
_SWITCH_REACH = USE_RANGE - CELL


def cell_of(x0: float, y0: float, x: float, y: float) -> tuple[int, int]:
    return math.floor((y - y0) / CELL), math.floor((x - x0) / CELL)


def lay_grid(lines: np.ndarray, name: str) -> tuple[float, float, np.ndarray]:
    """The lower left corner of a map's grid, and each cell's sector."""
    xs, ys = (np.concatenate([lines[axis + "1"], lines[axis + "2"]]) for axis in "xy")
    x0, y0 = (float(values.min() // CELL * CELL - _BORDER) for values in (xs, ys))
    rows, columns = int((ys.max() + _BORDER - y0) / CELL), int((xs.max() + _BORDER - x0) / CELL)
    sectors = max(lines["front"].max(), lines["back"].max()) + 1
    if rows * columns > MAX_CELLS or sectors > np.iinfo(np.int16).max:
        raise WadError(
            f"map {name} is too large for geometry: it has {rows * columns:,} cells "
            f"and {sectors:,} sectors, and the limits are {MAX_CELLS:,} and 32,767"
        )
    sector = sector_grid(lines, x0, y0, rows, columns)
    # A map with a gap in its outer wall must not let a walk leave the grid.
    sector[[0, -1], :] = sector[:, [0, -1]] = -1
    return x0, y0, sector


@inner
def cell_centre(origin: float, index: int) -> float:
    return origin + (index + 0.5) * CELL


@inner
def cells_between(origin: float, first: float, second: float, margin: float, count: int) -> range:
    low, high = min(first, second) - margin - origin, max(first, second) + margin - origin
    return range(max(0, int(low / CELL)), min(count, int(high / CELL) + 1))


@kernel
def sector_grid(lines: np.ndarray, x0: float, y0: float, rows: int, columns: int) -> np.ndarray:
    """The sector at each cell's centre, the last one entered from the left, or -1 outside."""
    grid = np.full((rows, columns), -1, np.int16)
    entered_at = np.full((rows, columns), -np.inf, np.float32)
    for line in lines:
        for row in cells_between(y0, line.y1, line.y2, 0.0, rows):
            # Slightly off the centre, so that no row runs through a vertex.
            x = crossing(line, x0, cell_centre(y0, row) + 0.125, 1.0, 0.0)
            column = math.ceil(x / CELL - 0.5)
            if x >= 0 and column < columns and x > entered_at[row, column]:
                entered_at[row, column] = x
                grid[row, column] = line.front if line.y2 > line.y1 else line.back
    for row in range(rows):
        for column in range(1, columns):
            if entered_at[row, column] == -np.inf:
                grid[row, column] = grid[row, column - 1]
    return grid


@kernel
def standing_room(
    lines: np.ndarray,
    sectors: np.ndarray,
    solids: np.ndarray,
    grid: np.ndarray,
    x0: float,
    y0: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The floor and ceiling of a player centred in each cell; NaN floors where none fits."""
    rows, columns = grid.shape
    floor, ceiling = np.empty(grid.shape, np.float32), np.empty(grid.shape, np.float32)
    for row in range(rows):
        for column in range(columns):
            sector, is_inside = sectors[grid[row, column]], grid[row, column] >= 0
            floor[row, column] = sector.floor if is_inside else np.inf
            ceiling[row, column] = sector.ceiling if is_inside else 0
    for line in lines:
        front, back = sectors[line.front], sectors[line.back]
        bottom = np.inf if line.impassable else max(front.floor, back.floor)
        for row in cells_between(y0, line.y1, line.y2, PLAYER_RADIUS, rows):
            for column in cells_between(x0, line.x1, line.x2, PLAYER_RADIUS, columns):
                if box_touches(line, cell_centre(x0, column), cell_centre(y0, row), PLAYER_RADIUS):
                    floor[row, column] = max(floor[row, column], bottom)
                    ceiling[row, column] = min(ceiling[row, column], front.ceiling, back.ceiling)
    for solid in solids:
        reach = solid.radius + PLAYER_RADIUS - CELL / 2
        for row in cells_between(y0, solid.y, solid.y, reach, rows):
            for column in cells_between(x0, solid.x, solid.x, reach, columns):
                floor[row, column] = np.inf
    for row in range(rows):
        for column in range(columns):
            if ceiling[row, column] - floor[row, column] < PLAYER_HEIGHT:
                floor[row, column] = np.nan
    return floor, ceiling


@inner
def can_step(
    floor: np.ndarray, ceiling: np.ndarray, row: int, column: int, to_row: int, to_column: int
) -> bool:
    """Whether the player can walk from a cell to a neighbour. A drop is allowed, one way."""
    highest = floor[row, column] + MAX_STEP
    return (
        floor[to_row, to_column] <= highest
        and floor[row, to_column] <= highest
        and floor[to_row, column] <= highest
        and ceiling[to_row, to_column] - floor[row, column] >= PLAYER_HEIGHT
    )


@inner
def _within_reach(lines: np.ndarray, sectors: np.ndarray, switch: int, x: float, y: float) -> bool:
    goal_x, goal_y = nearest_point(lines[switch], x, y, CELL)
    if side_of(lines[switch], x, y) <= 0 or math.hypot(goal_x - x, goal_y - y) > _SWITCH_REACH:
        return False
    for line in lines:
        if 0 <= crossing(line, x, y, goal_x - x, goal_y - y) < 0.99:
            front, back = sectors[line.front], sectors[line.back]
            is_shut = min(front.ceiling, back.ceiling) <= max(front.floor, back.floor)
            if line.back < 0 or is_shut or back.door >= 0:
                return False
    return True


@kernel
def trigger_cells(
    lines: np.ndarray,
    chosen: np.ndarray,
    sectors: np.ndarray,
    floor: np.ndarray,
    x0: float,
    y0: float,
) -> np.ndarray:
    """Cells from which the player can press a `chosen` switch, or that lie on such a tripwire."""
    rows, columns = floor.shape
    goals = np.zeros(floor.shape, np.bool_)
    for index, line in enumerate(lines):
        if not chosen[index]:
            continue
        for row in cells_between(y0, line.y1, line.y2, USE_RANGE, rows):
            for column in cells_between(x0, line.x1, line.x2, USE_RANGE, columns):
                x, y = cell_centre(x0, column), cell_centre(y0, row)
                if math.isnan(floor[row, column]):
                    continue
                if line.kind == EXIT_TRIPWIRE:
                    goals[row, column] |= box_touches(line, x, y, CELL / 2 + 0.5)
                else:
                    goals[row, column] |= _within_reach(lines, sectors, index, x, y)
    return goals


@kernel
def distance_field(
    floor: np.ndarray, ceiling: np.ndarray, goals: np.ndarray, toll: np.ndarray
) -> np.ndarray:
    """The cost of the best walk from each cell to a goal; a unit of length costs the cell's toll.

    The grid has a border where nobody fits, so neighbours need no bounds check.
    """
    distance = np.full(floor.shape, np.inf, np.float32)
    queue = [(np.float32(0), row, column) for row, column in zip(*np.nonzero(goals))]  # noqa: B905
    for _, row, column in queue:
        distance[row, column] = 0
    while queue:
        cost, row, column = heapq.heappop(queue)
        if cost > distance[row, column]:
            continue
        for k in range(8):
            from_row, from_column = row + NEIGHBOURS[k, 0], column + NEIGHBOURS[k, 1]
            length = CELL if k < 4 else CELL * math.sqrt(2)
            total = np.float32(cost + length * toll[from_row, from_column])
            if total < distance[from_row, from_column] and can_step(
                floor, ceiling, from_row, from_column, row, column
            ):
                distance[from_row, from_column] = total
                heapq.heappush(queue, (total, from_row, from_column))
    return distance


@kernel
def nearest_reached(distance: np.ndarray, row: int, column: int) -> tuple[int, int]:
    """The closest cell with a finite distance, within three cells; else the cell itself.

    The player can stand nearer to a wall than any cell's centre does.
    """
    rows, columns = distance.shape
    row, column = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
    best, found = 99, (row, column)
    if distance[row, column] == np.inf:
        for r in range(max(row - 3, 0), min(row + 4, rows)):
            for c in range(max(column - 3, 0), min(column + 4, columns)):
                apart = (r - row) ** 2 + (c - column) ** 2
                if apart < best and distance[r, c] < np.inf:
                    best, found = apart, (r, c)
    return found


@kernel
def descend(
    floor: np.ndarray, ceiling: np.ndarray, distance: np.ndarray, row: int, column: int, limit: int
) -> np.ndarray:
    """Up to `limit` cells of the best walk down a distance field, starting with the given one."""
    path = np.empty((limit, 2), np.int64)
    for length in range(1, limit + 1):
        path[length - 1] = row, column
        best, chosen = 0.0, -1
        for k in range(8 if distance[row, column] < np.inf else 0):
            r, c = row + NEIGHBOURS[k, 0], column + NEIGHBOURS[k, 1]
            slope = (distance[row, column] - distance[r, c]) / (1.0 if k < 4 else math.sqrt(2))
            if slope > best and can_step(floor, ceiling, row, column, r, c):
                best, chosen = slope, k
        if chosen < 0:
            return path[:length]
        row, column = row + NEIGHBOURS[chosen, 0], column + NEIGHBOURS[chosen, 1]
    return path


@kernel
def flood(floor: np.ndarray, ceiling: np.ndarray, row: int, column: int) -> np.ndarray:
    """The cells that a player can walk to from the given one."""
    reached = np.zeros(floor.shape, np.bool_)
    reached[row, column] = True
    frontier = [(row, column)][: int(not math.isnan(floor[row, column]))]
    while frontier:
        row, column = frontier.pop()
        for k in range(4):
            r, c = row + NEIGHBOURS[k, 0], column + NEIGHBOURS[k, 1]
            if not reached[r, c] and can_step(floor, ceiling, row, column, r, c):
                reached[r, c] = True
                frontier.append((r, c))
    return reached
