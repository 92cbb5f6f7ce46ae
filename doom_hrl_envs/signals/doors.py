"""The use button and the doors that it works."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.compiled import inner
from doom_hrl_envs.doom.planar import crossing, side_of
from doom_hrl_envs.doom.structure import DOOR, EXIT_SWITCH, PLAIN, USE_RANGE
from doom_hrl_envs.signals.level import Level, block_of, opening

SHUT, RISING, WAITING, FALLING = range(4)
SPEED = 2.0
WAIT_TICS = 150
# `gap` is the height of the door's lower edge above the floor; `travel` is the most it gets.
DOOR_STATE = np.dtype([("gap", "f4"), ("travel", "f4"), ("phase", "i2"), ("timer", "i2")])


@inner
def line_to_use(level: Level, doors: np.ndarray, x: float, y: float, angle: float) -> int:
    """The door or exit switch that a press would work, as an index of `level.lines`; or -1."""
    frame = level.frame[0]
    dx, dy = USE_RANGE * math.cos(angle), USE_RANGE * math.sin(angle)
    first_row, first_column = block_of(frame, min(x, x + dx), min(y, y + dy))
    last_row, last_column = block_of(frame, max(x, x + dx), max(y, y + dy))
    nearest, found = 1.0, -1
    for row in range(first_row, last_row + 1):
        block = row * frame.block_columns
        first, last = block + first_column, block + last_column
        for entry in range(level.block_starts[first], level.block_starts[last + 1]):
            line = level.lines[level.block_lines[entry]]
            t = crossing(line, x, y, dx, dy)
            if not 0 <= t < nearest:
                continue
            bottom, top = opening(level.sectors, doors, line)
            if line.kind != PLAIN and side_of(line, x, y) > 0:
                nearest, found = t, level.block_lines[entry]
            elif line.back < 0 or top <= bottom:
                nearest, found = t, -1
    is_usable = found >= 0 and level.lines[found].kind in (DOOR, EXIT_SWITCH)
    return found if is_usable else -1


@inner
def door_behind(level: Level, line: int) -> int:
    """The number of the door that a line works, or -1."""
    if line < 0 or level.lines[line].kind != DOOR:
        return -1
    return level.sectors[level.lines[line].back].door


@inner
def would_open(level: Level, doors: np.ndarray, line: int) -> bool:
    """Whether using the line would leave the map or open a shut door."""
    door = door_behind(level, line)
    return line >= 0 and (door < 0 or doors[door].phase == SHUT)


@inner
def press(door: Any) -> None:
    """A press opens a shut or falling door, and shuts any other."""
    door.phase = RISING if door.phase in (SHUT, FALLING) else FALLING


@inner
def move_door(door: Any) -> None:
    """One tic."""
    if door.phase == RISING:
        door.gap = min(door.gap + SPEED, door.travel)
        if door.gap == door.travel:
            door.phase, door.timer = WAITING, WAIT_TICS
    elif door.phase == WAITING:
        door.timer -= 1
        if door.timer == 0:
            door.phase = FALLING
    elif door.phase == FALLING:
        door.gap = max(door.gap - SPEED, 0.0)
        if door.gap == 0:
            door.phase = SHUT


@inner
def shut_all(level: Level, doors: np.ndarray) -> None:
    for sector in level.sectors:
        if sector.door >= 0:
            door = doors[sector.door]
            door.gap, door.phase, door.travel = 0, SHUT, max(sector.ceiling - sector.floor, 0)
