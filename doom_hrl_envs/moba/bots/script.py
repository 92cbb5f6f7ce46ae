"""The built-in bots. A bot's only inputs are its observation, its habits and a random stream.

Each tactic returns True if it has chosen the action; `think` tries them in order of urgency.
"""

from typing import Any, TypeAlias

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.moba import controls as c
from doom_hrl_envs.moba.bots import senses as sense
from doom_hrl_envs.moba.bots.jungler import hunt
from doom_hrl_envs.moba.bots.senses import HERO_RADIUS, M, View, point
from doom_hrl_envs.moba.data_files import fill, read_data
from doom_hrl_envs.moba.jit import chance, rule
from doom_hrl_envs.moba.rules import lane
from doom_hrl_envs.moba.state import DASH, NOBODY, SKILLS, record

BOTS = ("random", "easy", "normal", "hard")
HABITS = record(
    floats="""random attention skills boldness last_hit dodge caution retreat lead combos
    camps objective"""
)
Habits: TypeAlias = Any

# Purposes of random numbers; the waves use those below 16.
_ATTEND, _CAST, _TIME, _DODGE, _MOOD, _LANE, _BUTTON = range(16, 23)


def load_habits(name: str) -> np.ndarray:
    """A bot's habits as an array of one record, the form that `play_bots` takes."""
    habits = np.zeros(1, HABITS)
    name = checks.named("bot", name, BOTS)
    fill(habits, read_data("bots")[name] | read_data("v1")["bots"][name])
    return habits


@rule
def attack(out: np.ndarray, target: int) -> bool:
    out[c.ATTACK] = out[target] = 1
    return True


@rule
def dash_home(view: View, out: np.ndarray) -> None:
    for index in range(SKILLS):
        if view.skills[index].kind[DASH] and view.buttons.available[c.SKILL + index]:
            out[c.SKILL + index] = out[c.TARGET_SELF] = out[c.AIM + 1] = 1
            out[c.AIM_DISTANCE + 2] = 1
            return


@rule
def withdraw(view: View, habits: Habits, out: np.ndarray) -> bool:
    """When low: heal, run, and then take the health pack or recall."""
    me, enemy = view.heroes[0], view.heroes[1]
    if lane.in_fountain(me.x / M, me.y / M, 1.0):
        return me.health_share < 0.9
    is_chased = enemy.visible and enemy.distance < 10 * M
    if me.recall > 0 and not is_chased:
        return True
    is_winning = is_chased and sense.advantage(view) > 1.3
    is_pushing = not enemy.alive and me.health_share > habits.retreat / 2
    if me.health_share >= habits.retreat or is_winning or is_pushing:
        return False
    pack_x, pack_y = lane.PACK_X * M - me.x, lane.PACK_Y * M - me.y
    is_shot_at = sense.attackers(view) > 0 or sense.under_tower(view, 0.0, 0.0, 2 * M)
    if view.buttons.available[c.HEAL]:
        out[c.HEAL] = 1
    elif is_chased and enemy.distance < 6 * M and habits.skills > 0:
        dash_home(view, out)
    if view.match.pack_wait == 0 and pack_x < M and lane.length(pack_x, pack_y) < 10 * M:
        point(out, c.MOVE, pack_x, pack_y)
    elif is_chased or is_shot_at:
        point(out, c.MOVE, lane.FOUNTAIN_X * M - me.x, -me.y)
    else:
        out[c.RECALL] = 1
    return True


@rule
def dodge(view: View, out: np.ndarray) -> bool:
    """Step away from the nearest point of a shot's path."""
    me = view.heroes[0]
    for row in range(SKILLS):
        shot = view.enemy_shots[row]
        if not shot.present:
            continue
        path = shot.path_x**2 + shot.path_y**2
        along = -(shot.dx * shot.path_x + shot.dy * shot.path_y) / path if path > 0 else 0.0
        along = min(max(along, 0.0), 1.0)
        x, y = shot.dx + along * shot.path_x, shot.dy + along * shot.path_y
        if lane.length(x, y) > shot.radius + HERO_RADIUS + 0.2 * M:
            continue
        if lane.length(x, y) < 0.05 * M:
            x, y = (shot.path_y, -shot.path_x) if path > 0 else (M, 0.0 * M)
        is_cornered = abs(me.y) > (lane.HALF_WIDTH - 1) * M and y * me.y < 0
        point(out, c.MOVE, -x, y if is_cornered else -y)
        return True
    return False


