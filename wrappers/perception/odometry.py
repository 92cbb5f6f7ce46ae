"""Evidence of the player's movement that needs no position: the buttons, and the frames' change."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core import actions
from doom_hrl_envs.core.actions import FAST_TURN_TIC, SLOW_TURN
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.sketch.movement import FRICTION
from doom_hrl_envs.sketch.rules import FORWARD_THRUST, SIDE_THRUST
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH

_ROWS, _COLUMNS, _PIXEL_STRIDE = 3, 4, 3
_CELLS = _ROWS * _COLUMNS
# The movement if nothing were in the way, the buttons, and the change in this step and the last.
_BUTTONS, _CHANGE, _LAST_CHANGE = 2, 9, 9 + _CELLS
CLUES = _LAST_CHANGE + _CELLS
ODOMETER = np.dtype(
    [
        *((name, "f8") for name in ("heading", "vx", "vy")),
        ("turn_tics", "i8"),
        ("clues", "f4", (CLUES,)),
    ],
    align=True,
)


@inner
def read_odometer(
    odometers: np.ndarray, before: np.ndarray, frame: np.ndarray, buttons: np.ndarray, tics: int
) -> None:
    """Update a batch of one. `tics` is 0 for a player who has just appeared."""
    odometer = odometers[0]
    clues, heading = odometer.clues, odometer.heading
    if tics == 0:
        odometer.heading = odometer.vx = odometer.vy = odometer.turn_tics = 0
        for index in range(CLUES):
            clues[index] = 0
        return
    _reckon(odometer, buttons, tics)
    for button in range(_CHANGE - _BUTTONS):
        clues[_BUTTONS + button] = buttons[button]
    for cell in range(_CELLS):
        clues[_LAST_CHANGE + cell] = clues[_CHANGE + cell]
        clues[_CHANGE + cell] = _change(before, frame, odometer.heading - heading, cell)


@inner
def _reckon(odometer: Any, buttons: np.ndarray, tics: int) -> None:
    left, right = buttons[actions.TURN_LEFT], buttons[actions.TURN_RIGHT]
    forward = FORWARD_THRUST * buttons[actions.MOVE_FORWARD]
    side = SIDE_THRUST * (buttons[actions.MOVE_RIGHT] - buttons[actions.MOVE_LEFT])
    x = y = cos = sin = 0.0
    for _ in range(tics):
        odometer.turn_tics = odometer.turn_tics + 1 if left or right else 0
        odometer.heading += SLOW_TURN * (1 + (odometer.turn_tics >= FAST_TURN_TIC)) * (left - right)
        cos, sin = math.cos(odometer.heading), math.sin(odometer.heading)
        vx, vy = odometer.vx + forward * cos + side * sin, odometer.vy + forward * sin - side * cos
        x, y, odometer.vx, odometer.vy = x + vx, y + vy, vx * FRICTION, vy * FRICTION
    odometer.clues[0] = (x * cos + y * sin) / tics / 12
    odometer.clues[1] = (x * sin - y * cos) / tics / 12


@inner
def _change(before: np.ndarray, frame: np.ndarray, turned: float, cell: int) -> float:
    """How much one cell of the frame changed beyond what the turn explains, from 0 to 1."""
    top, left = cell // _COLUMNS * (HEIGHT // _ROWS), cell % _COLUMNS * (WIDTH // _COLUMNS)
    cos, sin, difference, light = math.cos(turned), math.sin(turned), 0.0, 1.0
    for column in range(left, left + WIDTH // _COLUMNS, _PIXEL_STRIDE):
        slope = (column + 0.5) * 2 / WIDTH - 1
        ahead = cos + slope * sin
        old_column = ((slope * cos - sin) / ahead + 1) * WIDTH / 2
        if ahead < 0.1 or not 0 <= old_column < WIDTH:
            continue
        for row in range(top, top + HEIGHT // _ROWS, _PIXEL_STRIDE):
            old_row = (row + 0.5 - HEIGHT / 2) / ahead + HEIGHT / 2
            if 0 <= old_row < HEIGHT:
                new = float(frame[row, column, 1])
                old = float(before[int(old_row), int(old_column), 1])
                difference, light = difference + abs(new - old), light + new + old
    return math.sqrt(difference / light)
