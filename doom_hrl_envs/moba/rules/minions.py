"""Waves, and what minions do."""

from doom_hrl_envs.moba.jit import chance, rule
from doom_hrl_envs.moba.rules.combat import (
    can_target,
    engage,
    front_building,
    growth_by,
    mitigated,
    nearest_target,
)
from doom_hrl_envs.moba.rules.jungle import own_part
from doom_hrl_envs.moba.rules.lane import WAVE_X
from doom_hrl_envs.moba.rules.movement import walk, within
from doom_hrl_envs.moba.state import (
    FIRST_MINION,
    HERO,
    MELEE,
    NOBODY,
    RANGED,
    SIEGE,
    TICK,
    TOWER,
    UNIT_SLOTS,
    Extras,
    Rules,
    Team,
    Unit,
)

# kind, metres behind the wave's front, metres to the left. The last joins only some waves.
FORMATION = (
    (MELEE, 0.0, 0.9),
    (MELEE, 0.0, -0.9),
    (RANGED, 2.0, 1.4),
    (RANGED, 2.0, -1.4),
    (SIEGE, 3.0, 0.0),
)
SCATTER = 0.8


@rule
def place_unit(unit: Unit, kind: int, x: float, y: float, strength: float, rules: Rules) -> None:
    spec = rules.units[kind]
    unit.alive, unit.seen, unit.kind, unit.target, unit.x, unit.y = True, False, kind, NOBODY, x, y
    unit.health = unit.max_health = spec.health * strength
    unit.attack = spec.attack * strength
    unit.armour = unit.resistance = spec.armour
    unit.reach, unit.period, unit.speed = spec.reach, spec.period, spec.speed
    unit.radius, unit.sight = spec.radius, spec.sight
    unit.vx = unit.vy = unit.swing = unit.stun = unit.slow = unit.slow_time = unit.shield = 0.0


@rule
def spawn_wave(team: Team, tick: int, rules: Rules, extras: Extras) -> None:
    """Send a wave if one is due. A minion that finds no free slot stays home."""
    since_first = tick * TICK - rules.first_wave
    if since_first < 0 or since_first % rules.wave_period != 0:
        return
    has_siege = (since_first / rules.wave_period + 1) % rules.siege_every == 0
    strength = growth_by(tick, rules)
    if extras is not None:
        own = own_part(extras, team)
        strength *= 1 + extras.rules.boost * (own.boosted_waves > 0)
        own.boosted_waves = max(own.boosted_waves - 1, 0)
    slot = FIRST_MINION
    for place in range(len(FORMATION) - 1 + has_siege):
        while slot < UNIT_SLOTS and team.units[slot].alive:
            slot += 1
        if slot == UNIT_SLOTS:
            return
        kind, behind, left = FORMATION[place]
        x = WAVE_X - behind + SCATTER * (chance(team.stream, tick, 2 * place) - 0.5)
        y = left + SCATTER * (chance(team.stream, tick, 2 * place + 1) - 0.5)
        place_unit(team.units[slot], kind, team.sign * x, team.sign * y, strength, rules)
        team.slots_used = max(team.slots_used, slot + 1)


@rule
def release_slots(team: Team) -> None:
    """Shorten the range of slots that every loop visits."""
    while team.slots_used > FIRST_MINION and not team.units[team.slots_used - 1].alive:
        team.slots_used -= 1


@rule
def minion_target(minion: Unit, foe: Team, rules: Rules) -> int:
    """The minion it is fighting, or else the nearest minion, a building, and last the hero."""
    aggro, target = rules.minion_aggro, minion.target
    is_fighting = target >= FIRST_MINION and can_target(foe, target)
    if is_fighting and within(minion, foe.units[target], aggro):
        return target
    target = nearest_target(minion, foe, FIRST_MINION, foe.slots_used, aggro)
    if target == NOBODY:
        target = nearest_target(minion, foe, TOWER, FIRST_MINION, aggro)
    if target == NOBODY:
        target = nearest_target(minion, foe, HERO, TOWER, aggro)
    return target


@rule
def run_minions(team: Team, foe: Team, rules: Rules) -> None:
    goal = foe.units[front_building(foe)]
    for slot in range(FIRST_MINION, team.slots_used):
        minion = team.units[slot]
        if not minion.alive or minion.stun > 0:
            continue
        minion.target = minion_target(minion, foe, rules)
        if minion.target == NOBODY:
            walk(minion, goal.x - minion.x, 0.0 if abs(minion.y) < 2 else -minion.y)
            continue
        target = foe.units[minion.target]
        if engage(minion, target):
            target.harm += mitigated(minion.attack, target.armour)
