"""Monsters wake, chase, attack and fight among themselves; barrels explode."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level, sector_at
from doom_hrl_envs.signals.rng import roll, scatter, uniform
from doom_hrl_envs.sketch.damage import NOBODY, blast, first_in_line, hurt, sees
from doom_hrl_envs.sketch.missiles import launch
from doom_hrl_envs.sketch.movement import MOVED, body_at, coast, try_move
from doom_hrl_envs.sketch.sight_cache import AT_BODIES, in_sight_cached
from doom_hrl_envs.sketch.tables import BARREL, BODIES, FIREBALL, IMP, LOST_SOUL
from doom_hrl_envs.sketch.world import (
    AIMING,
    ASLEEP,
    CHARGING,
    CHASING,
    DEAD,
    EXPLODING,
    NO_DIRECTION,
)

LOOK_TICS = 10
_STRIDE = 8.0
# Monsters face and walk in eight directions.
_COS, _SIN = np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)
_CHARGE_SPEED = 20.0
_MELEE_RANGE = 44.0
_BULLET_SPREAD = math.radians(22.4)


@inner
def rest(world: Any, body: Any) -> None:
    """Make a body as it is when it has just appeared."""
    stats = BODIES[body.kind]
    body.radius, body.height, body.health = stats.radius, stats.height, stats.health
    body.vx = body.vy = body.vz = 0
    body.state, body.timer = ASLEEP, roll(world, LOOK_TICS) if body.kind > BARREL else -1
    body.target = body.grudge = body.direction = body.strides = body.zone = 0
    body.reaction = 0 if world.skill == 5 else 8
    body.has_attacked = body.was_hit = False


@inner
def run_monsters(world: Any, level: Level) -> None:
    """One tic of every body but the player."""
    for index in range(1, world.body_count):
        body = world.bodies[index]
        # Most bodies only wait. One test finds those, where several would be mispredicted.
        if (
            (body.timer != 1)
            & (abs(body.vx) + abs(body.vy) + abs(body.vz) == 0)
            & (body.state != CHARGING)
        ):
            body.timer -= body.timer > 0
            continue
        if body.state == CHARGING:
            _charge(world, level, index)
            continue
        if body.state != DEAD and (body.vx != 0 or body.vy != 0 or body.vz != 0):
            coast(world, level, index)
        if body.timer <= 0:
            continue
        body.timer -= 1
        if body.timer > 0:
            continue
        if body.state == ASLEEP:
            _look(world, level, index)
        if body.state == CHASING:
            _chase(world, level, index)
        elif body.state == AIMING:
            _attack(world, level, index)
        elif body.state == EXPLODING:
            body.state = DEAD
            blast(world, level, body.x, body.y, body.z + 32, body.target)
        elif body.state == DEAD and world.skill == 5:
            _rise_again(world, level, index)


@inner
def make_noise(world: Any, level: Level) -> None:
    """A shot is heard as far as sound passes, and is remembered there."""
    player = world.bodies[0]
    world.heard[level.zones[sector_at(level, player.x, player.y)]] = 2
    is_spreading = True
    while is_spreading:
        is_spreading = False
        for link in level.links:
            loudest = max(world.heard[link.a], world.heard[link.b]) - link.muffles
            is_shut = link.door >= 0 and world.doors[link.door].gap == 0
            if not is_shut and min(world.heard[link.a], world.heard[link.b]) < loudest:
                world.heard[link.a] = max(world.heard[link.a], loudest)
                world.heard[link.b] = max(world.heard[link.b], loudest)
                is_spreading = True


@inlined
def _look(world: Any, level: Level, index: int) -> None:
    player, body = world.bodies[0], world.bodies[index]
    dx, dy = player.x - body.x, player.y - body.y
    if body.zone == 0:
        body.zone = 1 + level.zones[sector_at(level, body.x, body.y)]
    has_heard = world.heard[body.zone - 1] > 0
    facing = int(body.angle * 4 / math.pi + 8.5) % 8
    is_facing = dx * _COS[facing] + dy * _SIN[facing] >= 0
    is_alert = has_heard or is_facing or _rough_distance(dx, dy) <= 64
    eye, top = (body.x, body.y, body.z + body.height * 0.75), player.z + player.height
    if (has_heard and not body.is_deaf) or (
        is_alert
        and in_sight_cached(
            world, level, AT_BODIES + 2 * index, eye, player.x, player.y, player.z, top
        )
    ):
        body.state = CHASING
    body.timer = LOOK_TICS


@inner
def _rough_distance(dx: float, dy: float) -> float:
    """Doom's own estimate, on which its ranges depend."""
    return abs(dx) + abs(dy) - min(abs(dx), abs(dy)) / 2


@inlined
def _chase(world: Any, level: Level, index: int) -> None:
    body = world.bodies[index]
    stats, is_fast = BODIES[body.kind], world.skill == 5
    body.timer = stats.pace
    body.reaction, body.grudge = max(body.reaction - 1, 0), max(body.grudge - 1, 0)
    if world.bodies[body.target].state >= EXPLODING:
        body.target = body.grudge = 0
    if body.has_attacked:
        body.has_attacked = False
        if not is_fast:
            _choose_direction(world, level, index)
    elif body.kind == IMP and _can_claw(world, level, body):
        body.state, body.timer = AIMING, stats.windup
    elif (body.strides == 0 or is_fast) and _decides_to_shoot(world, level, body):
        body.state, body.timer, body.has_attacked = AIMING, stats.windup, True
    else:
        body.strides -= 1
        if body.strides < 0 or not _stride(world, level, index):
            _choose_direction(world, level, index)


