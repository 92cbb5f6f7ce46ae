"""The player's movement, by aligning two frames with the help of the estimated depth.

The buttons give the turn exactly, and the movement too until something is in the way. So only the
translation is sought, and it starts from that prediction and from the slides that a wall allows.
"""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.sensors.percept import HALF_HEIGHT
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH
from doom_hrl_envs.wrappers.perception.outputs import CELL, COLUMNS, ROWS

# Pixels for a slope of 1.
_ACROSS, _DOWN = WIDTH / 2, HEIGHT / 2 / HALF_HEIGHT
_LOGS = np.log(np.arange(3 * 255 + 1) + 12).astype(np.float32)
# Each level of detail is a blur less a wider one, by their radii. That takes out changes of light.
_RADII = ((3, 9), (1, 5))
_COARSE, _FINE = range(2)
# The weapon covers these cells. Further off than this, the depth is unsure and says little.
_WEAPON_TOP, _WEAPON_LEFT, _WEAPON_RIGHT, _FURTHEST = 21, 13, 27, 420.0
_SLIDES, _REFINED, _ITERATIONS = 10, 2, 4
# Of a point: ahead, right, up, and its value at each level.
_VALUES = 3
# A mismatch counts in full once it passes this share of the contrast, and this noise.
_CONTRAST_SHARE, _NOISE = 0.5, 0.1
# The guess's pull on a Gauss-Newton step, and the cost of each map unit away from it.
_PULL, _COST_A_UNIT = 0.06, 0.02 / 30
# Added to every mean, so that a move that leaves few points in view does not win by chance.
_BLANK_POINTS, _BLANK_COST = 10, 0.5


@kernel
def contrast(frame: np.ndarray) -> np.ndarray:
    """[levels, height, width]: the frame's local contrast, coarse and fine."""
    sums = np.zeros((HEIGHT + 1, WIDTH + 1), np.float32)
    for row in range(HEIGHT):
        line = np.float32(0)
        for column in range(WIDTH):
            pixel = frame[row, column]
            line += _LOGS[np.int64(pixel[0]) + pixel[1] + pixel[2]] - np.float32(5)
            sums[row + 1, column + 1] = sums[row, column + 1] + line
    levels = np.zeros((len(_RADII), HEIGHT, WIDTH), np.float32)
    for level, (narrow, wide) in enumerate(_RADII):
        _add_blur(levels[level], sums, narrow, 1.0)
        _add_blur(levels[level], sums, wide, -1.0)
    return levels


@inner
def _add_blur(image: np.ndarray, sums: np.ndarray, radius: int, sign: float) -> None:
    for row in range(HEIGHT):
        top, bottom = max(row - radius, 0), min(row + radius + 1, HEIGHT)
        for column in range(WIDTH):
            left, right = max(column - radius, 0), min(column + radius + 1, WIDTH)
            total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
            image[row, column] += sign * total / ((bottom - top) * (right - left))


