"""Dead reckoning, and the ground and walls that the rays show."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core import actions
from doom_hrl_envs.core.actions import FAST_TURN_TIC, SLOW_TURN
from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals.layout import HALF_NEAR, NEARNESS, RAY_SLOPES, RAYS
from doom_hrl_envs.signals.memory import state
from doom_hrl_envs.signals.memory.state import (
    along,
    beside,
    block_at,
    cell_at,
    flag_square,
    octant,
)

# Further off, the rays lie too far apart to tell a wall from a gap.
RANGE = 448.0
# From pixels, further rays wall up doorways, and a key on the ground that they show goes unseen.
_ESTIMATED_RANGE = 256.0
_STEP, _ONE_CELL_APART = 14.0, 170.0
# A ray that runs on this far past a cell did not just graze a wall in it.
_CLEARANCE, _NARROWEST_DOORWAY = 40.0, 56.0
# From pixels, a ray's error grows with its length. These shares of it show ground, and that a wall
# on the map is not there.
_SEEN_SHARE, _CLEAR_SHARE = 0.92, 0.88
# A longer ray puts no wall on ground that the player has walked.
_SURE_RANGE = 80.0
_BLOCKED_STEPS, _ARMS_LENGTH = 4, HALF_NEAR / (HALF_NEAR + 96)
# The three directions around each.
_FANS = np.array([(0b111 << (n + 7) % 8) * 0x101 >> 8 & 0xFF for n in range(8)])
# Of `rays`: a ray's length, its direction, and where it ends.
LENGTH, UX, UY, END_X, END_Y = range(5)


@inlined
def reckon(memory: Any, cells: np.ndarray, blocks: np.ndarray, seen: Any, tics: int) -> None:
    """The heading follows from the turn buttons, and the position from the movement felt."""
    left, right = seen.last_action[actions.TURN_LEFT], seen.last_action[actions.TURN_RIGHT]
    for _ in range(tics):
        memory.turn_tics = memory.turn_tics + 1 if left or right else 0
        memory.heading += SLOW_TURN * (1 + (memory.turn_tics >= FAST_TURN_TIC)) * (left - right)
    memory.cos, memory.sin = math.cos(memory.heading), math.sin(memory.heading)
    ahead, aside = 12.0 * tics * seen.moved[0], 12.0 * tics * seen.moved[1]
    cos, sin = memory.cos, memory.sin
    walk(memory, cells, ahead * cos + aside * sin, ahead * sin - aside * cos)
    blocks[block_at(memory.x, memory.y)] |= state.BLOCK_SEEN | state.BLOCK_VISITED
    is_stuck = seen.last_action[actions.MOVE_FORWARD] > 0 and abs(ahead) + abs(aside) < tics / 2
    has_cause = max(seen.enemy[NEARNESS], seen.door[NEARNESS]) > _ARMS_LENGTH
    memory.blocked = memory.blocked + 1 if is_stuck and not has_cause else 0
    if (
        memory.blocked >= _BLOCKED_STEPS
        and min(seen.free[RAYS // 2 - 1], seen.free[RAYS // 2]) > 0.2
    ):
        # Rays pass between bars that the player cannot.
        x, y = memory.x + 28 * memory.cos, memory.y + 28 * memory.sin
        for side in (-12.0, 0.0, 12.0):
            cells[cell_at(x + side * memory.sin, y - side * memory.cos)] |= state.BUMPED
        memory.blocked, memory.is_stale = 0, True


@inlined
def walk(memory: Any, cells: np.ndarray, dx: float, dy: float) -> None:
    for _ in range(3):
        memory.x += dx / 3
        memory.y += dy / 3
        cell = cell_at(memory.x, memory.y)
        cells[cell] = cells[cell] & ~(state.BUMPED | state.GATE) | state.SEEN | state.VISITED


@inner
def place_rays(memory: Any, seen: Any, rays: np.ndarray) -> None:
    for ray in range(RAYS):
        length = 16.0 * np.exp2(np.float32(7) * seen.free[ray])
        ux, uy = along(memory, RAY_SLOPES[ray])
        row = rays[ray]
        row[LENGTH], row[UX], row[UY] = length, ux, uy
        row[END_X], row[END_Y] = memory.x + (length + 1) * ux, memory.y + (length + 1) * uy


@inner
def map_rays(memory: Any, cells: np.ndarray, blocks: np.ndarray, rays: np.ndarray) -> None:
    for ray in range(RAYS):
        _mark_ground(memory, cells, blocks, rays, ray)
    was_joined, limit = False, _ESTIMATED_RANGE if memory.is_estimated else RANGE
    for ray in range(RAYS):
        is_joined = ray + 1 < RAYS and _share_a_wall(rays, ray, limit)
        spared = state.VISITED * (memory.is_estimated and rays[ray, LENGTH] > _SURE_RANGE)
        if is_joined:
            _mark_wall(cells, blocks, rays[ray], rays[ray + 1], spared)
        elif not was_joined and rays[ray, LENGTH] < limit:
            direction = octant(rays[ray, UX], rays[ray, UY])
            _mark_hit(cells, blocks, rays[ray, END_X], rays[ray, END_Y], _FANS[direction], spared)
        was_joined = is_joined


@inlined
def _mark_ground(
    memory: Any,
    cells: np.ndarray,
    blocks: np.ndarray,
    rays: np.ndarray,
    ray: int,
) -> None:
    x0, y0, length, ux, uy = memory.x, memory.y, rays[ray, LENGTH], rays[ray, UX], rays[ray, UY]
    direction, end = octant(ux, uy), min(length - 8, RANGE)
    clear = length - _CLEARANCE
    if memory.is_estimated:
        end = min(_SEEN_SHARE * length - 8, _ESTIMATED_RANGE)
        clear = _CLEAR_SHARE * length - 12
    # Close by, neighbouring rays cross the same cells.
    first = 1 if ray % 4 == 0 or ray == RAYS - 1 else 3 if ray % 2 == 0 else 6
    for step in range(first, int(end / _STEP) + 1):
        distance = step * _STEP
        cell = cell_at(x0 + distance * ux, y0 + distance * uy)
        content = cells[cell] | state.SEEN
        if content >> direction & 1 and distance < clear:
            content &= ~_FANS[direction]
        cells[cell] = content
    for step in range(1, int(end / 48) + 1):
        blocks[block_at(x0 + step * 48 * ux, y0 + step * 48 * uy)] |= state.BLOCK_SEEN
    if ray + 1 < RAYS:
        dx, dy = rays[ray + 1, UX] - ux, rays[ray + 1, UY] - uy
        both = min(end, rays[ray + 1, LENGTH] - 8)
        for step in range(int(_ONE_CELL_APART / _STEP), int(both / _STEP) + 1):
            distance = step * _STEP
            parts = 2 + (distance > 2 * _ONE_CELL_APART)
            for part in range(1, parts):
                x, y = ux + dx * part / parts, uy + dy * part / parts
                cells[cell_at(x0 + distance * x, y0 + distance * y)] |= state.SEEN


@inlined
def _share_a_wall(rays: np.ndarray, ray: int, limit: float) -> bool:
    """Whether this ray's end and the next one's are close, or in line with a third."""
    here, there = rays[ray], rays[ray + 1]
    if min(here[LENGTH], there[LENGTH]) >= limit:
        return False
    dx, dy = there[END_X] - here[END_X], there[END_Y] - here[END_Y]
    gap = math.sqrt(dx * dx + dy * dy)
    if gap < max(28.0, 0.11 * here[LENGTH]):
        return True
    for third in (ray - 1, ray + 2):
        if 0 <= third < RAYS and gap < _NARROWEST_DOORWAY:
            off = (rays[third, END_X] - here[END_X]) * dy - (rays[third, END_Y] - here[END_Y]) * dx
            if abs(off) < 2 * gap:
                return True
    return False


@inlined
def _mark_wall(
    cells: np.ndarray, blocks: np.ndarray, left: np.ndarray, right: np.ndarray, spared: int
) -> None:
    dx, dy = right[END_X] - left[END_X], right[END_Y] - left[END_Y]
    fan, parts = _FANS[octant(-dy, dx)], int((abs(dx) + abs(dy)) / 12) + 1
    for part in range(parts + 1):
        x, y = left[END_X] + dx * part / parts, left[END_Y] + dy * part / parts
        _mark_hit(cells, blocks, x, y, fan, spared)


@inlined
def _mark_hit(
    cells: np.ndarray, blocks: np.ndarray, x: float, y: float, fan: int, spared: int
) -> None:
    cell = cell_at(x, y)
    if cells[cell] & spared:
        return
    if cells[cell] & state.WALL == 0:
        flag_square(cells, cell, 1, state.BY_WALL)
        blocks[block_at(x, y)] |= state.BLOCK_WALL
    cells[cell] |= fan


@inlined
def map_hazards(memory: Any, cells: np.ndarray, nearness: np.ndarray) -> None:
    """`nearness` is that of hurting floor, by ray or by column. Only its near edge shows."""
    for column in range(len(nearness)):
        if nearness[column] > HALF_NEAR / (HALF_NEAR + RANGE):
            distance = HALF_NEAR / nearness[column] - HALF_NEAR + 8
            ux, uy = along(memory, (column + 0.5) * 2 / len(nearness) - 1)
            cell = cell_at(memory.x + distance * ux, memory.y + distance * uy)
            cells[cell] |= state.HAZARD
            cells[beside(cell, round(ux), round(uy))] |= state.HAZARD


@inner
def map_doors(memory: Any, cells: np.ndarray, columns: np.ndarray, rays: np.ndarray) -> None:
    """A door fills a run of columns with its middle's nearness. The ray that fits best marks it."""
    first, width = 0, RAYS // len(columns)
    for last in range(len(columns)):
        if last + 1 < len(columns) and columns[last + 1] == columns[last]:
            continue
        if columns[last] > HALF_NEAR / (HALF_NEAR + RANGE):
            distance, middle = HALF_NEAR / columns[last] - HALF_NEAR, (first + last + 1) * width / 2
            best, least = -1, math.inf
            for ray in range(first * width, (last + 1) * width):
                error = abs(rays[ray, LENGTH] - distance) / (4 + 0.04 * distance)
                if error < 2 and error + abs(ray + 0.5 - middle) / 2 < least:
                    best, least = ray, error + abs(ray + 0.5 - middle) / 2
            for depth in (-5.0, 0.0, 5.0):
                if best >= 0:
                    row = rays[best]
                    cell = cell_at(row[END_X] + depth * row[UX], row[END_Y] + depth * row[UY])
                    cells[cell] |= state.DOOR
        first = last + 1


@inner
def clear_flags(grid: np.ndarray, flags: int) -> None:
    for index in range(len(grid)):
        grid[index] &= ~flags