@inlined
def _can_claw(world: Any, level: Level, body: Any) -> bool:
    target = world.bodies[body.target]
    is_near = _rough_distance(target.x - body.x, target.y - body.y) < _MELEE_RANGE + target.radius
    return is_near and abs(target.z - body.z) <= body.height and sees(world, level, body, target)


@inlined
def _decides_to_shoot(world: Any, level: Level, body: Any) -> bool:
    target = world.bodies[body.target]
    reluctance = _rough_distance(target.x - body.x, target.y - body.y)
    reluctance -= 64 if body.kind == IMP else 192
    reluctance /= 2 if body.kind == LOST_SOUL else 1
    is_willing = body.reaction == 0 and uniform(world) * 256 >= min(reluctance, 200)
    if not ((body.was_hit or is_willing) and sees(world, level, body, target)):
        return False
    body.was_hit = False
    return True


@inlined
def _stride(world: Any, level: Level, index: int) -> bool:
    """Step in the body's direction, or open the door that is in the way."""
    body = world.bodies[index]
    if body.direction == NO_DIRECTION:
        return False
    x, y = body.x + _STRIDE * _COS[body.direction], body.y + _STRIDE * _SIN[body.direction]
    obstacle = try_move(world, level, index, x, y)
    if obstacle == MOVED:
        body.z = max(body.floor, world.bodies[0].z) if body.kind == LOST_SOUL else body.floor
        return True
    door = doors.door_behind(level, obstacle)
    is_plain = door >= 0 and not world.doors[door].needs
    if is_plain and world.doors[door].phase in (doors.SHUT, doors.FALLING):
        doors.press(world.doors[door])
        body.direction = NO_DIRECTION
        return True
    return False


@inner
def _choose_direction(world: Any, level: Level, index: int) -> None:
    """Try the diagonal toward the target, its two axes, the old way, any way, and last, back."""
    body = world.bodies[index]
    target = world.bodies[body.target]
    dx, dy = target.x - body.x, target.y - body.y
    old = body.direction
    back = (old + 4) % 8 if old != NO_DIRECTION else NO_DIRECTION
    first = 0 if dx > 10 else 4 if dx < -10 else NO_DIRECTION
    second = 2 if dy > 10 else 6 if dy < -10 else NO_DIRECTION
    diagonal = NO_DIRECTION
    if first != NO_DIRECTION and second != NO_DIRECTION:
        diagonal = 7 if second - first == 6 else (first + second) // 2
    if uniform(world) > 0.785 or abs(dy) > abs(dx):
        first, second = second, first
    is_reversed = uniform(world) < 0.5
    tried = 1 << NO_DIRECTION
    for attempt in range(13):
        if attempt < 4:
            direction = (diagonal, first, second, old + 0)[attempt]
        else:
            direction = back if attempt == 12 else 11 - attempt if is_reversed else attempt - 4
        if tried & 1 << direction or (direction == back and attempt < 12):
            continue
        tried |= 1 << direction
        body.direction = direction
        if _stride(world, level, index):
            body.strides = roll(world, 16) - 1
            return
    body.direction = NO_DIRECTION


@inner
def _attack(world: Any, level: Level, index: int) -> None:
    body = world.bodies[index]
    stats, aim = BODIES[body.kind], body.target
    target = world.bodies[aim]
    angle = math.atan2(target.y - body.y, target.x - body.x)
    body.state, body.timer = CHASING, stats.recovery
    if body.kind == LOST_SOUL:
        body.state = CHARGING
        body.vx, body.vy = _CHARGE_SPEED * math.cos(angle), _CHARGE_SPEED * math.sin(angle)
        body.z = max(target.z, body.floor)
    elif body.kind == IMP and _can_claw(world, level, body):
        hurt(world, aim, 3.0 * roll(world, 8), index, body.x, body.y)
    elif body.kind == IMP:
        launch(world, index, FIREBALL, angle, aim)
    for _ in range(stats.pellets):
        victim = first_in_line(world, level, index, angle + _BULLET_SPREAD * scatter(world), 2048.0)
        if victim != NOBODY:
            hurt(world, victim, 3.0 * roll(world, 5), index, body.x, body.y)


@inner
def _charge(world: Any, level: Level, index: int) -> None:
    body = world.bodies[index]
    x, y = body.x + body.vx, body.y + body.vy
    victim = body_at(world, index, x, y, body.z, body.radius, body.height)
    if victim >= 0:
        hurt(world, victim, 3.0 * roll(world, 8), index, body.x, body.y)
    is_spent = abs(body.vx) + abs(body.vy) < 1
    if victim >= 0 or is_spent or try_move(world, level, index, x, y) != MOVED:
        body.vx = body.vy = 0
        body.state, body.timer = CHASING, BODIES[LOST_SOUL].pace


@inner
def _rise_again(world: Any, level: Level, index: int) -> None:
    """At skill 5 a corpse may return at its first place, with 5 chances in 256 every 32 tics."""
    body = world.bodies[index]
    body.timer = 32
    x, y = body.home_x, body.home_y
    floor = level.sectors[sector_at(level, x, y)].floor + 0.0
    if roll(world, 256) <= 5 and body_at(world, index, x, y, floor, body.radius, body.height) < 0:
        body.x, body.y, body.z, body.floor = x, y, floor, floor
        rest(world, body)