@kernel
def align(
    before: np.ndarray,
    now: np.ndarray,
    log_depth: np.ndarray,
    turned: float,
    guess: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The (forward, rightward, upward) move in map units that best explains two `contrast`s.

    Also by how much it does so better than `guess`, from 0 to 1.
    """
    points = _points(now, log_depth)
    view = (math.cos(turned), math.sin(turned))
    starts = _starts(guess)
    costs, system = np.empty(len(starts)), np.empty((3, 4))
    for index, start in enumerate(starts):
        costs[index] = _cost(before, points, view, start, _COARSE, system, False)
    best = guess.copy()
    _refine(before, points, view, best, guess, _FINE, system)
    least = _cost(before, points, view, best, _FINE, system, False) + _surprise(best, guess)
    for _ in range(_REFINED):
        move, costs[costs.argmin()] = starts[costs.argmin()], np.inf
        _refine(before, points, view, move, guess, _COARSE, system)
        _refine(before, points, view, move, guess, _FINE, system)
        cost = _cost(before, points, view, move, _FINE, system, False) + _surprise(move, guess)
        if cost < least:
            best, least = move, cost
    level = guess.copy()
    level[2] = best[2]
    usual = _cost(before, points, view, level, _FINE, system, False)
    return best, usual - _cost(before, points, view, best, _FINE, system, False)


@kernel
def _points(now: np.ndarray, log_depth: np.ndarray) -> np.ndarray:
    """One for each cell of the depth image that shows the world."""
    points, count = np.empty((ROWS * COLUMNS, _VALUES + len(_RADII))), 0
    for row in range(ROWS):
        for column in range(COLUMNS):
            ahead = math.exp(log_depth[row, column])
            is_weapon = row >= _WEAPON_TOP and _WEAPON_LEFT <= column < _WEAPON_RIGHT
            if ahead < _FURTHEST and not is_weapon:
                x, y, point = CELL * column + CELL // 2, CELL * row + CELL // 2, points[count]
                point[0], point[1] = ahead, ahead * ((x + 0.5) / _ACROSS - 1)
                point[2] = ahead * (HEIGHT / 2 - y - 0.5) / _DOWN
                point[_VALUES + _COARSE], point[_VALUES + _FINE] = (
                    now[_COARSE, y, x],
                    now[_FINE, y, x],
                )
                count += 1
    return points[:count]


@kernel
def _starts(guess: np.ndarray) -> np.ndarray:
    """Standing, the guess's projection on walls at every angle, and halfway from it to each."""
    starts = np.empty((2 * _SLIDES, 3))
    for index in range(_SLIDES):
        cos, sin = math.cos(math.tau * index / _SLIDES), math.sin(math.tau * index / _SLIDES)
        slide, halfway = starts[2 * index], starts[2 * index + 1]
        slide[0] = (guess[0] * (1 - cos) + guess[1] * sin) / 2
        slide[1] = (guess[1] * (1 - cos) - guess[0] * sin) / 2
        halfway[0], halfway[1] = (slide[0] + guess[0]) / 2, (slide[1] + guess[1]) / 2
        slide[2] = halfway[2] = guess[2]
    return starts


@inner
def _surprise(move: np.ndarray, guess: np.ndarray) -> float:
    """Textures repeat, so of two alignments that fit alike, the nearer to the guess is taken."""
    return _COST_A_UNIT * math.hypot(move[0] - guess[0], move[1] - guess[1])


@inner
def _refine(
    before: np.ndarray,
    points: np.ndarray,
    view: Any,
    move: np.ndarray,
    guess: np.ndarray,
    level: int,
    system: np.ndarray,
) -> None:
    """Gauss-Newton steps, with a weak pull toward the guess."""
    for _ in range(_ITERATIONS):
        _cost(before, points, view, move, level, system, True)
        for axis in range(3):
            system[axis, axis] += _PULL
            system[axis, 3] += _PULL * (guess[axis] - move[axis])
        for pivot in range(3):
            for row in range(3):
                factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
                for column in range(4):
                    system[row, column] -= factor * system[pivot, column]
        for axis in range(3):
            move[axis] += 1.5 * system[axis, 3] / system[axis, axis]


@inner
def _cost(
    before: np.ndarray,
    points: np.ndarray,
    view: Any,
    move: np.ndarray,
    level: int,
    system: np.ndarray,
    with_slopes: bool,
) -> float:
    """The mean mismatch, from 0 to 1. `with_slopes` also fills in the normal equations."""
    image, (cos, sin), total, count = before[level], view, 0.0, 0
    for entry in range(system.size):
        system[entry // 4, entry % 4] = 0
    for index in range(0, len(points), 3 if level == _COARSE else 1):
        point = points[index]
        forward, right = point[0] + move[0], point[1] + move[1]
        ahead = forward * cos + right * sin
        inverse = 1 / ahead
        slope, rise = (right * cos - forward * sin) * inverse, (point[2] + move[2]) * inverse
        x, y = (slope + 1) * _ACROSS - 0.5, HEIGHT / 2 - rise * _DOWN - 0.5
        if not (ahead > 8 and 0 <= x < WIDTH - 1 and 0 <= y < HEIGHT - 1):
            continue
        column, row = np.uint64(x), np.uint64(y)
        next_column, next_row = column + np.uint64(1), row + np.uint64(1)
        upper = image[row, next_column] - image[row, column]
        lower = image[next_row, next_column] - image[next_row, column]
        top = image[row, column] + (x - column) * upper
        by_y = image[next_row, column] + (x - column) * lower - top
        value, wanted = top + (y - row) * by_y, point[_VALUES + level]
        error = wanted - value
        # Monsters and wrong depths must not count for much.
        scale = _CONTRAST_SHARE * (value * value + wanted * wanted) + _NOISE**2
        weight = 1 / (error * error + scale)
        total, count = total + error * error * weight, count + 1
        if with_slopes:
            by_x, by_y = (
                (upper + (y - row) * (lower - upper)) * _ACROSS * inverse,
                by_y * _DOWN * inverse,
            )
            slopes = (
                by_y * rise * cos - by_x * (sin + slope * cos),
                by_y * rise * sin + by_x * (cos - slope * sin),
                -by_y,
                error,
            )
            weight *= 1 - error * error * weight
            for axis in range(3):
                for other in range(4):
                    system[axis, other] += weight * slopes[axis] * slopes[other]
    return (total + _BLANK_POINTS * _BLANK_COST) / (count + _BLANK_POINTS)
