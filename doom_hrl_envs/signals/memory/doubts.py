"""What a memory from pixels does about the things that its network imagines, misses or mistakes."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals.memory import state
from doom_hrl_envs.signals.memory.landmarks import (
    A_SWITCH,
    TRUSTED_RANGE,
    forget,
    is_in_view,
    remember,
    was_tried,
)
from doom_hrl_envs.signals.memory.layout import EXIT, HEALTH, KEY, LOCK
from doom_hrl_envs.signals.memory.state import apart, beside, cell_at

# A thing is forgotten after this many steps in which it should have shown, within this range.
# Keys are often missed, and seldom imagined for long.
_MOST_MISSES, _MOST_FOR_A_KEY, _CLEAR_RANGE = 6, 20, 240.0
# This many steps after a new key, the locks that seemed to want another are tried too.
_COLOUR_PATIENCE = 700
# In `wants`, what no player holds.
_SHUT = 16
# How far a door reaches from its estimated middle, and how far apart two estimates may lie.
_DOOR_CELLS, _SAME_DOOR = 5, 144.0
# With nowhere left to go again this few steps after a repair, the walls are forgotten.
_REPAIR_STEPS, _REPAIR_CELLS = 40, 4
_OBSTACLE = state.WALL | state.BUMPED | state.GATE
_FULL_HEALTH = 100 / 200


@inner
def doubt_things(memory: Any, cells: np.ndarray, seen: Any, rays: np.ndarray) -> None:
    """Forget the things that another look does not bear out. A sighting clears the count."""
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        distance = apart(memory, mark.x, mark.y)
        if mark.kind == HEALTH and seen.status[0] >= _FULL_HEALTH:
            # It could not be taken, and would be seen as new each time that the player left it.
            mark.rests_until = memory.steps + 1
        if mark.kind == LOCK and not mark.unproven:
            _judge_lock(memory, cells, mark, distance)
        is_doubted = mark.kind in (KEY, EXIT) and not was_tried(mark)
        is_missed = (
            is_doubted and distance < _CLEAR_RANGE and is_in_view(memory, mark, distance, rays)
        )
        if mark.kind and (mark.unproven or is_missed):
            mark.missed += 1
            if mark.missed > (_MOST_FOR_A_KEY if mark.kind == KEY else _MOST_MISSES):
                forget(memory, index)


@inlined
def _judge_lock(memory: Any, cells: np.ndarray, mark: Any, distance: float) -> None:
    """Its colour may be misread, so every lock is tried with each new key, the likely first."""
    has_waited = memory.steps > memory.gained_at + _COLOUR_PATIENCE
    may_fit = mark.colour & memory.held & ~mark.tried_with != 0 or mark.colour == A_SWITCH
    mark.wants = 0 if mark.tried_with != memory.held and (may_fit or has_waited) else _SHUT
    # From close by its trim is out of view, and it would pass for a plain door.
    if mark.wants and mark.colour != A_SWITCH and distance <= TRUSTED_RANGE:
        middle = cell_at(mark.x, mark.y)
        for rows in range(-_DOOR_CELLS, _DOOR_CELLS + 1):
            for columns in range(-_DOOR_CELLS, _DOOR_CELLS + 1):
                cells[beside(middle, columns, rows)] &= ~state.DOOR


@inner
def repair_map(memory: Any, cells: np.ndarray) -> bool:
    """Mostly a few false walls shut the player in. False if the last repair did not help."""
    if memory.repaired_at and memory.steps < memory.repaired_at + _REPAIR_STEPS:
        memory.repaired_at = 0
        return False
    memory.repaired_at, middle = memory.steps, cell_at(memory.x, memory.y)
    for rows in range(-_REPAIR_CELLS, _REPAIR_CELLS + 1):
        for columns in range(-_REPAIR_CELLS, _REPAIR_CELLS + 1):
            cells[beside(middle, columns, rows)] &= ~_OBSTACLE
    for cell in range(len(cells)):
        if cells[cell] & state.VISITED:
            cells[cell] &= ~_OBSTACLE
    return True


@inner
def doubt_everything(memory: Any, cells: np.ndarray) -> None:
    """After the walls were forgotten. Ground that was walked still leads to the landmarks."""
    for cell in range(len(cells)):
        cells[cell] |= state.SEEN * (cells[cell] != 0)
    for mark in memory.landmarks:
        mark.rests_until = mark.tried_with = 0


@inner
def note_shut_door(memory: Any, x: float, y: float) -> None:
    """A door that would not open is a lock, whatever it looks like."""
    remember(memory, LOCK, x, y, 0)
    for mark in memory.landmarks:
        if mark.kind == LOCK and math.hypot(mark.x - x, mark.y - y) < _SAME_DOOR:
            mark.colour = mark.colour or A_SWITCH
            mark.unproven, mark.tried_with, mark.wants = 0, memory.held, _SHUT
