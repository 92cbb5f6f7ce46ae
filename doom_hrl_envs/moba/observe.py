"""Fills observations."""

from typing import Any

import numpy as np

from doom_hrl_envs.moba.controls import BUTTONS, LISTED_MINIONS
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.layout import BOUND
from doom_hrl_envs.moba.observe_places import (
    PER_COUNT,
    PER_DEFENCE,
    PER_METRE,
    PER_POINT,
    PER_SECOND,
    see_place,
)
from doom_hrl_envs.moba.observe_v1 import see_extras
from doom_hrl_envs.moba.rules.combat import escorts, front_building, mitigated, next_attack
from doom_hrl_envs.moba.rules.economy import level_cost
from doom_hrl_envs.moba.rules.lane import in_bush
from doom_hrl_envs.moba.rules.movement import distance, in_reach
from doom_hrl_envs.moba.rules.skills import skill_damage
from doom_hrl_envs.moba.rules.vision import in_sight
from doom_hrl_envs.moba.state import (
    AREA,
    DASH,
    HERO,
    MAX_LEVEL,
    MELEE,
    NOBODY,
    PROJECTILE,
    SKILLS,
    TICK,
    TOWER,
    Extras,
    Match,
    Rules,
    Team,
    Unit,
)


@rule
def see_match(out: Any, team: Team, tick: int, rules: Rules) -> None:
    out.time = tick * TICK / rules.time_limit
    waves = (tick * TICK - rules.first_wave) / rules.wave_period
    out.next_wave = np.ceil(waves) - waves
    out.kills, out.deaths = team.kills * PER_COUNT, team.deaths * PER_COUNT
    out.pack_wait = team.pack_time / rules.pack_seconds
    out.unseen_for = min(team.unseen_for / 60, 1.0)
    out.last_seen_x = team.sign * team.last_seen_x * PER_METRE
    out.last_seen_y = team.sign * team.last_seen_y * PER_METRE


@rule
def see_hero(out: Any, team: Team, owner: Team, visible: bool, rules: Rules) -> None:
    hero, scale = owner.units[HERO], team.sign * PER_METRE
    out.role[owner.spec.role] = 1
    out.alive, out.respawn, out.visible = hero.alive, owner.respawn * PER_SECOND, visible
    if not visible:
        return
    see_place(out, team, hero.x, hero.y)
    out.x, out.y, out.vx, out.vy = hero.x * scale, hero.y * scale, hero.vx * scale, hero.vy * scale
    out.health, out.health_share = hero.health * PER_POINT, hero.health / hero.max_health
    out.mana_share, out.shield = owner.mana / owner.max_mana, hero.shield * PER_POINT
    out.level, out.items = owner.level * PER_COUNT, owner.items * PER_COUNT
    out.attack, out.period, out.reach = hero.attack * PER_POINT, hero.period, hero.reach * PER_METRE
    out.armour, out.resistance = hero.armour * PER_DEFENCE, hero.resistance * PER_DEFENCE
    out.stun, out.slow, out.recall = hero.stun, hero.slow, owner.recall / rules.recall_seconds
    out.in_bush = in_bush(hero.x, hero.y)


@rule
def see_private(out: Any, team: Team, rules: Rules) -> None:
    out.swing = max(team.units[HERO].swing, 0.0)
    out.next_attack, out.purse = next_attack(team) * PER_POINT, team.purse * PER_POINT
    if team.level < MAX_LEVEL:
        out.level_progress = team.level_progress / level_cost(team.level, rules)
    out.heal_wait = team.heal_cooldown / rules.heal_cooldown
    out.combo_step = team.combo_step / team.spec.combo_length
    out.combo_time, out.provoking = team.combo_time * PER_SECOND, team.provoking > 0


