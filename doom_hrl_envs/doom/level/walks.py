"""Where a player can walk to from where it stands."""

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.doom.level.arrays import Level, cell_at
from doom_hrl_envs.doom.level.grid import CELL, NEIGHBOURS
from doom_hrl_envs.doom.level.structure import MAX_STEP

# The player can stand nearer to a wall than any cell's centre does.
_FIRST_CELLS = 2


def places_within(
    level: Level, x: float, y: float, done: int, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The centres, [n, 2], of the cells within a walk of `limit` units, given the unlocks `done`.

    Also the length of each walk, to within a tenth.
    """
    frame = level.frame[0]
    cells, steps = _flood(level, float(x), float(y), int(done), limit / CELL)
    rows, columns = np.divmod(cells, frame["columns"])
    return (np.column_stack([columns, rows]) + 0.5) * CELL + frame[
        ["x0", "y0"]
    ].item(), steps * CELL


@kernel
def _flood(
    level: Level, x: float, y: float, done: int, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    frame, total = level.frame[0], len(level.sector_cells)
    cells, steps = np.empty(total, np.int64), np.empty(total, np.int64)
    is_found = np.zeros(total, np.bool_)
    cells[0], steps[0], count, place = cell_at(frame, x, y), 0, 1, 0
    is_found[cells[0]] = True
    while place < count and steps[place] < limit:
        cell, step = cells[place], steps[place]
        floor = level.sectors[max(level.sector_cells[cell], 0)].floor
        # Diagonals on every other step make the flood nearly round.
        for k in range(8 if step % 2 else 4):
            beside = cell + NEIGHBOURS[k, 0] * frame.columns + NEIGHBOURS[k, 1]
            if not 0 <= beside < total or is_found[beside] or level.sector_cells[beside] < 0:
                continue
            sector = level.sectors[level.sector_cells[beside]]
            fits = level.reachable[beside // 8] >> 7 - beside % 8 & 1 or step < _FIRST_CELLS
            if fits and sector.floor <= floor + MAX_STEP and not sector.needs & ~done:
                cells[count], steps[count], is_found[beside] = beside, step + 1, True
                count += 1
        place += 1
    return cells[:count], steps[:count]