@rule
def leave_tower(view: View, out: np.ndarray) -> bool:
    if not sense.under_tower(view, 0.0, 0.0, 0.2 * M) or sense.has_cover(view):
        return False
    point(out, c.MOVE, -M, 0.0)
    return True


@rule
def aim_at_hero(view: View, habits: Habits, index: int, out: np.ndarray) -> bool:
    enemy = view.heroes[1]
    out[c.SKILL + index] = out[c.TARGET_HERO] = 1
    metres = habits.lead * view.skills[index].lead * lane.length(enemy.vx, enemy.vy) / M
    if metres > 1 and enemy.stun == 0:
        point(out, c.AIM, enemy.vx, enemy.vy)
        out[c.AIM_DISTANCE] = metres > 2.2
    return True


@rule
def cast_at_hero(view: View, habits: Habits, is_fighting: bool, out: np.ndarray) -> bool:
    enemy, in_combo = view.heroes[1], view.private.combo_step > 0
    finisher_ready = False
    for index in range(SKILLS):
        skill = view.skills[index]
        if habits.combos and skill.under_way:
            return False
        finisher_ready |= skill.combo_place == 1 and view.buttons.available[c.SKILL + index] > 0
    keeps_order = habits.combos and finisher_ready and enemy.health_share > 0.2
    for index in range(SKILLS):
        skill = view.skills[index]
        if not view.buttons.available[c.SKILL + index]:
            continue
        if keeps_order and not (skill.combo_next and (in_combo or sense.combo_ready(view))):
            continue
        if skill.damage == 0:
            if is_fighting or (keeps_order and in_combo):
                out[c.SKILL + index] = out[c.TARGET_SELF] = 1
                point(out, c.AIM, 0.0, -view.heroes[0].y)
                return True
        elif enemy.distance < 0.9 * skill.range + skill.radius:
            is_wasted = habits.lead and skill.blockable and sense.is_blocked(view, skill.radius)
            if not is_wasted and (is_fighting or not skill.kind[DASH]):
                return aim_at_hero(view, habits, index, out)
    return False


@rule
def cast_at_wave(view: View, is_timed: bool, out: np.ndarray) -> bool:
    minion = view.enemy_minions[0]
    if not minion.present or view.heroes[0].mana_share < 0.5:
        return False
    for index in range(SKILLS):
        skill = view.skills[index]
        is_cheap = skill.damage > 0 and skill.combo_place < 1 and not skill.kind[DASH]
        would_spoil = is_timed and skill.damage < minion.health < 2 * skill.damage
        is_near = minion.distance < skill.range + skill.radius
        if is_cheap and is_near and not would_spoil and view.buttons.available[c.SKILL + index]:
            out[c.SKILL + index] = out[c.TARGET_MINION] = 1
            return True
    return False


@rule
def take_last_hit(view: View, out: np.ndarray) -> bool:
    for row in range(c.LISTED_MINIONS):
        minion = view.enemy_minions[row]
        if minion.killable and minion.in_reach and view.private.swing == 0:
            return attack(out, c.TARGET_MINION + row)
    return False


@rule
def may_approach(view: View, habits: Habits, unit: Any) -> bool:
    """Whether the place from which we would attack `unit` is safe from the enemy building."""
    share = max(1 - view.heroes[0].reach / max(unit.distance, 0.01 * M), 0.0)
    is_exposed = sense.under_tower(view, unit.dx * share, unit.dy * share, 0.6 * M)
    return not (habits.caution and is_exposed and not sense.has_cover(view))


@rule
def farm(view: View, habits: Habits, is_timed: bool, out: np.ndarray) -> bool:
    """Attack the nearest minion, unless one is about to need a last hit."""
    me, row = view.heroes[0], sense.doomed_minion(view) if is_timed else NOBODY
    minion = view.enemy_minions[max(row, 0)]
    if not minion.present or not may_approach(view, habits, minion):
        return False
    if row == NOBODY:
        is_near = minion.distance < me.reach + 5 * M
        return is_near and attack(out, c.TARGET_MINION)
    if minion.distance > me.reach:
        point(out, c.MOVE, minion.dx, minion.dy)
    return True


@rule
def siege(view: View, habits: Habits, out: np.ndarray) -> bool:
    is_near = sense.enemy_building(view).distance < 10 * M
    is_safe = sense.has_cover(view) or (not habits.caution and sense.wave_front(view) > 0)
    return is_near and is_safe and attack(out, c.TARGET_BUILDING)


