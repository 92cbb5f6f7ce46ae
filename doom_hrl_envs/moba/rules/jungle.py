"""Version 1's neutral monsters: four camps, and one objective. They stand still and strike back."""

from doom_hrl_envs.moba.jit import chance, rule
from doom_hrl_envs.moba.rules.combat import (
    engage,
    growth_by,
    mitigated,
    next_attack,
    note_attack,
    run_down,
)
from doom_hrl_envs.moba.rules.economy import earn_experience
from doom_hrl_envs.moba.rules.lane import CAMP_PLACES, PIT_Y
from doom_hrl_envs.moba.rules.movement import distance, within
from doom_hrl_envs.moba.state import (
    HERO,
    MELEE,
    MONSTERS,
    NOBODY,
    OBJECTIVE,
    Extras,
    Match,
    Rules,
    Team,
    TeamExtras,
)

# A purpose of random numbers that the waves and the bots leave free.
_PIT = 15


@rule
def own_part(extras: Extras, team: Team) -> TeamExtras:
    return extras.teams[int(team.sign < 0)]


@rule
def monster_in_row(team: Team, row: int) -> int:
    """A side counts its own camps first. Going by rows keeps every sum the same for both."""
    return row ^ 2 if team.sign < 0 and row != OBJECTIVE else row


@rule
def set_out_monsters(match: Match, extras: Extras) -> None:
    for index in range(MONSTERS):
        monster, spec = extras.monsters[index], extras.rules.monsters[int(index == OBJECTIVE)]
        monster.kind, monster.radius, monster.period = MELEE, spec.radius, spec.period
        monster.armour = monster.resistance = spec.armour
        extras.waits[index] = spec.first
        if index != OBJECTIVE:
            sign, (x, y) = 1 - (index & 2), CAMP_PLACES[index & 1]
            monster.x, monster.y = sign * x, sign * y
    draw_pit(match, extras)
    extras.teams[0].prey = extras.teams[1].prey = NOBODY


@rule
def draw_pit(match: Match, extras: Extras) -> None:
    """Left or right as the first seat sees it, so that its match is the same on either side."""
    team = match.teams[match.first_side]
    is_left = chance(team.stream, match.tick, _PIT) < 0.5
    extras.monsters[OBJECTIVE].y = team.sign * (PIT_Y if is_left else -PIT_Y)


@rule
def nearest_monster(team: Team, extras: Extras) -> int:
    hero, best, least = team.units[HERO], NOBODY, extras.rules.monster_range
    for row in range(MONSTERS):
        monster = extras.monsters[monster_in_row(team, row)]
        if monster.alive and distance(hero, monster) <= least:
            best, least = monster_in_row(team, row), distance(hero, monster)
    return best


@rule
def harm_monster(team: Team, extras: Extras, index: int, damage: float) -> None:
    """Only from where it can strike back. With lifesteal, a hero would hunt for free."""
    hero = team.units[HERO]
    if hero.alive and within(hero, extras.monsters[index], extras.rules.monster_range):
        own_part(extras, team).harm[index] += damage


@rule
def attack_monster(team: Team, extras: Extras, rules: Rules) -> None:
    hero, own = team.units[HERO], own_part(extras, team)
    monster = extras.monsters[own.nearest]
    hero.target, own.prey = NOBODY, own.nearest
    if engage(hero, monster):
        harm_monster(team, extras, own.nearest, mitigated(next_attack(team), monster.armour))
        note_attack(team, rules)


@rule
def run_monsters(match: Match, extras: Extras) -> None:
    """A monster's blow hits every hero in its range who has angered it."""
    for index in range(MONSTERS):
        monster = extras.monsters[index]
        is_angry = extras.teams[0].anger[index] + extras.teams[1].anger[index] > 0
        monster.swing = run_down(monster.swing)
        monster.fired = is_angry and monster.swing == 0
        if monster.fired:
            monster.swing = monster.period
    for side in range(2):
        team = match.teams[side]
        for row in range(MONSTERS):
            index, hero = monster_in_row(team, row), team.units[HERO]
            monster = extras.monsters[index]
            is_struck = monster.fired and extras.teams[side].anger[index] > 0
            if is_struck and within(hero, monster, extras.rules.monster_range):
                hero.harm += mitigated(monster.attack, hero.armour)


@rule
def settle_monsters(match: Match, extras: Extras, rules: Rules) -> None:
    """Apply the tick's harm. Whoever does more of it in the last tick takes the monster."""
    blue, red = extras.teams[0], extras.teams[1]
    for side in range(2):
        team, own, other = match.teams[side], extras.teams[side], extras.teams[1 - side]
        for row in range(MONSTERS):
            index = monster_in_row(team, row)
            ours, theirs = own.harm[index], other.harm[index]
            if ours > 0 and ours >= theirs and ours + theirs >= extras.monsters[index].health:
                pay_for_monster(team, extras, index)
            own.anger[index] = extras.rules.anger_seconds if ours else run_down(own.anger[index])
    for index in range(MONSTERS):
        monster, spec = extras.monsters[index], extras.rules.monsters[int(index == OBJECTIVE)]
        harm = blue.harm[index] + red.harm[index]
        blue.harm[index] = red.harm[index] = 0.0
        if not monster.alive:
            extras.waits[index] = run_down(extras.waits[index])
            if extras.waits[index] == 0:
                strength = growth_by(match.tick, rules)
                monster.alive, monster.attack = True, spec.attack * strength
                monster.health = monster.max_health = spec.health * strength
        elif harm >= monster.health:
            monster.alive, monster.health, extras.waits[index] = False, 0.0, spec.respawn
            blue.anger[index] = red.anger[index] = 0.0
            if index == OBJECTIVE:
                draw_pit(match, extras)
        elif blue.anger[index] + red.anger[index] > 0:
            monster.health -= harm
        else:
            monster.health = monster.max_health


@rule
def pay_for_monster(team: Team, extras: Extras, index: int) -> None:
    own, spec = own_part(extras, team), extras.rules.monsters[int(index == OBJECTIVE)]
    team.last_hits += 1
    team.gold_due += spec.gold
    earn_experience(team, spec.experience)
    if index == OBJECTIVE:
        own.objectives += 1
        own.boosted_waves = extras.rules.boosted_waves
    else:
        own.camps += 1
