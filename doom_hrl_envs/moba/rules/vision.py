"""What each side can see."""

import numpy as np

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.lane import in_bush
from doom_hrl_envs.moba.rules.movement import within
from doom_hrl_envs.moba.state import FIRST_MINION, HERO, NOBODY, TICK, Rules, Team, Unit


@rule
def in_sight(team: Team, x: float, y: float) -> bool:
    for slot in range(team.slots_used):
        unit = team.units[slot]
        if unit.alive and (unit.x - x) ** 2 + (unit.y - y) ** 2 <= unit.sight**2:
            return True
    return False


@rule
def hidden_by_bush(team: Team, foe: Team, rules: Rules) -> bool:
    """Whether `foe`'s hero is in a bush, has kept quiet, and has `team`'s hero at a distance."""
    hero, enemy = team.units[HERO], foe.units[HERO]
    is_close = hero.alive and within(hero, enemy, rules.bush_sight)
    return foe.revealed == 0 and not is_close and in_bush(enemy.x, enemy.y)


@rule
def list_minions(hero: Unit, owner: Team, only_seen: bool, listed: np.ndarray) -> None:
    """Fill `listed` with the slots of `owner`'s minions, the nearest to `hero` first."""
    count = 0
    for slot in range(FIRST_MINION, owner.slots_used):
        unit = owner.units[slot]
        if not unit.alive or (only_seen and not unit.seen):
            continue
        gap = (unit.x - hero.x) ** 2 + (unit.y - hero.y) ** 2
        place = count
        while place > 0:
            other = owner.units[listed[place - 1]]
            if (other.x - hero.x) ** 2 + (other.y - hero.y) ** 2 <= gap:
                break
            if place < len(listed):
                listed[place] = listed[place - 1]
            place -= 1
        if place < len(listed):
            listed[place] = slot
        count = min(count + 1, len(listed))
    for place in range(count, len(listed)):
        listed[place] = NOBODY


@rule
def look(team: Team, foe: Team, rules: Rules) -> None:
    """Mark the enemies that `team` sees. Buildings are always seen."""
    for slot in range(foe.slots_used):
        unit = foe.units[slot]
        unit.seen = unit.alive and (HERO < slot < FIRST_MINION or in_sight(team, unit.x, unit.y))
    enemy = foe.units[HERO]
    enemy.seen = enemy.seen and not hidden_by_bush(team, foe, rules)
    team.unseen_for += TICK
    if enemy.seen:
        team.last_seen_x, team.last_seen_y, team.unseen_for = enemy.x, enemy.y, 0.0
    list_minions(team.units[HERO], foe, True, team.listed)
    list_minions(team.units[HERO], team, False, team.listed_own)
