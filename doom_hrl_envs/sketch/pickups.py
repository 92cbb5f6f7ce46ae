"""Picking things up."""

from typing import Any

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.achievements import TOOK_WEAPON
from doom_hrl_envs.doom.level.doors import follow_unlocks
from doom_hrl_envs.sketch import tables
from doom_hrl_envs.sketch.tables import CLIP_SIZES, FIST, MAX_AMMO, PICKUPS, PISTOL, WEAPONS
from doom_hrl_envs.sketch.weapons import best_weapon

REACH = 36.0
ITEM_HEIGHT = 16.0


@inner
def collect(world: Any) -> None:
    """Take each item that the player touches and has a use for."""
    player = world.bodies[0]
    for index in range(world.item_count - 1, -1, -1):
        item = world.items[index]
        if (
            max(abs(item.x - player.x), abs(item.y - player.y)) < REACH
            and -32 <= item.z - player.z <= player.height
            and _take(world, PICKUPS[item.kind], item.is_dropped)
        ):
            world.has_picked_up = True
            world.item_count -= 1
            world.items[index] = world.items[world.item_count]


@inner
def _take(world: Any, pickup: Any, is_dropped: bool) -> bool:
    player, effect, amount = world.bodies[0], pickup.effect, pickup.amount
    rounds = amount // 2 if is_dropped else amount
    if effect == tables.HEAL:
        if player.health >= 100:
            return False
        player.health = min(player.health + amount, 100)
    elif effect == tables.BOOST_HEALTH:
        player.health = min(player.health + amount, 200)
    elif effect == tables.BERSERK:
        player.health, world.has_berserk, world.next_weapon = max(player.health, amount), True, FIST
    elif effect == tables.BOOST_ARMOR:
        world.armor_share = world.armor_share if world.armor > 0 else pickup.which
        world.armor = min(world.armor + amount, 200)
    elif effect == tables.WEAR_ARMOR:
        if world.armor >= amount:
            return False
        world.armor, world.armor_share = amount, pickup.which
    elif effect == tables.AMMO:
        return _add_ammo(world, pickup.which, rounds)
    elif effect == tables.KEY:
        world.unlocks |= pickup.which
        follow_unlocks(world.doors[: world.door_count], world.unlocks)
    elif effect == tables.BACKPACK:
        world.has_backpack = True
        for ammo in range(tables.NO_AMMO):
            _add_ammo(world, ammo, CLIP_SIZES[ammo])
    else:
        is_new = not world.owns[pickup.which]
        has_gained = _add_ammo(world, WEAPONS[pickup.which].ammo, rounds)
        if is_new:
            world.owns[pickup.which], world.next_weapon = True, pickup.which
            world.achieved |= TOOK_WEAPON
        return is_new or has_gained
    return True


@inner
def _add_ammo(world: Any, ammo: int, rounds: int) -> bool:
    before, limit = world.ammo[ammo], MAX_AMMO[ammo] * (2 if world.has_backpack else 1)
    world.ammo[ammo] = min(before + rounds * (2 if world.skill in (1, 5) else 1), limit)
    if before == 0 and world.weapon == world.next_weapon and world.weapon in (PISTOL, FIST):
        best = best_weapon(world)
        world.next_weapon = best if WEAPONS[best].ammo == ammo else world.next_weapon
    return world.ammo[ammo] > before
