"""The player's movement: what the buttons predict, corrected where the frames disagree."""

import math

import numpy as np

from doom_hrl_envs.sketch.movement import FRICTION
from doom_hrl_envs.wrappers.perception.alignment import TUNE, align

# The view bobs with the game's clock, and the more, the faster the player moves.
EYE = np.dtype([("tics", "i8"), ("bob", "f8")])
_BOB_TICS, _BOB_DELAY, _HIGHEST_BOB = 20, 6, 8.0
P = dict(lo=1.0, hi=2.5, rel=0.08, g0=0.15, gl=0.02, gh=0.08, k=0.8, cap=1.0)


def track(
    odometers: np.ndarray,
    eyes: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    log_depth: np.ndarray,
    turned: float,
    tics: int,
    is_hurt: bool,
) -> np.ndarray:
    """The vector's `moved`, after `read_odometer`, whose velocity it corrects."""
    odometer, eye = odometers[0], eyes[0]
    if tics == 0:
        eyes.fill(0)
        return np.zeros(2, np.float32)
    eye["tics"] += tics
    guess = np.array(
        [*odometer["clues"][:2] * (12 * tics), _bob(odometer, eye) - eye["bob"]], float
    )
    seen, gain = align(before, now, log_depth, turned, guess, TUNE)
    forward, rightward = (seen - guess)[:2].tolist()
    slack = P["rel"] * math.hypot(*guess[:2])
    trust = _ramp(math.hypot(forward, rightward), P["lo"] + slack, P["hi"] + 2 * slack)
    trust = P["g0"] + (1 - P["g0"]) * trust * _ramp(gain, P["gl"], P["gh"])
    forward, rightward = trust * forward, trust * rightward
    cos, sin = math.cos(odometer["heading"]), math.sin(odometer["heading"])
    x, y = forward * cos + rightward * sin, forward * sin - rightward * cos
    # A wall takes away all the velocity that leads into it. A hit only adds some.
    into = -(odometer["vx"] * x + odometer["vy"] * y) / (x * x + y * y + 1e-9)
    share = min(into, P["cap"]) if trust > 0.6 and into > 0 and not is_hurt else P["k"] / tics
    odometer["vx"] += share * x
    odometer["vy"] += share * y
    eye["bob"] = _bob(odometer, eye)
    return np.float32(guess[:2] + [forward, rightward]) / (12 * tics)


def _bob(odometer: np.void, eye: np.void) -> float:
    height = min((odometer["vx"] ** 2 + odometer["vy"] ** 2) / FRICTION**2 / 8, _HIGHEST_BOB)
    return height * math.sin(math.tau * (eye["tics"] - _BOB_DELAY) / _BOB_TICS)


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)
