"""Sight lines that are tried step after step. The wall that last cut one mostly cuts it again."""

from typing import Any

from doom_hrl_envs.core.compiled import inlined
from doom_hrl_envs.doom.level.arrays import NOTHING, Level, what_hides
from doom_hrl_envs.doom.level.planar import crossing
from doom_hrl_envs.sketch.world import CACHED_WALLS

# Where the numbers of each kind of sight line begin. Two that share one only cost time.
AT_BODIES, AT_ITEMS, AT_FACES = 0, 64, 128


@inlined
def in_sight_cached(
    world: Any,
    level: Level,
    number: int,
    eye: tuple[float, float, float],
    x: float,
    y: float,
    bottom: float,
    top: float,
) -> bool:
    """As `in_sight`. Any solid wall across the line is proof, so a stale one does no harm."""
    wall = level.lines[min(world.last_walls[number % CACHED_WALLS], len(level.lines) - 1)]
    if wall.back < 0 and 0 < crossing(wall, eye[0], eye[1], x - eye[0], y - eye[1]) < 1:
        return False
    found = what_hides(level, world.doors, eye, x, y, bottom, top)
    if found >= 0:
        world.last_walls[number % CACHED_WALLS] = found
    return found == NOTHING
