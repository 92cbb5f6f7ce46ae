"""Steering down a field along ledges and over gaps, by trying each button in the sketch."""

import math
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.agents.scripted.expert.tactics import bearing, turn_toward, walk
from doom_hrl_envs.core import actions
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import Level, cell_at
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.level.planar import crossing, side_of
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.sketch.movement import coast
from doom_hrl_envs.sketch.rules import _steer

# Ways to go on after the first step: the speed, the cells to look ahead, and the radians to look
# aside. The last two add a sidestep to the walk.
_MANNERS = np.array([(0, 3, 0), (4, 2, 0), (11, 6, 0), (16, 6, 0.76), (16, 6, -0.76)])
_WARY_MANNERS = 3
_HORIZON_TICS = 32
# In units of route.
_ASTRAY, _ARRIVAL, _PER_RADIAN = 600.0, 100.0, 12.0
_AIM_RANGE = 64.0
_DODGE_TICS, _DODGE_WIDTH, _DODGE_ROOM = 24, 34.0, 72.0


class Field(NamedTuple):
    """A way to a goal. The first three have an entry for each cell, and `room` for each patch.

    The goal is to cross one of `lines`, or else to end near `aim`, which draws with `pull`.
    `shunned` are lines not to be crossed from the front.
    """

    costs: np.ndarray
    following: np.ndarray
    owners: np.ndarray
    room: np.ndarray
    lines: np.ndarray
    shunned: np.ndarray
    aim: tuple[float, float]
    pull: float


@inner
def locate(level: Level, owners: np.ndarray, room: np.ndarray, x: float, y: float, z: float) -> int:
    """The nearest cell that has a floor at about this height, or -1.

    The player can stand nearer to a wall or a ledge than any cell's centre does.
    """
    frame = level.frame[0]
    own, found, nearest = cell_at(frame, x, y), -1, math.inf
    for reach in range(4):
        for rows in range(-reach, reach + 1):
            for columns in range(-reach, reach + 1):
                cell = min(max(own + rows * frame.columns + columns, 0), len(owners) - 1)
                low, high = room[owners[cell], 0], room[owners[cell], 1]
                if low - MAX_STEP <= z <= high + MAX_STEP and room[owners[cell], 2] - low >= 56:
                    at_x, at_y = _centre(frame, cell)
                    apart = math.hypot(at_x - x, at_y - y)
                    if apart < nearest:
                        found, nearest = cell, apart
        if found >= 0:
            break
    return found


@inner
def _centre(frame: Any, cell: int) -> tuple[float, float]:
    row, column = divmod(cell, frame.columns)
    return frame.x0 + (column + 0.5) * CELL, frame.y0 + (row + 0.5) * CELL


@inner
def _waypoint(level: Level, field: Field, cell: int, cells: int) -> tuple[float, float]:
    if cell < 0 or field.costs[cell] == np.inf:
        return field.aim
    for _ in range(cells):
        cell = field.following[cell]
    return field.aim if field.costs[cell] == 0 and field.pull else _centre(level.frame[0], cell)


@inner
def drive(
    worlds: np.ndarray, level: Level, field: Field, tics: int, is_daring: bool, buttons: np.ndarray
) -> None:
    """Fill in the buttons whose best way on is the best. `worlds` is (belief, scratch)."""
    worlds[1] = worlds[0]
    best, chosen = math.inf, 0
    for choice in range(18):
        for manner in range(len(_MANNERS) if is_daring else _WARY_MANNERS):
            worlds[1].bodies[0], worlds[1].turn_tics = worlds[0].bodies[0], worlds[0].turn_tics
            _press(choice, buttons)
            total = _try(worlds[1], level, field, tics, manner, buttons) + 0.01 * choice
            if total < best:
                best, chosen = total, choice
    _press(chosen, buttons)


@inner
def _press(choice: int, buttons: np.ndarray) -> None:
    for button in range(len(buttons)):
        buttons[button] = 0
    buttons[actions.MOVE_FORWARD] = choice % 2
    buttons[actions.TURN_LEFT], buttons[actions.TURN_RIGHT] = (
        choice // 2 % 3 == 1,
        choice // 2 % 3 == 2,
    )
    buttons[actions.MOVE_LEFT], buttons[actions.MOVE_RIGHT] = choice // 6 == 1, choice // 6 == 2


@inner
def _try(world: Any, level: Level, field: Field, tics: int, manner: int, buttons: Any) -> float:
    """The cost to go, summed over the steps of a trial."""
    player, steps = world.bodies[0], max(_HORIZON_TICS // tics, 3)
    speed, lookahead, aside = _MANNERS[manner, 0], int(_MANNERS[manner, 1]), _MANNERS[manner, 2]
    cell = locate(level, field.owners, field.room, player.x, player.y, player.z)
    first = cost = min(np.float64(field.costs[cell]), 1e7)
    total, (to_x, to_y) = 0.0, _waypoint(level, field, cell, lookahead)
    for step in range(steps):
        x, y = player.x, player.y
        for _ in range(tics):
            _steer(world, buttons, 1.0)
            coast(world, level, 0)
        for line in field.lines:
            if 0 <= crossing(line, x, y, player.x - x, player.y - y) < 1:
                return total - _ARRIVAL * (steps - step)
        for line in field.shunned:
            if (
                0 <= crossing(line, x, y, player.x - x, player.y - y) < 1
                and side_of(line, x, y) > 0
            ):
                return total + (first + _ASTRAY) * (steps + 2 - step)
        # In the air, only the landing counts.
        if player.z <= player.floor or step == steps - 1:
            cell = locate(level, field.owners, field.room, player.x, player.y, player.floor)
            cost = min(np.float64(field.costs[cell]), first + _ASTRAY)
            to_x, to_y = _waypoint(level, field, cell, lookahead)
        apart = math.hypot(field.aim[0] - player.x, field.aim[1] - player.y)
        course = bearing(player, to_x, to_y)
        total += cost + field.pull * min(apart, _AIM_RANGE) + _PER_RADIAN * abs(course + aside)
        _press(0, buttons)
        turn_toward(world, course + aside, tics, buttons)
        if speed:
            walk(player, course, speed, buttons)
    return total + 2 * cost


@inner
def dodge(worlds: np.ndarray, level: Level, field: Field, buttons: np.ndarray) -> None:
    """Step aside from a missile that is about to hit, if the ground there is as good."""
    world = worlds[0]
    player = world.bodies[0]
    for index in range(world.missile_count):
        missile = world.missiles[index]
        speed, dx, dy = (
            math.hypot(missile.vx, missile.vy),
            player.x - missile.x,
            player.y - missile.y,
        )
        ahead, left = (
            (dx * missile.vx + dy * missile.vy) / speed,
            (dy * missile.vx - dx * missile.vy) / speed,
        )
        if not (0 < ahead < _DODGE_TICS * speed and abs(left) < _DODGE_WIDTH):
            continue
        here = locate(level, field.owners, field.room, player.x, player.y, player.z)
        cos, sin = math.cos(player.angle), math.sin(player.angle)
        away = 1.0 if left * (missile.vx * cos + missile.vy * sin) > 0 else -1.0
        for side in (away, -away):
            x, y = player.x - side * _DODGE_ROOM * sin, player.y + side * _DODGE_ROOM * cos
            there = cell_at(level.frame[0], x, y)
            is_level = abs(field.room[field.owners[there], 0] - player.z) <= MAX_STEP
            if is_level and field.costs[there] < field.costs[here] + 3 * _DODGE_ROOM:
                buttons[actions.MOVE_LEFT], buttons[actions.MOVE_RIGHT] = side > 0, side < 0
                return
