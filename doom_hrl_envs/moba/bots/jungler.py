"""When a bot leaves its lane for a monster, in version 1."""

from typing import Any

import numpy as np

from doom_hrl_envs.moba import controls as c
from doom_hrl_envs.moba.bots.senses import M, View, advantage, point
from doom_hrl_envs.moba.jit import chance, rule
from doom_hrl_envs.moba.state import DASH, NOBODY, OBJECTIVE, SKILLS

_OWN_CAMPS = 2
# Purposes of random numbers, after those of the random bot's buttons.
_CAMPS, _OBJECTIVE = 60, 61


@rule
def wants_objective(view: View) -> bool:
    """While the enemy is dead or far off, or to fight a weaker enemy for it."""
    me, enemy, objective = view.heroes[0], view.heroes[1], view.monsters[OBJECTIVE]
    if not objective.alive or objective.distance > 18 * M:
        return False
    if objective.targets_hero:
        return me.health_share > 0.3 and (me.health_share > 0.6 * objective.health_share)
    if objective.visible and objective.health_share < 1:
        return enemy.visible > 0 and advantage(view) > 0.9
    is_away = not enemy.alive or (not enemy.visible and view.match.last_seen_x > 8 * M)
    return me.health_share > 0.6 and is_away


@rule
def wanted_camp(view: View) -> int:
    """One of our own that is near, while no wave needs us."""
    me, is_idle = view.heroes[0], not view.enemy_minions[0].present
    for row in range(_OWN_CAMPS):
        camp = view.monsters[row]
        is_begun = camp.targets_hero > 0 and me.health_share > 0.3
        is_near = camp.alive and camp.distance < 13 * M
        if is_begun or (is_near and is_idle and me.health_share > 0.5):
            return row
    return NOBODY


@rule
def hunt(view: View, habits: Any, stream: int, tick: int, out: np.ndarray) -> bool:
    row = wanted_camp(view) if chance(stream, tick // 120, _CAMPS) < habits.camps else NOBODY
    if chance(stream, tick // 120, _OBJECTIVE) < habits.objective and wants_objective(view):
        row = OBJECTIVE
    if row == NOBODY or not view.buttons.available[c.MOVE] or view.heroes[0].recall > 0:
        return False
    monster, enemy = view.monsters[row], view.heroes[1]
    is_guarded = view.buildings[0].escorts + view.buildings[1].escorts == 0
    is_harassed = enemy.visible and enemy.distance < 6 * M and monster.health_share > 0.25
    if is_harassed or not (is_guarded or monster.targets_hero):
        return False
    if not monster.is_target:
        point(out, c.MOVE, monster.dx, monster.dy)
        return True
    out[c.TARGET_MONSTER] = 1
    for index in range(SKILLS):
        skill = view.skills[index]
        is_useful = skill.damage > 0 and not skill.kind[DASH] and view.heroes[0].mana_share > 0.5
        is_near = monster.distance < skill.range + skill.radius
        if is_useful and is_near and view.buttons.available[c.SKILL + index]:
            out[c.SKILL + index] = 1
            return True
    out[c.ATTACK] = 1
    return True
