"""What a bot works out from its observation, and how it presses buttons.

Lengths are in the observation's unit; `M` is one metre.
"""

from typing import Any, TypeAlias

import numpy as np

from doom_hrl_envs.moba import controls as c
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.layout import COUNT, METRES
from doom_hrl_envs.moba.rules.lane import length
from doom_hrl_envs.moba.state import NOBODY, SKILLS

View: TypeAlias = Any
M = 1 / METRES
HERO_RADIUS = 0.5 * M


@rule
def point(out: np.ndarray, first: int, dx: float, dy: float) -> None:
    """Press the forward, back, left and right buttons that come nearest to (dx, dy)."""
    least = 0.38 * length(dx, dy)  # the sine of half the angle between two directions
    out[first], out[first + 1] = dx > least, dx < -least
    out[first + 2], out[first + 3] = dy > least, dy < -least


@rule
def enemy_building(view: View) -> Any:
    return view.buildings[2 if view.buildings[2].alive else 3]


@rule
def under_tower(view: View, dx: float, dy: float, margin: float) -> bool:
    building = enemy_building(view)
    return length(building.dx - dx, building.dy - dy) < building.reach + HERO_RADIUS + margin


@rule
def has_cover(view: View) -> bool:
    """Whether our minions are taking the enemy building's fire."""
    building = enemy_building(view)
    in_its_reach = 0
    for row in range(c.LISTED_MINIONS):
        minion = view.own_minions[row]
        in_its_reach += minion.present > 0 and under_tower(view, minion.dx, minion.dy, -0.1 * M)
    return in_its_reach > 0 and not building.targets_hero


@rule
def attackers(view: View) -> int:
    count = 0
    for row in range(c.LISTED_MINIONS):
        count += view.enemy_minions[row].targets_hero > 0
    return count


@rule
def strength(hero: Any) -> float:
    """A rough figure for how long a hero lasts times how hard it hits."""
    growth = (1 + 0.06 * COUNT * hero.level) * (1 + 0.12 * COUNT * hero.items)
    return hero.health_share * (1 + hero.shield / hero.health) * growth**2


@rule
def combo_ready(view: View) -> bool:
    for index in range(SKILLS):
        if view.skills[index].combo_place > 0 and not view.buttons.available[c.SKILL + index]:
            return False
    return True


@rule
def advantage(view: View) -> float:
    """Our strength over that of the enemy, who must be visible. Above 1, a fight should go well."""
    me, enemy = view.heroes[0], view.heroes[1]
    burst = 1.3 if view.private.combo_step > 0 or combo_ready(view) or enemy.stun > 0 else 1.0
    return burst * strength(me) / strength(enemy) / (1 + 0.15 * attackers(view))


@rule
def is_blocked(view: View, radius: float) -> bool:
    """Whether a minion stands in the line of a shot at the enemy hero."""
    enemy = view.heroes[1]
    for row in range(c.LISTED_MINIONS):
        minion = view.enemy_minions[row]
        ahead = minion.dx * enemy.dx + minion.dy * enemy.dy
        aside = abs(minion.dx * enemy.dy - minion.dy * enemy.dx)
        is_between = ahead > 0 and minion.distance < enemy.distance
        if is_between and aside < (radius + 0.4 * M) * enemy.distance:
            return True
    return False


@rule
def doomed_minion(view: View) -> int:
    """The row of the enemy minion that most needs a last hit before our next swing but one."""
    best, least = NOBODY, view.private.next_attack
    for row in range(c.LISTED_MINIONS):
        minion = view.enemy_minions[row]
        left = minion.health - minion.under_fire * (view.heroes[0].period + 0.5)
        if minion.present and minion.distance < view.heroes[0].reach + 5 * M and left <= least:
            best, least = row, left
    return best


@rule
def wave_front(view: View) -> float:
    """How far forward of our hero our foremost minion is; very far back if there is none."""
    front = -100 * M
    for row in range(c.LISTED_MINIONS):
        if view.own_minions[row].present:
            front = max(front, view.own_minions[row].dx)
    return front
