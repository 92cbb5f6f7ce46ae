"""Attacks and damage. Harm and healing add up during a tick and land together at its end."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.movement import in_reach, walk, within
from doom_hrl_envs.moba.state import (
    CRYSTAL,
    EMPOWER,
    FIRST_MINION,
    HERO,
    LIFESTEAL,
    NOBODY,
    RHYTHM,
    TICK,
    TOWER,
    Rules,
    Team,
    Unit,
)


@rule
def mitigated(damage: float, defence: float) -> float:
    return damage * 100 / (100 + defence)


@rule
def run_down(timer: float) -> float:
    return max(timer - TICK, 0.0)


@rule
def growth_by(tick: int, rules: Rules) -> float:
    """The factor on the health and attack of a minion or a monster that comes at this tick."""
    return 1 + rules.minion_growth * tick * TICK / 60


@rule
def can_target(foe: Team, slot: int) -> bool:
    """Whether an enemy unit is alive, in sight, and not a crystal behind its tower."""
    if slot == NOBODY or (slot == CRYSTAL and foe.units[TOWER].alive):
        return False
    unit = foe.units[slot]
    return unit.alive and unit.seen


@rule
def front_building(team: Team) -> int:
    return TOWER if team.units[TOWER].alive else CRYSTAL


@rule
def nearest_target(unit: Unit, foe: Team, first: int, end: int, metres: float) -> int:
    """The nearest enemy among slots `first` to `end - 1` whose edge is within `metres`."""
    best, best_gap = NOBODY, 1e18
    for slot in range(first, end):
        other = foe.units[slot]
        gap = (unit.x - other.x) ** 2 + (unit.y - other.y) ** 2
        if gap < best_gap and gap <= (metres + other.radius) ** 2 and can_target(foe, slot):
            best, best_gap = slot, gap
    return best


@rule
def escorts(team: Team, building: Unit, rules: Rules) -> int:
    """How many of `team`'s minions are near an enemy building."""
    count = 0
    for slot in range(FIRST_MINION, team.slots_used):
        minion = team.units[slot]
        count += minion.alive and within(minion, building, rules.escort_range)
    return count


@rule
def engage(unit: Unit, target: Unit) -> bool:
    """Walk into reach of the target. True if the unit swings at it now."""
    if not in_reach(unit, target):
        walk(unit, target.x - unit.x, target.y - unit.y)
    elif unit.swing <= 0:
        # Adding keeps the remainder, so that attack speed is not rounded to ticks.
        unit.swing += unit.period
        unit.fired = True
    return unit.fired


@rule
def next_attack(team: Team) -> float:
    """The damage of the hero's next attack, with its passive and before armour."""
    passive = team.spec.passive
    charged = (passive == RHYTHM and team.charge == 2) or (passive == EMPOWER and team.charge == 1)
    return team.units[HERO].attack * (1 + team.spec.passive_amount * charged)


@rule
def harm_by_hero(team: Team, target: Unit, damage: float) -> None:
    target.harm += damage
    target.harm_by_hero += damage
    if team.spec.passive == LIFESTEAL and target.kind != TOWER and target.kind != CRYSTAL:
        team.units[HERO].healing += damage * team.spec.passive_amount


@rule
def hero_attack(team: Team, foe: Team, slot: int, rules: Rules) -> None:
    hero, target = team.units[HERO], foe.units[slot]
    hero.target = slot
    if not engage(hero, target):
        return
    damage = mitigated(next_attack(team), target.armour)
    if HERO < slot < FIRST_MINION and escorts(team, target, rules) == 0:
        damage *= rules.unescorted_damage
    harm_by_hero(team, target, damage)
    note_attack(team, rules)


@rule
def note_attack(team: Team, rules: Rules) -> None:
    team.charge = (team.charge + 1) % 3 if team.spec.passive == RHYTHM else 0
    team.revealed = rules.reveal_seconds


@rule
def run_unit_timers(team: Team) -> None:
    for slot in range(team.slots_used):
        unit = team.units[slot]
        if unit.swing > 0:
            unit.swing -= TICK
        unit.stun = run_down(unit.stun)
        unit.slow_time = run_down(unit.slow_time)
        if unit.slow_time == 0:
            unit.slow = 0.0


@rule
def settle_harm(team: Team, foe: Team, rules: Rules) -> None:
    """Apply the tick's healing and harm to `team`, and credit `foe` with its last hits."""
    hero = team.units[HERO]
    if hero.harm > 0:
        team.recall = 0.0
    if hero.harm_by_hero > 0:
        team.hunted = rules.kill_credit_seconds
        foe.provoking = rules.provoke_seconds
    for slot in range(team.slots_used):
        unit = team.units[slot]
        unit.died = False
        if unit.alive:
            if slot >= FIRST_MINION and unit.harm_by_hero >= unit.health:
                foe.last_hits += 1
                foe.gold_due += (1 - rules.bystander_share) * rules.units[unit.kind].gold
            absorbed = min(unit.shield, unit.harm)
            unit.shield -= absorbed
            unit.health = min(unit.health + unit.healing, unit.max_health) - (unit.harm - absorbed)
            if unit.health <= 0:
                unit.health, unit.alive, unit.died, unit.target = 0.0, False, True, NOBODY
        unit.harm = unit.harm_by_hero = unit.healing = 0.0