@rule
def see_skills(rows: Any, team: Team, enemy: Unit) -> None:
    spec = team.spec
    gap = distance(team.units[HERO], enemy) if enemy.seen else np.inf
    for index in range(SKILLS):
        out, skill = rows[index], spec.skills[index]
        out.kind[skill.kind] = 1
        out.cooldown, out.cost = team.cooldowns[index] * PER_SECOND, skill.mana / team.max_mana
        out.range, out.radius = skill.range * PER_METRE, skill.radius * PER_METRE
        flight = TICK if skill.kind == AREA else min(gap, skill.range) / skill.speed
        out.lead = skill.delay + flight
        out.damage = skill_damage(team, skill) * PER_POINT if skill.damage > 0 else 0.0
        out.blockable = skill.kind == PROJECTILE and not skill.pierces
        out.under_way = team.shots[index].active
    for step in range(spec.combo_length):
        rows[spec.combo[step]].combo_place = (step + 1) / spec.combo_length
    rows[spec.combo[team.combo_step]].combo_next = 1


@rule
def see_building(out: Any, team: Team, owner: Team, other: Team, slot: int, rules: Rules) -> None:
    building = owner.units[slot]
    if building.alive:
        see_place(out, team, building.x, building.y)
        out.alive, out.health_share = 1, building.health / building.max_health
        out.reach = building.reach * PER_METRE if slot == front_building(owner) else 0.0
        out.targets_hero = building.target == HERO
        out.escorts = escorts(other, building, rules) * PER_COUNT


@rule
def see_minion(out: Any, team: Team, minion: Unit) -> None:
    see_place(out, team, minion.x, minion.y)
    out.kind[minion.kind - MELEE] = 1
    out.present, out.health, out.targets_hero = 1, minion.health * PER_POINT, minion.target == HERO


@rule
def see_prey(out: Any, team: Team, slot: int, minion: Unit) -> None:
    out.in_reach = in_reach(team.units[HERO], minion)
    out.killable = mitigated(next_attack(team), minion.armour) >= minion.health
    fire = 0.0
    for own_slot in range(TOWER, team.slots_used):
        unit = team.units[own_slot]
        if unit.target == slot and in_reach(unit, minion):
            fire += unit.attack / unit.period
    out.under_fire = fire * PER_POINT


@rule
def see_shots(rows: Any, team: Team, foe: Team) -> None:
    for index in range(SKILLS):
        out, skill, shot = rows[index], foe.spec.skills[index], foe.shots[index]
        if shot.active and skill.kind != DASH and in_sight(team, shot.x, shot.y):
            see_place(out, team, shot.x, shot.y)
            ahead = team.sign * shot.distance * PER_METRE
            out.path_x, out.path_y = shot.heading_x * ahead, shot.heading_y * ahead
            out.present, out.radius, out.delay = 1, skill.radius * PER_METRE, shot.delay


@rule
def see(out: Any, team: Team, foe: Team, tick: int, rules: Rules) -> None:
    see_match(out.match, team, tick, rules)
    see_hero(out.heroes[0], team, team, team.units[HERO].alive, rules)
    see_hero(out.heroes[1], team, foe, foe.units[HERO].seen, rules)
    see_private(out.private, team, rules)
    see_skills(out.skills, team, foe.units[HERO])
    for row in range(2):
        see_building(out.buildings[row], team, team, foe, TOWER + row, rules)
        see_building(out.buildings[2 + row], team, foe, team, TOWER + row, rules)
    for row in range(LISTED_MINIONS):
        own, enemy = team.listed_own[row], team.listed[row]
        if own != NOBODY:
            see_minion(out.own_minions[row], team, team.units[own])
        if enemy != NOBODY:
            see_minion(out.enemy_minions[row], team, foe.units[enemy])
            see_prey(out.enemy_minions[row], team, enemy, foe.units[enemy])
    see_shots(out.enemy_shots, team, foe)
    for button in range(BUTTONS):
        out.buttons.available[button] = team.available[button]


@rule
def observe(
    values: np.ndarray, fields: Any, match: Match, side: int, rules: Rules, extras: Extras
) -> None:
    """`values` and `fields` are the flat and the named form of the same memory."""
    for index in range(len(values)):
        values[index] = 0
    see(fields, match.teams[side], match.teams[1 - side], match.tick, rules)
    if extras is not None:
        see_extras(fields, match.teams[side], match.teams[1 - side], extras)
    for index in range(len(values)):
        values[index] = min(max(values[index], np.float32(-BOUND)), np.float32(BOUND))
