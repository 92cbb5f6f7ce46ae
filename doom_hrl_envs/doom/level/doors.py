"""The use button and the doors that it works."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import Level, block_of, opening
from doom_hrl_envs.doom.level.planar import crossing, side_of
from doom_hrl_envs.doom.level.structure import EXIT_TRIPWIRE, MAX_STEP, PLAIN, USE_RANGE
from doom_hrl_envs.doom.maps.unlocks import ALL_KEYS

SHUT, RISING, WAITING, FALLING = range(4)
WAIT_TICS = 150
# A door with this much room under it can be seen through, and counts as open.
OPEN_GAP = 36.0
# `gap` is how far the door has moved, `travel` the most it does, and `clear` from where on it
# counts as open. `needs` are as for its sectors, and `lacks` those keys that the player has not.
DOOR_STATE = np.dtype(
    [(name, "f4") for name in ("gap", "travel", "clear")]
    + [("phase", "i2"), ("timer", "i2"), ("needs", "u2")]
    + [("lacks", "u1"), ("speed", "u1"), ("stays_open", "?")],
    align=True,
)


@inner
def line_to_use(level: Level, doors: np.ndarray, x: float, y: float, angle: float) -> int:
    """The door or switch that a press would work, as an index of `level.lines`; or -1."""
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
    is_usable = found >= 0 and level.lines[found].kind != EXIT_TRIPWIRE
    return found if is_usable else -1


@inner
def door_behind(level: Level, line: int) -> int:
    """The number of the door that a line works, or -1."""
    return -1 if line < 0 else level.lines[line].door


@inner
def would_open(level: Level, doors: np.ndarray, line: int) -> bool:
    """Whether using the line would leave the map or open a shut door."""
    door = door_behind(level, line)
    return line >= 0 and (door < 0 or (doors[door].phase == SHUT and not doors[door].lacks))


@inner
def press(door: Any) -> None:
    """A press opens a shut or falling door, and shuts any other, unless it stays open."""
    if not door.lacks and (door.phase == SHUT or not door.stays_open):
        door.phase = RISING if door.phase in (SHUT, FALLING) else FALLING


@inner
def is_remote(door: Any) -> bool:
    return door.needs > ALL_KEYS


@inner
def follow_unlocks(doors: np.ndarray, done: int) -> None:
    """Unlock the doors whose keys are held, and start those whose lever is thrown."""
    for door in doors:
        door.lacks = door.needs & ALL_KEYS & ~done
        if is_remote(door) and door.needs & done:
            press(door)


@inner
def finish_remote(doors: np.ndarray) -> None:
    """Open at once those that a lever has started."""
    for door in doors:
        if is_remote(door) and door.phase == RISING:
            door.gap, door.phase = door.travel, WAITING


@inner
def move_door(door: Any) -> None:
    """One tic."""
    if door.phase == RISING:
        door.gap = min(door.gap + door.speed, door.travel)
        if door.gap == door.travel:
            door.phase, door.timer = WAITING, WAIT_TICS
    elif door.phase == WAITING and not door.stays_open:
        door.timer -= 1
        if door.timer == 0:
            door.phase = FALLING
    elif door.phase == FALLING:
        door.gap = max(door.gap - door.speed, 0.0)
        if door.gap == 0:
            door.phase = SHUT


@inner
def shut_all(level: Level, doors: np.ndarray) -> None:
    for number in range(level.frame[0].doors):
        doors[number].travel = 0
    for sector in level.sectors:
        if sector.door >= 0:
            door, sinking = doors[sector.door], sector.shut_floor - sector.floor
            door.gap, door.phase = 0, SHUT
            door.travel = max(door.travel, sector.ceiling - sector.shut_ceiling, sinking)
            door.clear = door.travel - MAX_STEP if sinking > MAX_STEP else OPEN_GAP
            door.needs, door.lacks = sector.needs, sector.needs & ALL_KEYS
            door.speed, door.stays_open = sector.speed, sector.stays_open


@inner
def is_spent(face: Any, doors: np.ndarray) -> bool:
    """Whether a face is that of a lever that has been thrown."""
    return face.door >= 0 and is_remote(doors[face.door]) and doors[face.door].phase != SHUT
