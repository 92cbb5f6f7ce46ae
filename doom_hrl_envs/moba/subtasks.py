"""What a hierarchy's workers can aim for: achievements, and a reward for each sub-task."""

from typing import Any

import numpy as np

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.state import CRYSTAL, HERO, TOWER, WIN, Match, Team

ACHIEVEMENTS = (
    "last_hit", "skill_hit", "combo", "first_kill", "bought_item", "level_5", "level_10",
    "hurt_tower", "tower", "win",
)  # fmt: skip
ACHIEVEMENT_COUNT, NOT_YET = len(ACHIEVEMENTS), -1
# Each sub-task's default weight. A match of 15 minutes earns less by them than a win does.
DEFAULT_WEIGHTS = {"farm": 0.002, "fight": 0.002, "push": 0.1, "retreat": 0.002}
FARM, FIGHT, PUSH, RETREAT = range(len(DEFAULT_WEIGHTS))
_LOW_HEALTH = 0.5
# A side's health share, its buildings' shares, and its last hits, kills and deaths.
Standing = tuple[float, float, int, int, int]


def offered_in(scenario: str | None) -> list[str]:
    """The achievements that a player can reach there, and that it does not start with."""
    in_drills = {
        "last_hit": ("last_hit", "bought_item", "hurt_tower", "win"),
        "duel": ("skill_hit", "combo", "first_kill", "win"),
        "siege": ("last_hit", "hurt_tower", "tower", "win"),
    }
    return list(in_drills[scenario] if scenario else ACHIEVEMENTS)


@rule
def standing(team: Team) -> Standing:
    hero, tower, crystal = team.units[HERO], team.units[TOWER], team.units[CRYSTAL]
    buildings = tower.health / tower.max_health + crystal.health / crystal.max_health
    return hero.health / hero.max_health, buildings, team.last_hits, team.kills, team.deaths


@rule
def pay_subtasks(
    totals: np.ndarray, match: Match, side: int, before: Standing, foe_before: Standing
) -> None:
    """Add one tick's rewards to a side's running `totals`."""
    team = match.teams[side]
    health, _, last_hits, kills, deaths = standing(team)
    foe_health, foe_buildings, _, _, _ = standing(match.teams[1 - side])
    regained = min(health, _LOW_HEALTH) - min(before[0], _LOW_HEALTH)
    traded = max(foe_before[0] - foe_health, 0.0) - max(before[0] - health, 0.0)
    totals[FARM] += last_hits - before[2]
    totals[FIGHT] += _rounded(traded) + kills - before[3]
    totals[PUSH] += _rounded(foe_before[1] - foe_buildings)
    totals[RETREAT] += _rounded(max(regained, 0.0) * (not team.respawned)) - (deaths - before[4])


@rule
def _rounded(share: float) -> float:
    """So that totals are exact, and their rise does not depend on what came before."""
    return np.rint(share * 2**24) / 2**24


@rule
def note_achievements(ticks: Any, match: Match, side: int) -> None:
    """`ticks` has the tick of each of a side's achievements, or NOT_YET."""
    team, tower = match.teams[side], match.teams[1 - side].units[TOWER]
    reached = (
        team.last_hits > 0,
        team.skill_hits > 0,
        team.combos > 0,
        team.kills > 0,
        team.items > 0,
        team.level >= 5,
        team.level >= 10,
        tower.health < tower.max_health,
        not tower.alive,
        team.outcome == WIN,
    )
    for index in range(ACHIEVEMENT_COUNT):
        if reached[index] and ticks[index] == NOT_YET:
            ticks[index] = match.tick
