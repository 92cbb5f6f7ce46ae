"""How far a move can go among the walls that the rays showed."""

import math

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.signals.layout import RAY_SLOPES, RAYS

_RADIUS, _PARTS, _PASSES = 16.0, 6, 3


@kernel
def slid(free: np.ndarray, turned: float, forward: float, rightward: float) -> tuple[float, float]:
    """The move, in map units, of a player whose body cannot pass the end of any ray.

    `free` is from before the step, and both moves are as the player faces after it.
    """
    cos, sin, ends = math.cos(turned), math.sin(turned), np.empty((RAYS, 3))
    for ray in range(RAYS):
        length = 16 * 2 ** (7 * free[ray])
        ahead = length / math.hypot(1, RAY_SLOPES[ray])
        right = ahead * RAY_SLOPES[ray]
        ends[ray, 0], ends[ray, 1] = ahead * cos - right * sin, ahead * sin + right * cos
        # A ray that is too short must not push a standing player away.
        ends[ray, 2] = min(_RADIUS, length)
    x = y = 0.0
    for _ in range(_PARTS):
        x, y = x + forward / _PARTS, y + rightward / _PARTS
        for _ in range(_PASSES):
            deepest, push_x, push_y = 0.0, 0.0, 0.0
            for end_x, end_y, least in ends:
                gap = math.hypot(x - end_x, y - end_y) + 1e-9
                if least - gap > deepest:
                    deepest, push_x, push_y = least - gap, (x - end_x) / gap, (y - end_y) / gap
            x, y = x + deepest * push_x, y + deepest * push_y
    return x, y
