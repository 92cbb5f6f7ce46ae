"""The player's movement: what the buttons and rays predict, corrected where the frames disagree.

The numbers were chosen for the least drift in quests on the validation maps.
"""

import math

import numpy as np

from doom_hrl_envs.signals.layout import RAYS
from doom_hrl_envs.sketch.movement import FRICTION
from doom_hrl_envs.wrappers.perception.alignment import align
from doom_hrl_envs.wrappers.perception.collisions import slid

# The view bobs with the game's clock, and the more, the faster the player moves.
EYE = np.dtype([("tics", "i8"), ("bob", "f8"), ("free", "f4", RAYS)])
_BOB_TICS, _BOB_DELAY, _HIGHEST_BOB = 20, 6, 8.0
# An alignment is trusted as far as it differs from the prediction, by these map units and a share
# of the move, and fits the frames better, by these gains. A smaller difference is its own noise.
_DIFFERENCES, _SLACK, _GAINS, _LEAST_TRUST = (1.0, 3.75), 0.08, (0.02, 0.08), 0.075
# With no ray this short, a stop is less likely than a texture that repeats.
_OPEN_GROUND, _OPEN_DOUBT = 50.0, 1.5
# With this trust, or this many units lost to the rays, a wall is taken to be the cause.
_SURE, _BLOCKED = 0.6, 1.5
_VELOCITY_GAIN = 0.8


def track(
    odometers: np.ndarray,
    eyes: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    log_depth: np.ndarray,
    free: np.ndarray,
    turned: float,
    tics: int,
    is_hurt: bool,
) -> np.ndarray:
    """The vector's `moved`, after `read_odometer`, whose velocity it corrects."""
    odometer, eye = odometers[0], eyes[0]
    if tics == 0:
        eyes.fill(0)
        eye["free"] = free
        return np.zeros(2, np.float32)
    eye["tics"] += tics
    bob = _bob(odometer, eye) - eye["bob"]
    unhindered = np.array([*odometer["clues"][:2] * (12 * tics), bob], float)
    guess = np.array([*slid(eye["free"], turned, unhindered[0], unhindered[1]), bob])
    seen, gain = align(before, now, log_depth, turned, guess)
    if 16 * 2 ** (7 * free.min()) > _OPEN_GROUND and not is_hurt:
        gain /= _OPEN_DOUBT
    slack, (least, most) = _SLACK * math.hypot(*unhindered[:2]), _DIFFERENCES
    trust = _ramp(math.dist(seen[:2], guess[:2]), least + slack, most + 2 * slack)
    trust = _LEAST_TRUST + (1 - _LEAST_TRUST) * trust * _ramp(gain, *_GAINS)
    move = (guess + trust * (seen - guess))[:2]
    is_stopped = (trust > _SURE or math.dist(guess, unhindered) > _BLOCKED) and not is_hurt
    _correct_velocity(odometer, move - unhindered[:2], is_stopped, tics)
    eye["bob"], eye["free"] = _bob(odometer, eye), free
    return move.astype(np.float32) / (12 * tics)


def _correct_velocity(odometer: np.void, change: np.ndarray, is_stopped: bool, tics: int) -> None:
    """A wall takes away all the velocity that leads into it. A hit only adds some."""
    forward, rightward = change.tolist()
    cos, sin = math.cos(odometer["heading"]), math.sin(odometer["heading"])
    x, y = forward * cos + rightward * sin, forward * sin - rightward * cos
    into = -(odometer["vx"] * x + odometer["vy"] * y) / (x * x + y * y + 1e-9)
    share = min(into, 1.0) if is_stopped and into > 0 else _VELOCITY_GAIN / tics
    odometer["vx"] += share * x
    odometer["vy"] += share * y


def _bob(odometer: np.void, eye: np.void) -> float:
    height = min((odometer["vx"] ** 2 + odometer["vy"] ** 2) / FRICTION**2 / 8, _HIGHEST_BOB)
    return height * math.sin(math.tau * (eye["tics"] - _BOB_DELAY) / _BOB_TICS)


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)
