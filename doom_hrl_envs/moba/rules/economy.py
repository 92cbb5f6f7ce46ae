"""Gold, experience, levels, items, and the stats that follow from them."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.movement import within
from doom_hrl_envs.moba.state import FIRST_MINION, HERO, MAX_LEVEL, TICK, Rules, Team


@rule
def collect_bounties(team: Team, foe: Team, rules: Rules) -> None:
    """Pay for the enemies that died this tick. A last hit's extra gold is already due."""
    hero = team.units[HERO]
    gold, experience = team.gold_due + rules.gold_per_second * TICK, 0.0
    for slot in range(foe.slots_used):
        unit = foe.units[slot]
        if not unit.died or (slot == HERO and foe.hunted == 0):
            continue
        bounty = rules.units[unit.kind]
        if slot < FIRST_MINION:
            gold += bounty.gold
            experience += bounty.experience
            team.kills += slot == HERO
        elif hero.alive and within(hero, unit, rules.bounty_range):
            gold += bounty.gold * rules.bystander_share
            experience += bounty.experience
    team.gold_due = 0.0
    team.gold += gold
    team.purse += gold
    earn_experience(team, experience)


@rule
def earn_experience(team: Team, experience: float) -> None:
    if team.level < MAX_LEVEL:
        team.experience += experience
        team.level_progress += experience


@rule
def level_cost(level: int, rules: Rules) -> float:
    """The experience that takes a hero from `level` to the next."""
    return rules.level_cost + rules.level_cost_growth * (level - 1)


@rule
def level_up(team: Team, rules: Rules) -> None:
    while team.level < MAX_LEVEL and team.level_progress >= level_cost(team.level, rules):
        team.level_progress -= level_cost(team.level, rules)
        team.level += 1


@rule
def buy_own_items(team: Team) -> None:
    while team.items < team.spec.path_length and team.purse >= team.spec.item_costs[team.items]:
        team.purse -= team.spec.item_costs[team.items]
        team.items += 1


@rule
def refresh_stats(team: Team) -> None:
    """Stats are base + growth per level + items. Health and mana keep their share."""
    hero, spec, levels = team.units[HERO], team.spec, team.level - 1
    base, growth, items = spec.base, spec.growth, spec.item_totals[team.items]
    max_health = base.health + growth.health * levels + items.health
    max_mana = base.mana + growth.mana * levels + items.mana
    if max_health != hero.max_health or max_mana != team.max_mana:
        hero.health = max_health * (hero.health / hero.max_health)
        team.mana = max_mana * (team.mana / team.max_mana)
        hero.max_health, team.max_mana = max_health, max_mana
    hero.attack = base.attack + growth.attack * levels + items.attack
    team.power = base.power + growth.power * levels + items.power
    hero.armour = base.armour + growth.armour * levels + items.armour
    hero.resistance = base.resistance + growth.resistance * levels + items.resistance
    hero.speed = base.speed + growth.speed * levels + items.speed
    attack_speed = base.attack_speed + growth.attack_speed * levels + items.attack_speed
    hero.period = max(1 / (attack_speed * (1 + team.haste)), TICK)
    hero.reach = spec.reach
