"""The cells from which a switch can be pressed or shot."""

import math

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.doom.level.grid import CELL, cell_centre, cells_between
from doom_hrl_envs.doom.level.planar import box_touches, crossing, nearest_point, side_of
from doom_hrl_envs.doom.level.structure import USE_RANGE

# A press must pass between the sectors `near` and `far`, of which one moves; or they are -1.
SITE = np.dtype([(name, "i4") for name in ("cell", "action", "near", "far")])
# Short of the full range, so that a cell works from anywhere inside it.
PRESS_REACH, SHOT_REACH = USE_RANGE - 6, 384.0
# How far from a line's ends the player aims.
AIM_MARGIN = 12.0
_GUN_HEIGHT = 36.0


@kernel
def line_sites(
    lines: np.ndarray,
    takes_press: np.ndarray,
    sectors: np.ndarray,
    moves: np.ndarray,
    floors: np.ndarray,
    origin: tuple[float, float],
    switch: int,
    is_shot: bool,
) -> np.ndarray:
    """Rows of (cell, near, far). `floors` is a grid with NaN where nobody fits."""
    (rows, columns), (x0, y0), line = floors.shape, origin, lines[switch]
    reach = SHOT_REACH if is_shot else PRESS_REACH
    radius = max(abs(line.x2 - line.x1), abs(line.y2 - line.y1)) / 2 + reach
    middle = ((line.x1 + line.x2) / 2, (line.y1 + line.y2) / 2)
    nearby = [
        n for n in range(len(lines)) if box_touches(lines[n], *middle, radius) and n != switch
    ]
    found = [(0, 0, 0)][:0]
    for row in cells_between(y0, line.y1, line.y2, reach, rows):
        for column in cells_between(x0, line.x1, line.x2, reach, columns):
            x, y = cell_centre(x0, column), cell_centre(y0, row)
            if math.isnan(floors[row, column]) or (is_shot and (row | column) & 1):
                continue
            aim_x, aim_y = nearest_point(line, x, y, AIM_MARGIN)
            distance = math.hypot(aim_x - x, aim_y - y)
            # From too far aside, the line is too narrow to aim at.
            ahead = side_of(line, x, y) / math.hypot(line.x2 - line.x1, line.y2 - line.y1)
            if distance > reach or not ahead >= max(distance / 2, CELL / 2):
                continue
            near, far, narrowest, gun = -1, -1, np.inf, floors[row, column] + _GUN_HEIGHT
            for index in nearby:
                other = lines[index]
                if not 0 <= crossing(other, x, y + 0.125, aim_x - x, aim_y - y) < 0.995:
                    continue
                front, back = sectors[other.front], sectors[other.back]
                sill = max(front.shut_floor, back.shut_floor)
                lintel = min(front.shut_ceiling, back.shut_ceiling)
                if other.back < 0 or (
                    takes_press[index] and side_of(other, x, y) > 0 and not is_shot
                ):
                    break
                if moves[other.front] or moves[other.back]:
                    if lintel - sill < narrowest:
                        near, far, narrowest = other.front, other.back, lintel - sill
                elif lintel <= sill or (is_shot and not sill < gun < lintel):
                    break
            else:
                found.append((row * columns + column, near, far))
    sites = np.empty((len(found), 3), np.int32)
    for index, (cell, near, far) in enumerate(found):
        sites[index, 0], sites[index, 1], sites[index, 2] = cell, near, far
    return sites