@rule
def take_position(view: View, habits: Habits, lane: float, out: np.ndarray) -> None:
    """Follow the wave. Without one, wait in front of our own building."""
    me, home = view.heroes[0], view.buildings[0 if view.buildings[0].alive else 1]
    lead = -1.5 * M if view.enemy_minions[0].present else 7 * M
    dx = max(sense.wave_front(view) - 2 * M, home.dx + lead)
    if habits.caution and sense.under_tower(view, M, 0.0, M) and not sense.has_cover(view):
        dx = min(dx, 0.0)
    dy = lane - me.y
    point(out, c.MOVE, dx if abs(dx) > M else 0.0, dy if abs(dy) > M else 0.0)


@rule
def think(view: View, habits: Habits, stream: int, tick: int, out: np.ndarray) -> None:
    me, enemy = view.heroes[0], view.heroes[1]
    if not view.buttons.available[c.MOVE] or withdraw(view, habits, out):
        return
    # Mood lasts some seconds, so that evenly matched bots do start fights.
    mood = habits.boldness * (0.8 + 0.4 * chance(stream, tick // 24, _MOOD))
    edge = mood * sense.advantage(view) if enemy.visible else 0.0
    is_diving = enemy.visible and enemy.health_share < 0.15 and me.health_share > 0.5
    is_wary = habits.caution > 0 and not is_diving
    may_hurt = enemy.visible and not (is_wary and sense.under_tower(view, 0.0, 0.0, 0.5 * M))
    is_sheltered = is_wary and sense.under_tower(view, enemy.dx, enemy.dy, 2 * M - me.reach)
    is_fighting = may_hurt and edge > 1.2 and enemy.distance < 9 * M and not is_sheltered
    is_timed = chance(stream, tick // 8, _TIME) < habits.last_hit
    is_casting = chance(stream, tick, _CAST) < habits.skills
    lane = (chance(stream, tick // 40, _LANE) - 0.5) * 7 * M

    if chance(stream, tick, _DODGE) < habits.dodge and dodge(view, out):
        return
    if is_wary and leave_tower(view, out):
        return
    if chance(stream, tick, _ATTEND) >= habits.attention:
        take_position(view, habits, lane, out)
        return
    if is_timed and take_last_hit(view, out):
        return
    if is_casting and may_hurt and cast_at_hero(view, habits, is_fighting, out):
        return
    in_reach = may_hurt and enemy.distance < me.reach + HERO_RADIUS
    if is_fighting or (in_reach and edge > 0.6 and view.private.swing == 0):
        attack(out, c.TARGET_HERO)
        return
    is_outmatched = enemy.visible and edge < 0.6 and enemy.distance < enemy.reach + 2 * M
    if habits.caution and (is_outmatched or sense.attackers(view) > 2):
        point(out, c.MOVE, -M, 0.0)
        return
    if is_casting and not enemy.visible and cast_at_wave(view, is_timed, out):
        return
    is_unopposed = not enemy.visible or not view.enemy_minions[0].present
    if is_unopposed and siege(view, habits, out):
        return
    if not farm(view, habits, is_timed, out) and not siege(view, habits, out):
        take_position(view, habits, lane, out)


@rule
def press_at_random(stream: int, tick: int, out: np.ndarray) -> None:
    for button in range(len(out)):
        out[button] = chance(stream, tick, _BUTTON + button) < 0.5


@kernel(_nrt=False)
def play_bots(
    views: np.ndarray, habits: np.ndarray, streams: np.ndarray, ticks: np.ndarray, out: np.ndarray
) -> None:
    """Fill the zeroed `out`, [n, buttons], from named observations, [n]."""
    for index in range(len(views)):
        if habits[0].random:
            press_at_random(streams[index], ticks[index], out[index])
        else:
            think(views[index], habits[0], streams[index], ticks[index], out[index])


@kernel(_nrt=False)
def play_bots_v1(
    views: np.ndarray, habits: np.ndarray, streams: np.ndarray, ticks: np.ndarray, out: np.ndarray
) -> None:
    """Likewise. A bot keeps to its hero's own build."""
    for index in range(len(views)):
        view, stream, tick = views[index], streams[index], ticks[index]
        if habits[0].random:
            press_at_random(stream, tick, out[index])
            continue
        out[index, c.BUILD] = 1
        if not hunt(view, habits[0], stream, tick, out[index]):
            think(view, habits[0], stream, tick, out[index])
