"""Bodies against walls, ledges and one another."""

import math
from typing import Any

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.level.arrays import Level, block_of, opening, sector_at
from doom_hrl_envs.doom.level.planar import box_touches, crossing
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.sketch.tables import LOST_SOUL, ZOMBIEMAN
from doom_hrl_envs.sketch.world import DEAD

FRICTION = 0.90625
_STOP_SPEED = 0.0625
_MAX_SPEED = 30.0
_WALL_MARGIN = 1 / 32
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
            (abs(other.x - x) < reach) & (abs(other.y - y) < reach) & (index != ignored)
            and other.state != DEAD
            and other.z - height < z < other.z + other.height
        ):
            return index
    return -1


@inlined
def _stops(world: Any, level: Level, body: Any, line: Any) -> bool:
    is_monster = body.kind >= ZOMBIEMAN
    if line.impassable or (is_monster and line.stops_monsters):
        return True
    bottom, top = opening(level.sectors, world.doors, line)
    if top - bottom < body.height or body.kind == LOST_SOUL:
        return top - bottom < body.height
    lowest = min(level.sectors[line.front].floor, level.sectors[line.back].floor)
    is_brink = is_monster and min(bottom, body.z) - lowest > MAX_STEP
    return bottom - body.z > MAX_STEP or top - body.z < body.height or is_brink


@inner
def try_move(world: Any, level: Level, index: int, x: float, y: float) -> int:
    """Put a body at (x, y) if it fits there."""
    body, frame = world.bodies[index], level.frame[0]
    radius = body.radius
    first_row, first_column = block_of(frame, x - radius, y - radius)
    last_row, last_column = block_of(frame, x + radius, y + radius)
    floor = -math.inf
    for row in range(first_row, last_row + 1):
        block = row * frame.block_columns
        first, last = block + first_column, block + last_column
        for entry in range(level.block_starts[first], level.block_starts[last + 1]):
            line = level.lines[level.block_lines[entry]]
            if box_touches(line, x, y, radius):
                if _stops(world, level, body, line):
                    return level.block_lines[entry]
                floor = max(floor, level.sectors[line.front].floor, level.sectors[line.back].floor)
    if body_at(world, index, x, y, body.z, radius, body.height) >= 0:
        return BLOCKED_BY_BODY
    body.x, body.y, body.zone = x, y, 0
    body.floor = floor if floor > -math.inf else level.sectors[sector_at(level, x, y)].floor
    body.z = max(body.z, body.floor)
    return MOVED


@inlined
def coast(world: Any, level: Level, index: int) -> None:
    """One tic of a body's momentum, friction and fall."""
    body = world.bodies[index]
    if body.vx != 0 or body.vy != 0:
        body.vx = min(max(body.vx, -_MAX_SPEED), _MAX_SPEED)
        body.vy = min(max(body.vy, -_MAX_SPEED), _MAX_SPEED)
        obstacle = try_move(world, level, index, body.x + body.vx, body.y + body.vy)
        if obstacle != MOVED and index == 0:
            _slide(world, level)
        elif obstacle != MOVED:
            body.vx = body.vy = 0
        if body.z <= body.floor or body.kind == LOST_SOUL:
            is_slow = abs(body.vx) < _STOP_SPEED and abs(body.vy) < _STOP_SPEED
            body.vx, body.vy = (0.0, 0.0) if is_slow else (body.vx * FRICTION, body.vy * FRICTION)
    if body.z > body.floor and body.kind != LOST_SOUL:
        body.z = max(body.z + body.vz, body.floor)
        body.vz -= 2 if body.vz == 0 else 1
    if body.z <= body.floor:
        body.vz = 0


@inner
def _slide(world: Any, level: Level) -> None:
    """The player walks up to a wall, and keeps the part of the remaining move that runs along it.

    A body or a wall's end that meets none of its corners is edged round, one axis at a time.
    """
    player = world.bodies[0]
    for _ in range(2):
        share, obstacle = _first_contact(world, level)
        if obstacle < 0:
            break
        short = share - _WALL_MARGIN
        x, y = player.x + short * player.vx, player.y + short * player.vy
        if short > 0 and try_move(world, level, 0, x, y) != MOVED:
            break
        line = level.lines[obstacle]
        dx, dy = line.x2 - line.x1, line.y2 - line.y1
        along = (1 - share) * (player.vx * dx + player.vy * dy) / (dx * dx + dy * dy)
        player.vx, player.vy = along * dx, along * dy
        if try_move(world, level, 0, player.x + player.vx, player.y + player.vy) == MOVED:
            return
    if try_move(world, level, 0, player.x, player.y + player.vy) != MOVED:
        try_move(world, level, 0, player.x + player.vx, player.y)


@inner
def _first_contact(world: Any, level: Level) -> tuple[float, int]:
    """The share of this tic's move at which a leading corner meets a wall, and that wall or -1."""
    player, frame = world.bodies[0], level.frame[0]
    lead_x = player.radius if player.vx > 0 else -player.radius
    lead_y = player.radius if player.vy > 0 else -player.radius
    reach = player.radius + max(abs(player.vx), abs(player.vy))
    first_row, first_column = block_of(frame, player.x - reach, player.y - reach)
    last_row, last_column = block_of(frame, player.x + reach, player.y + reach)
    soonest, found = 1.0, -1
    for row in range(first_row, last_row + 1):
        block = row * frame.block_columns
        first, last = block + first_column, block + last_column
        for entry in range(level.block_starts[first], level.block_starts[last + 1]):
            line = level.lines[level.block_lines[entry]]
            # A lamp or pillar is a body to the game, not a wall.
            if line.front == line.back or not box_touches(line, player.x, player.y, reach):
                continue
            for dx, dy in ((lead_x, lead_y), (-lead_x, lead_y), (lead_x, -lead_y)):
                share = crossing(line, player.x + dx, player.y + dy, player.vx, player.vy)
                if 0 <= share < soonest and _stops(world, level, player, line):
                    soonest, found = share, level.block_lines[entry]
    return soonest, found
