"""Fills the blocks that version 1 adds to an observation."""

from typing import Any

from doom_hrl_envs.moba.controls import NEW_BUTTONS
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.observe_places import (
    PER_COUNT,
    PER_DEFENCE,
    PER_METRE,
    PER_POINT,
    PER_SECOND,
    see_place,
)
from doom_hrl_envs.moba.rules.combat import mitigated, next_attack
from doom_hrl_envs.moba.rules.jungle import monster_in_row, own_part
from doom_hrl_envs.moba.rules.shop import BUILD_COUNT, OWN_BUILD, next_item
from doom_hrl_envs.moba.rules.vision import in_sight
from doom_hrl_envs.moba.state import AREA, MONSTERS, PROJECTILE, SKILLS, Extras, Skill, Stats, Team


@rule
def see_effects(out: Any, skill: Skill) -> None:
    out.kind[skill.kind] = 1
    out.level, out.period = skill.level * PER_COUNT, skill.cooldown * PER_SECOND
    out.range, out.radius, out.delay = (
        skill.range * PER_METRE,
        skill.radius * PER_METRE,
        skill.delay,
    )
    out.pace = 0.0 if skill.kind == AREA else 10 / skill.speed
    out.blockable, out.magic = skill.kind == PROJECTILE and not skill.pierces, skill.magic
    out.damage, out.execute = skill.damage * PER_POINT, skill.execute
    out.attack_ratio, out.power_ratio = skill.attack_ratio, skill.power_ratio
    out.stun, out.slow, out.shield, out.haste = skill.stun, skill.slow, skill.shield, skill.haste


@rule
def see_monster(out: Any, team: Team, extras: Extras, index: int) -> None:
    monster, own = extras.monsters[index], own_part(extras, team)
    see_place(out, team, monster.x, monster.y)
    out.alive, out.wait = monster.alive, extras.waits[index] / 60
    out.is_target, out.targets_hero = own.nearest == index, own.anger[index] > 0
    if monster.alive and in_sight(team, monster.x, monster.y):
        out.visible, out.health_share = 1, monster.health / monster.max_health
        out.killable = mitigated(next_attack(team), monster.armour) >= monster.health


@rule
def see_stats(out: Any, stats: Stats, times: float) -> None:
    out.health += times * stats.health * PER_POINT
    out.attack += times * stats.attack * PER_DEFENCE
    out.power += times * stats.power * PER_DEFENCE
    out.armour += times * stats.armour * PER_DEFENCE
    out.resistance += times * stats.resistance * PER_DEFENCE
    out.attack_speed += times * stats.attack_speed
    out.speed += times * stats.speed


@rule
def see_extras(out: Any, team: Team, foe: Team, extras: Extras) -> None:
    own = own_part(extras, team)
    for button in range(NEW_BUTTONS):
        out.new_buttons.available[button] = own.available[button]
    for place, owner in enumerate((team, foe)):
        out.traits[place].passive[owner.spec.passive] = 1
        out.traits[place].amount = owner.spec.passive_amount
        out.traits[place].boosted_waves = own_part(extras, owner).boosted_waves * PER_COUNT
        for index in range(SKILLS):
            see_effects(out.effects[place * SKILLS + index], owner.spec.skills[index])
    for row in range(MONSTERS):
        see_monster(out.monsters[row], team, extras, monster_in_row(team, row))
    out.shop.waited = own.shop_time / extras.rules.shop_seconds
    out.shop.power = team.power * PER_POINT
    if team.items < team.spec.path_length:
        see_stats(out.offers[OWN_BUILD], team.spec.item_totals[team.items + 1], 1.0)
        see_stats(out.offers[OWN_BUILD], team.spec.item_totals[team.items], -1.0)
        for build in range(1, BUILD_COUNT):
            see_stats(out.offers[build], next_item(team, extras, build).stats, 1.0)
