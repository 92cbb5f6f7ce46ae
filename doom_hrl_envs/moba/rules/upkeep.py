"""A hero's timers, regeneration, recall, death and return."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules import lane
from doom_hrl_envs.moba.rules.combat import run_down
from doom_hrl_envs.moba.rules.economy import refresh_stats
from doom_hrl_envs.moba.rules.minions import place_unit
from doom_hrl_envs.moba.state import DASH, HERO, SKILLS, TICK, Rules, Team


@rule
def run_hero_timers(team: Team) -> None:
    hero = team.units[HERO]
    for index in range(SKILLS):
        team.cooldowns[index] = run_down(team.cooldowns[index])
    team.heal_cooldown = run_down(team.heal_cooldown)
    team.pack_time = run_down(team.pack_time)
    team.revealed = run_down(team.revealed)
    team.provoking = run_down(team.provoking)
    team.hunted = run_down(team.hunted)
    if team.combo_time == 0:
        team.combo_step = 0
    team.combo_time = run_down(team.combo_time)
    team.haste_time = run_down(team.haste_time)
    if team.haste_time == 0:
        team.haste = 0.0
    hero.shield_time = run_down(hero.shield_time)
    if hero.shield_time == 0:
        hero.shield = 0.0


@rule
def regenerate(team: Team, rules: Rules) -> None:
    """Natural regeneration, both fountains and the side's own health pack."""
    hero = team.units[HERO]
    if not hero.alive:
        return
    health, mana = rules.health_regeneration * TICK, rules.mana_regeneration * TICK
    if lane.in_fountain(hero.x, hero.y, team.sign):
        health = mana = rules.fountain_regeneration * TICK
    elif lane.in_fountain(hero.x, hero.y, -team.sign):
        hero.harm += rules.fountain_damage * TICK * hero.max_health
    gap = lane.length(hero.x - team.sign * lane.PACK_X, hero.y - team.sign * lane.PACK_Y)
    if team.pack_time == 0 and gap <= lane.PACK_RADIUS:
        health += rules.pack_share
        team.pack_time = rules.pack_seconds
    hero.healing += health * hero.max_health
    team.mana = min(team.mana + mana * team.max_mana, team.max_mana)


@rule
def spawn_hero(team: Team, rules: Rules) -> None:
    place_unit(team.units[HERO], HERO, team.sign * lane.FOUNTAIN_X, 0.0, 1.0, rules)
    team.mana = team.max_mana = 1.0
    team.respawned = True
    refresh_stats(team)


@rule
def fall(team: Team, tick: int, rules: Rules) -> None:
    team.deaths += 1
    team.respawn = rules.respawn_seconds + rules.respawn_per_minute * tick * TICK / 60
    team.dashing, team.combo_step, team.charge = False, 0, 0
    team.recall = team.haste_time = team.combo_time = team.hunted = 0.0
    for index in range(SKILLS):
        if team.spec.skills[index].kind == DASH:
            team.shots[index].active = False


@rule
def come_and_go(team: Team, tick: int, rules: Rules) -> None:
    hero = team.units[HERO]
    team.respawned = False
    if hero.died:
        fall(team, tick, rules)
    elif not hero.alive:
        team.respawn = run_down(team.respawn)
        if team.respawn == 0:
            spawn_hero(team, rules)
    elif team.recall >= rules.recall_seconds:
        hero.x, hero.y, team.recall = team.sign * lane.FOUNTAIN_X, 0.0, 0.0
