"""Bodies against walls, ledges and one another."""

import math
from typing import Any

from doom_hrl_envs.compiled import inner
from doom_hrl_envs.doom.planar import box_touches
from doom_hrl_envs.doom.structure import MAX_STEP
from doom_hrl_envs.signals.level import Level, block_of, opening, sector_at
from doom_hrl_envs.sketch.tables import LOST_SOUL, ZOMBIEMAN
from doom_hrl_envs.sketch.world import DEAD

FRICTION = 0.90625
_STOP_SPEED = 0.0625
_MAX_SPEED = 30.0
# What `try_move` returns, unless it is the index of the line in the way.
MOVED, BLOCKED_BY_BODY = -1, -2


@inner
def body_at(
    world: Any, ignored: int, x: float, y: float, z: float, radius: float, height: float
) -> int:
    """The first solid body that overlaps a box, or -1."""
    for index in range(world.body_count):
        other = world.bodies[index]
        reach = other.radius + radius
        if (
            abs(other.x - x) < reach
            and abs(other.y - y) < reach
            and index != ignored
            and other.state != DEAD
            and other.z - height < z < other.z + other.height
        ):
            return index
    return -1


@inner
def try_move(world: Any, level: Level, index: int, x: float, y: float) -> int:
    """Put a body at (x, y) if it fits there."""
    body, frame = world.bodies[index], level.frame[0]
    radius, is_monster = body.radius, body.kind >= ZOMBIEMAN
    first_row, first_column = block_of(frame, x - radius, y - radius)
    last_row, last_column = block_of(frame, x + radius, y + radius)
    floor = -math.inf
    for row in range(first_row, last_row + 1):
        block = row * frame.block_columns
        first, last = block + first_column, block + last_column
        for entry in range(level.block_starts[first], level.block_starts[last + 1]):
            line = level.lines[level.block_lines[entry]]
            if box_touches(line, x, y, radius):
                if line.impassable or (is_monster and line.stops_monsters):
                    return level.block_lines[entry]
                bottom, top = opening(level.sectors, world.doors, line)
                if top - bottom < body.height:
                    return level.block_lines[entry]
                if body.kind != LOST_SOUL:
                    lowest = min(level.sectors[line.front].floor, level.sectors[line.back].floor)
                    is_brink = is_monster and min(bottom, body.z) - lowest > MAX_STEP
                    if bottom - body.z > MAX_STEP or top - body.z < body.height or is_brink:
                        return level.block_lines[entry]
                floor = max(floor, bottom)
    if body_at(world, index, x, y, body.z, radius, body.height) >= 0:
        return BLOCKED_BY_BODY
    body.x, body.y = x, y
    body.floor = floor if floor > -math.inf else level.sectors[sector_at(level, x, y)].floor
    body.z = max(body.z, body.floor)
    return MOVED


@inner
def coast(world: Any, level: Level, index: int) -> None:
    """One tic of a body's momentum, friction and fall."""
    body = world.bodies[index]
    is_grounded = body.z <= body.floor
    if body.vx != 0 or body.vy != 0:
        body.vx = min(max(body.vx, -_MAX_SPEED), _MAX_SPEED)
        body.vy = min(max(body.vy, -_MAX_SPEED), _MAX_SPEED)
        obstacle = try_move(world, level, index, body.x + body.vx, body.y + body.vy)
        if obstacle != MOVED and index == 0:
            _slide(world, level, obstacle)
        elif obstacle != MOVED:
            body.vx = body.vy = 0
        if is_grounded or body.kind == LOST_SOUL:
            is_slow = abs(body.vx) < _STOP_SPEED and abs(body.vy) < _STOP_SPEED
            body.vx, body.vy = (0.0, 0.0) if is_slow else (body.vx * FRICTION, body.vy * FRICTION)
    if body.z > body.floor and body.kind != LOST_SOUL:
        body.z = max(body.z + body.vz, body.floor)
        body.vz -= 2 if body.vz == 0 else 1
    if body.z <= body.floor:
        body.vz = 0


@inner
def _slide(world: Any, level: Level, obstacle: int) -> None:
    """The player keeps the part of its speed that runs along a wall, and edges round a body."""
    player = world.bodies[0]
    for _ in range(2):
        if obstacle < 0:
            break
        line = level.lines[obstacle]
        dx, dy = line.x2 - line.x1, line.y2 - line.y1
        along = (player.vx * dx + player.vy * dy) / (dx * dx + dy * dy)
        vx, vy = along * dx, along * dy
        # A corner that meets the player's side is no wall to slide along.
        if not _faces(line, player.x, player.y, player.radius):
            break
        player.vx, player.vy = vx, vy
        obstacle = try_move(world, level, 0, player.x + vx, player.y + vy)
        if obstacle == MOVED:
            return
    if try_move(world, level, 0, player.x, player.y + player.vy) != MOVED:
        try_move(world, level, 0, player.x + player.vx, player.y)


@inner
def _faces(line: Any, x: float, y: float, radius: float) -> bool:
    """Whether a square lies wholly on one side of the line's extension."""
    dx, dy = line.x2 - line.x1, line.y2 - line.y1
    return abs((x - line.x1) * dy - (y - line.y1) * dx) >= (radius - 0.01) * (abs(dx) + abs(dy))
