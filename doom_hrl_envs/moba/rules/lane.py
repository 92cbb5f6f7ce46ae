"""The map, in metres. Places are blue's; red's are the same turned about the centre."""

import math

from doom_hrl_envs.moba.jit import rule

HALF_LENGTH, HALF_WIDTH = 30.0, 6.5
FOUNTAIN_X, FOUNTAIN_RADIUS = -28.0, 3.0
CRYSTAL_X, TOWER_X, WAVE_X = -21.0, -11.0, -19.0
PACK_X, PACK_Y, PACK_RADIUS = -14.0, -4.0, 1.2
BUSH_X, BUSH_Y, BUSH_RADIUS = -2.0, 4.6, 1.9
# Version 1 is wider, with the camps and the objective's two pits beside the lane.
JUNGLE_HALF_WIDTH, PIT_Y = 12.0, 10.0
CAMP_PLACES = ((-9.0, 9.5), (-11.0, -9.5))
# For the wrappers that measure in Doom's map units.
UNITS_A_METRE = 32


@rule
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@rule
def in_bush(x: float, y: float) -> bool:
    return min(length(x - BUSH_X, y - BUSH_Y), length(x + BUSH_X, y + BUSH_Y)) <= BUSH_RADIUS


@rule
def in_fountain(x: float, y: float, sign: float) -> bool:
    """`sign` is +1 for blue's fountain and -1 for red's."""
    return length(x - sign * FOUNTAIN_X, y) <= FOUNTAIN_RADIUS
