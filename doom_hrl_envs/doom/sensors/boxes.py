"""Sightings and their boxes from the engine's depth and label buffers."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import Level, in_sight
from doom_hrl_envs.doom.level.doors import OPEN_GAP
from doom_hrl_envs.doom.sensors.percept import (
    HALF_HEIGHT,
    NEAR_PLANE,
    add_body,
    add_face,
    project,
    to_map,
    to_view,
)
from doom_hrl_envs.signals import layout

# The depth buffer holds distance ahead in 8 bits. These are measured at a width of 160 pixels.
UNITS_PER_LEVEL = 7.15
DEPTH_OFFSET = 10.0
_LEVELS_PER_COLUMN = 0.4
_TOLERANCE, _RELATIVE_TOLERANCE = 10.0, 0.03
_MIN_PIXELS = 2
# Columns of a label.
LABEL_SIZE = 9
KIND, DETAIL, VALUE, LEFT, TOP, WIDTH, HEIGHT, LABEL_X, LABEL_Y = range(LABEL_SIZE)


@inner
def _furthest(depth: np.ndarray) -> float:
    """The distance from which all walls and sprites read alike: 450 units at a width of 160."""
    return min(depth.shape[1] * _LEVELS_PER_COLUMN - 2.5, 253.5) * UNITS_PER_LEVEL + DEPTH_OFFSET


@inner
def _beyond(depth: np.ndarray, row: int, column: int, ahead: float) -> int:
    """1 if a pixel shows something further than `ahead`, -1 if something nearer, else 0."""
    shown, limit = depth[row, column] * UNITS_PER_LEVEL + DEPTH_OFFSET, _furthest(depth)
    excess = min(shown, limit) - min(ahead, limit)
    tolerance = _TOLERANCE + _RELATIVE_TOLERANCE * min(ahead, limit)
    return int(excess > tolerance) - int(excess < -tolerance)


@inner
def _grow(box: np.ndarray, column: int, row: int) -> None:
    box[0], box[1] = min(box[0], column), min(box[1], row)
    box[2], box[3] = max(box[2], column + 1), max(box[3], row + 1)


@inner
def _empty(box: np.ndarray) -> None:
    box[0] = box[1] = 1 << 14
    box[2] = box[3] = 0


@inner
def sight_label(
    percept: Any,
    boxes: np.ndarray,
    view: Any,
    label: np.ndarray,
    owners: np.ndarray,
    depth: np.ndarray,
) -> None:
    """Note a labelled sprite if some pixels are really its own: ViZDoom also lists hidden ones."""
    ahead, right = to_view(view, label[LABEL_X], label[LABEL_Y])
    box, pixels = boxes[percept.count], 0
    _empty(box)
    top, left = int(label[TOP]), int(label[LEFT])
    for row in range(top, min(top + int(label[HEIGHT]) + 1, depth.shape[0])):
        for column in range(left, min(left + int(label[WIDTH]) + 1, depth.shape[1])):
            if (
                owners[row, column] == label[VALUE]
                and _beyond(depth, row, column, 0.8 * ahead) >= 0
            ):
                pixels += 1
                _grow(box, column, row)
    if pixels >= _MIN_PIXELS:
        add_body(percept, int(label[KIND]), ahead, right, int(label[DETAIL]))


@inner
def sight_face(
    percept: Any,
    boxes: np.ndarray,
    view: Any,
    face: Any,
    depth: np.ndarray,
    level: Level,
    doors: np.ndarray,
    is_open: np.ndarray,
) -> None:
    """Note a wall face where the depth buffer agrees with it, and a door that is seen to be open.

    Past the buffer's range, the map and the `doors` as last known decide instead.
    """
    left, right, a, b = project(view, face)
    height, width = depth.shape
    box, pixels, seen_through = boxes[percept.count], 0, 0
    _empty(box)
    first, last = math.ceil((left + 1) * width / 2 - 0.5), (right + 1) * width / 2 - 0.5
    for column in range(first, math.floor(last) + 1):
        slope = (column + 0.5) * 2 / width - 1
        ahead = max(1 / (a + b * slope), NEAR_PLANE)
        is_far = ahead > _furthest(depth)
        if is_far:
            x, y = to_map(view, ahead - 0.5, slope)
            eye = (view.x, view.y, view.eye)
            if not in_sight(level, doors, eye, x, y, face.bottom + 1.0, face.top - 1.0):
                continue
        rows_per_unit = height / 2 / HALF_HEIGHT / ahead
        top = max(math.ceil(height / 2 - (face.top - view.eye) * rows_per_unit - 0.5), 0)
        bottom = min(math.ceil(height / 2 - (face.bottom - view.eye) * rows_per_unit - 0.5), height)
        for row in range(top, bottom):
            if _beyond(depth, row, column, ahead) == 0:
                pixels += 1
                _grow(box, column, row)
        probe = int(height / 2 - (face.bottom + OPEN_GAP - view.eye) * rows_per_unit)
        if face.kind == layout.DOOR and top < bottom:
            beyond = _beyond(depth, min(max(probe, top), bottom - 1), column, ahead)
            if ahead > _furthest(depth) - 40 and doors[face.door].gap > OPEN_GAP:
                beyond = 1
            seen_through += int(beyond > 0) - int(beyond == 0)
    if seen_through > 0:
        is_open[face.door] = True
    elif pixels >= _MIN_PIXELS and (face.kind != layout.DOOR or seen_through < 0):
        add_face(percept, face, doors, box[0] * 2 / width - 1, box[2] * 2 / width - 1, a, b)
