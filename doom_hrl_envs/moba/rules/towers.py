"""What towers and crystals shoot at."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.combat import (
    can_target,
    engage,
    front_building,
    mitigated,
    nearest_target,
)
from doom_hrl_envs.moba.rules.movement import in_reach
from doom_hrl_envs.moba.state import FIRST_MINION, HERO, NOBODY, Rules, Team, Unit


@rule
def building_target(building: Unit, foe: Team) -> int:
    """A hero who has just hurt ours, or else its present target, a minion, and last the hero."""
    hero_in_reach = can_target(foe, HERO) and in_reach(building, foe.units[HERO])
    if hero_in_reach and foe.provoking > 0:
        return HERO
    if can_target(foe, building.target) and in_reach(building, foe.units[building.target]):
        return building.target
    minion = nearest_target(building, foe, FIRST_MINION, foe.slots_used, building.reach)
    return HERO if minion == NOBODY and hero_in_reach else minion


@rule
def run_buildings(team: Team, foe: Team, rules: Rules) -> None:
    """The tower shoots; once it has fallen, the crystal does."""
    building = team.units[front_building(team)]
    slot = building_target(building, foe)
    if slot != building.target:
        building.target, building.ramps = slot, 0.0
    if slot != NOBODY and engage(building, foe.units[slot]):
        target = foe.units[slot]
        damage = building.attack * (1 + rules.tower_ramp * building.ramps)
        target.harm += mitigated(damage, target.armour)
        building.ramps = min(building.ramps + 1, rules.tower_max_ramps)
