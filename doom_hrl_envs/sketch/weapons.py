"""The player's weapons: firing, and changing from one to another."""

import math
from typing import Any

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.signals.rng import roll, scatter, uniform
from doom_hrl_envs.sketch.damage import NOBODY, first_in_line, hurt
from doom_hrl_envs.sketch.missiles import launch
from doom_hrl_envs.sketch.monsters import make_noise
from doom_hrl_envs.sketch.tables import FIST, NO_AMMO, NO_MISSILE, SUPER_SHOTGUN, WEAPONS

# Lowering one weapon takes this long, and so does raising the next.
SWITCH_TICS = 15
_SPREAD = math.radians(5.6)
_ARM_LENGTH = 64.0
_LOWERING = -1


@inner
def has_ammo(world: Any, weapon: int) -> bool:
    return world.ammo[WEAPONS[weapon].ammo] >= WEAPONS[weapon].cost


@inner
def best_weapon(world: Any) -> int:
    for weapon in range(FIST):
        if world.owns[weapon] and has_ammo(world, weapon):
            return weapon
    return FIST


@inlined
def work_weapon(world: Any, level: Level, is_pressed: bool) -> None:
    """One tic. `weapon_wait` runs to the next decision, `shot_wait` to a shot under way."""
    world.weapon_wait = max(world.weapon_wait - 1, 0)
    if world.weapon_wait == 0:
        _decide(world, is_pressed)
    if world.shot_wait > 0:
        world.shot_wait -= 1
        if world.shot_wait == 0:
            _fire(world, level)


@inner
def _decide(world: Any, is_pressed: bool) -> None:
    stats = WEAPONS[world.weapon]
    if world.shot_wait == _LOWERING:
        world.weapon, world.weapon_wait, world.shot_wait = world.next_weapon, SWITCH_TICS, 0
        return
    if world.next_weapon == world.weapon and not has_ammo(world, world.weapon):
        world.next_weapon = best_weapon(world)
    is_changing = world.next_weapon != world.weapon
    if is_pressed and not is_changing:
        world.is_refiring, world.is_firing = world.is_firing, True
        world.weapon_wait, world.shot_wait = stats.cycle, stats.windup + 1
    elif world.is_firing:
        world.is_firing, world.weapon_wait = False, stats.tail
    elif is_changing:
        world.weapon_wait, world.shot_wait = SWITCH_TICS, _LOWERING


@inner
def _fire(world: Any, level: Level) -> None:
    stats, player = WEAPONS[world.weapon], world.bodies[0]
    world.ammo[stats.ammo] -= stats.cost
    make_noise(world, level)
    if stats.missile != NO_MISSILE:
        # Unlike bullets, missiles turn toward a target that is slightly off the centre.
        angle, target = player.angle, NOBODY
        for offset in (0.0, _SPREAD, -_SPREAD):
            if target == NOBODY:
                target = first_in_line(world, level, 0, player.angle + offset, 1024.0)
                angle = player.angle + (offset if target != NOBODY else 0.0)
        launch(world, 0, stats.missile, angle, target)
    is_melee = stats.ammo == NO_AMMO
    is_exact = stats.pellets == 1 and not world.is_refiring and not is_melee
    spread = 0.0 if is_exact else 2 * _SPREAD if world.weapon == SUPER_SHOTGUN else _SPREAD
    for _ in range(stats.pellets):
        angle = player.angle + spread * scatter(world)
        victim = first_in_line(world, level, 0, angle, _ARM_LENGTH if is_melee else 2048.0)
        if victim != NOBODY and not _passes_over(world, world.bodies[victim]):
            amount = 2.0 * roll(world, 10) if is_melee else 5.0 * roll(world, 3)
            amount *= 10 if world.weapon == FIST and world.has_berserk else 1
            hurt(world, victim, amount, 0, player.x, player.y)


@inner
def _passes_over(world: Any, victim: Any) -> bool:
    """The super shotgun also scatters up and down, by as much as 1 unit in 8."""
    player = world.bodies[0]
    reach = math.hypot(victim.x - player.x, victim.y - player.y) / 8
    is_wide = world.weapon == SUPER_SHOTGUN
    return is_wide and abs(uniform(world) - uniform(world)) * reach > victim.height / 2
