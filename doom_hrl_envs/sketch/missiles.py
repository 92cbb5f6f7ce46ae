"""Fireballs, rockets, plasma and the BFG's ball."""

import math
from typing import Any

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import Level, in_sight, sector_at
from doom_hrl_envs.signals.rng import roll
from doom_hrl_envs.sketch.damage import NOBODY, blast, first_in_line, hurt
from doom_hrl_envs.sketch.movement import body_at
from doom_hrl_envs.sketch.tables import BFG_BALL, FIREBALL, IMP, MISSILES, ROCKET
from doom_hrl_envs.sketch.world import MAX_MISSILES

_HEIGHT = 8.0
_BFG_RAYS = 40


@inner
def launch(world: Any, owner: int, kind: int, angle: float, target: int) -> None:
    """Fire along `angle`, climbing or falling toward `target` unless that is NOBODY."""
    if world.missile_count == MAX_MISSILES:
        return
    source, missile = world.bodies[owner], world.missiles[world.missile_count]
    world.missile_count += 1
    speed = MISSILES[kind].speed * (2 if kind == FIREBALL and world.skill == 5 else 1)
    missile.kind, missile.owner = kind, owner
    missile.x, missile.y, missile.z = source.x, source.y, source.z + 32
    missile.vx, missile.vy, missile.vz = speed * math.cos(angle), speed * math.sin(angle), 0
    if target != NOBODY:
        aim = world.bodies[target]
        apart = max(math.hypot(aim.x - source.x, aim.y - source.y), speed)
        missile.vz = (aim.z - source.z) * speed / apart


@inner
def fly_missiles(world: Any, level: Level) -> None:
    for index in range(world.missile_count - 1, -1, -1):
        if not _fly(world, level, world.missiles[index]):
            world.missile_count -= 1
            world.missiles[index] = world.missiles[world.missile_count]


@inner
def _fly(world: Any, level: Level, missile: Any) -> bool:
    """One tic. False once the missile has burst."""
    here = (missile.x, missile.y, missile.z)
    x, y, z = here[0] + missile.vx, here[1] + missile.vy, here[2] + missile.vz
    stats, owner = MISSILES[missile.kind], missile.owner
    victim = body_at(world, owner, x, y, z, stats.radius + 0.0, _HEIGHT)
    sector = level.sectors[sector_at(level, x, y)]
    if victim >= 0:
        if not (missile.kind == FIREBALL and world.bodies[victim].kind == IMP):
            hurt(world, victim, stats.damage * roll(world, 8) + 0.0, owner, here[0], here[1])
    elif in_sight(level, world.doors, here, x, y, z, z) and (
        missile.vz == 0 or sector.floor < z < sector.ceiling
    ):
        missile.x, missile.y, missile.z = x, y, z
        return True
    if missile.kind == ROCKET:
        blast(world, level, here[0], here[1], here[2], owner)
    elif missile.kind == BFG_BALL:
        _spray(world, level, math.atan2(missile.vy, missile.vx))
    return False


@inner
def _spray(world: Any, level: Level, angle: float) -> None:
    """The BFG's rays fan out from the player, in the direction in which the ball was fired."""
    player = world.bodies[0]
    for ray in range(_BFG_RAYS):
        victim = first_in_line(
            world, level, 0, angle + math.pi * (ray / _BFG_RAYS - 0.5) / 2, 1024.0
        )
        if victim != NOBODY:
            amount = 0.0
            for _ in range(15):
                amount += roll(world, 8)
            hurt(world, victim, amount, 0, player.x, player.y)
