"""From buttons to what the hero does.

The one rule for conflicts: in each group, the first pressed button that is available counts.
"""

import numpy as np

from doom_hrl_envs.moba import controls as c
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.combat import can_target, front_building, hero_attack, nearest_target
from doom_hrl_envs.moba.rules.jungle import attack_monster, nearest_monster, own_part
from doom_hrl_envs.moba.rules.lane import length
from doom_hrl_envs.moba.rules.movement import in_reach, walk
from doom_hrl_envs.moba.rules.shop import has_offer
from doom_hrl_envs.moba.rules.skills import can_cast, cast, steer_dash
from doom_hrl_envs.moba.state import HERO, NOBODY, SKILLS, TICK, Extras, Rules, Team, Unit


@rule
def list_available(team: Team, foe: Team) -> None:
    hero, available = team.units[HERO], team.available
    is_free = hero.alive and hero.stun == 0 and not team.dashing
    for button in range(c.BUTTONS):
        available[button] = is_free
    if not is_free:
        return
    for index in range(SKILLS):
        available[c.SKILL + index] = can_cast(team, index)
    available[c.ATTACK] = nearest_target(hero, foe, HERO, foe.slots_used, hero.sight) != NOBODY
    available[c.HEAL] = team.heal_cooldown == 0
    available[c.TARGET_HERO] = can_target(foe, HERO)
    for place in range(c.LISTED_MINIONS):
        available[c.TARGET_MINION + place] = team.listed[place] != NOBODY


@rule
def list_new_buttons(team: Team, extras: Extras) -> None:
    """Version 1's. A purchase needs no free hand, so even a dead hero may choose."""
    own = own_part(extras, team)
    own.nearest = nearest_monster(team, extras) if team.available[c.MOVE] else NOBODY
    own.available[0] = own.nearest != NOBODY
    team.available[c.ATTACK] |= own.available[0]
    is_open = has_offer(team, extras)
    for button in range(1, c.NEW_BUTTONS):
        own.available[button] = is_open


@rule
def chosen(team: Team, buttons: np.ndarray, first: int, last: int) -> int:
    for button in range(first, last + 1):
        if buttons[button] and team.available[button]:
            return button
    return c.NOTHING


@rule
def direction(team: Team, buttons: np.ndarray, first: int) -> tuple[float, float]:
    """Forward, back, left and right buttons as steps along the map's x and y."""
    x = 1.0 if buttons[first] else -1.0 if buttons[first + 1] else 0.0
    y = 1.0 if buttons[first + 2] else -1.0 if buttons[first + 3] else 0.0
    return team.sign * x, team.sign * y


@rule
def target_slot(team: Team, foe: Team, button: int, is_attack: bool) -> int:
    """The enemy behind a target button. Without one: the hero, or else the nearest enemy."""
    hero = team.units[HERO]
    if button == c.TARGET_HERO:
        return HERO
    if button == c.TARGET_BUILDING:
        return front_building(foe)
    if button == c.TARGET_SELF and not is_attack:
        return NOBODY
    if c.TARGET_MINION <= button < c.TARGET_SELF:
        return team.listed[button - c.TARGET_MINION]
    if can_target(foe, HERO) and (not is_attack or in_reach(hero, foe.units[HERO])):
        return HERO
    return nearest_target(hero, foe, HERO, foe.slots_used, hero.sight)


@rule
def aim_point(team: Team, anchor: Unit, buttons: np.ndarray) -> tuple[float, float]:
    """The anchor's place, shifted 1, 2, 4 or 8 m in the aim's direction."""
    dx, dy = direction(team, buttons, c.AIM)
    button = chosen(team, buttons, c.AIM_DISTANCE, c.TARGET_HERO - 1)
    metres = 1 if button == c.NOTHING else 2 << (button - c.AIM_DISTANCE)
    scale = metres / max(length(dx, dy), 1.0)
    return anchor.x + dx * scale, anchor.y + dy * scale


@rule
def means_monster(team: Team, extras: Extras, target: int, buttons: np.ndarray) -> bool:
    is_pressed = target == c.NOTHING and buttons[c.TARGET_MONSTER] != 0
    return is_pressed and own_part(extras, team).nearest != NOBODY


@rule
def attack(
    team: Team, foe: Team, target: int, buttons: np.ndarray, rules: Rules, extras: Extras
) -> None:
    slot = target_slot(team, foe, target, True)
    if extras is not None:  # noqa: SIM102
        if slot == NOBODY or means_monster(team, extras, target, buttons):
            attack_monster(team, extras, rules)
            return
    hero_attack(team, foe, slot, rules)


@rule
def anchor_of(team: Team, foe: Team, target: int, buttons: np.ndarray, extras: Extras) -> Unit:
    """The unit that a skill is aimed from: its target, or else our hero."""
    if extras is not None:  # noqa: SIM102
        if means_monster(team, extras, target, buttons):
            return extras.monsters[own_part(extras, team).nearest]
    slot = target_slot(team, foe, target, False)
    return team.units[HERO] if slot == NOBODY else foe.units[slot]


@rule
def obey(team: Team, foe: Team, buttons: np.ndarray, rules: Rules, extras: Extras) -> None:
    hero = team.units[HERO]
    if team.available[c.MOVE]:
        what = chosen(team, buttons, c.ATTACK, c.RECALL)
        target = chosen(team, buttons, c.TARGET_HERO, c.TARGET_SELF)
        dx, dy = direction(team, buttons, c.MOVE)
        is_still = what == c.NOTHING and dx == 0 and dy == 0
        is_recalling = what == c.RECALL or (team.recall > 0 and is_still)
        team.recall = team.recall + TICK if is_recalling else 0.0
        if what == c.ATTACK:
            attack(team, foe, target, buttons, rules, extras)
        elif not is_recalling:
            walk(hero, dx, dy)
        if what == c.HEAL:
            hero.healing += rules.heal_share * hero.max_health
            team.heal_cooldown = rules.heal_cooldown
        elif c.SKILL <= what < c.SKILL + SKILLS:
            aim_x, aim_y = aim_point(team, anchor_of(team, foe, target, buttons, extras), buttons)
            cast(team, what - c.SKILL, aim_x, aim_y, rules)
    if team.dashing:
        steer_dash(team)
