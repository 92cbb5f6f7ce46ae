"""Bullets, blasts, and what they do to a body."""

import math
from typing import Any

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.achievements import FIRST_KILL
from doom_hrl_envs.doom.level.arrays import Level, in_sight
from doom_hrl_envs.signals.rng import uniform
from doom_hrl_envs.sketch.tables import BARREL, BODIES, LOST_SOUL, PICKUPS, PLAYER
from doom_hrl_envs.sketch.world import CHASING, DEAD, DEATH, EXPLODING, MAX_ITEMS, RUNNING

NOBODY = -1
_BLAST = 128.0
_GRUDGE_STEPS = 100
_CORPSE_TICS = 12 * 35


@inlined
def sees(world: Any, level: Level, body: Any, other: Any) -> bool:
    eye = (body.x, body.y, body.z + body.height * 0.75)
    return in_sight(level, world.doors, eye, other.x, other.y, other.z, other.z + other.height)


@inner
def first_in_line(world: Any, level: Level, shooter: int, angle: float, reach: float) -> int:
    """The body that a bullet hits, or NOBODY. Aim in height is automatic, as in the game."""
    source = world.bodies[shooter]
    cos, sin = math.cos(angle), math.sin(angle)
    found = NOBODY
    for index in range(world.body_count):
        body = world.bodies[index]
        dx, dy = body.x - source.x, body.y - source.y
        ahead = dx * cos + dy * sin
        is_crossed = abs(dx * sin - dy * cos) < body.radius * (abs(cos) + abs(sin))
        if is_crossed and 0 < ahead < reach + body.radius and body.state < EXPLODING:
            near = max(ahead - body.radius, 1.0)
            x, y = source.x + near * cos, source.y + near * sin
            muzzle = (source.x, source.y, source.z + 36.0)
            if in_sight(level, world.doors, muzzle, x, y, body.z, body.z + body.height):
                found, reach = index, ahead - body.radius
    return found


@inner
def hurt(
    world: Any, index: int, amount: float, attacker: int, from_x: float, from_y: float
) -> None:
    """Damage from the direction of (from_x, from_y), which also pushes the body away."""
    body = world.bodies[index]
    if body.state >= EXPLODING:
        return
    if index == 0:
        amount *= world.strength if attacker > 0 else 1.0
        amount = amount // 2 if world.skill == 1 and amount > 1 else amount
    apart = math.hypot(body.x - from_x, body.y - from_y)
    if apart > 0:
        push = min(amount * 12.5 / BODIES[body.kind].mass, 32.0) / apart
        body.vx, body.vy = body.vx + push * (body.x - from_x), body.vy + push * (body.y - from_y)
    if index == 0:
        absorbed = min(amount // world.armor_share, world.armor)
        world.armor -= absorbed
        amount -= absorbed
    elif attacker == 0:
        world.damage_dealt += amount
    body.health -= amount
    if body.health <= 0:
        _die(world, body, attacker)
    elif body.kind > BARREL:
        _react(world, body, index, attacker)


@inner
def _react(world: Any, body: Any, index: int, attacker: int) -> None:
    stats = BODIES[body.kind]
    body.reaction = 0
    if uniform(world) * 256 < stats.pain:
        body.state, body.timer, body.was_hit = CHASING, stats.flinch, True
    elif body.state < CHASING:
        body.state, body.timer = CHASING, 1
    if attacker not in (NOBODY, index) and (body.grudge == 0 or attacker == body.target):
        body.target, body.grudge = attacker, _GRUDGE_STEPS


@inner
def _die(world: Any, body: Any, attacker: int) -> None:
    if body.kind == PLAYER:
        body.state = DEAD
        world.outcome = DEATH if world.outcome == RUNNING else world.outcome
    elif body.kind == BARREL:
        body.state, body.timer, body.target = EXPLODING, BODIES[BARREL].windup, attacker
    else:
        world.kills += 1
        world.achieved |= FIRST_KILL * (attacker == 0)
        # A lost soul leaves no corpse that could rise again.
        body.state, body.timer = DEAD, _CORPSE_TICS if body.kind != LOST_SOUL else -1
        for kind in range(len(PICKUPS)):
            if PICKUPS[kind].number == BODIES[body.kind].drop and world.item_count < MAX_ITEMS:
                item = world.items[world.item_count]
                item.x, item.y, item.z = body.x, body.y, body.floor
                item.kind, item.is_dropped = kind, True
                world.item_count += 1


@inner
def blast(world: Any, level: Level, x: float, y: float, z: float, attacker: int) -> None:
    """A rocket or barrel: 128 points of damage, less one for each unit of distance."""
    for index in range(world.body_count):
        body = world.bodies[index]
        amount = _BLAST - max(max(abs(body.x - x), abs(body.y - y)) - body.radius, 0)
        if amount >= 1 and in_sight(
            level, world.doors, (x, y, z), body.x, body.y, body.z, body.z + body.height
        ):
            hurt(world, index, amount // 1, attacker, x, y)
