"""Casting skills, their flight and effects, and combos."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.combat import harm_by_hero, mitigated, run_down
from doom_hrl_envs.moba.rules.jungle import harm_monster
from doom_hrl_envs.moba.rules.lane import length
from doom_hrl_envs.moba.state import (
    AREA,
    DASH,
    EMPOWER,
    FIRST_MINION,
    HERO,
    MONSTERS,
    NOBODY,
    PROJECTILE,
    SIPHON,
    SKILLS,
    TICK,
    UNIT_SLOTS,
    Extras,
    Rules,
    Shot,
    Skill,
    Team,
    Unit,
)


@rule
def can_cast(team: Team, index: int) -> bool:
    skill = team.spec.skills[index]
    is_idle = team.cooldowns[index] == 0 and not team.shots[index].active
    return is_idle and team.level >= skill.level and team.mana >= skill.mana


@rule
def skill_damage(team: Team, skill: Skill) -> float:
    scaling = skill.attack_ratio * team.units[HERO].attack + skill.power_ratio * team.power
    return skill.damage + skill.damage_per_level * (team.level - 1) + scaling


@rule
def advance_combo(team: Team, index: int) -> bool:
    """Count a skill towards the combo. True if it completes it."""
    spec = team.spec
    if spec.combo[team.combo_step] == index:
        team.combo_step += 1
    else:
        team.combo_step = 1 if spec.combo[0] == index else 0
    team.combo_time = spec.combo_window if 0 < team.combo_step < spec.combo_length else 0.0
    if team.combo_step < spec.combo_length:
        return False
    team.combo_step = 0
    team.combos += 1
    return True


@rule
def cast(team: Team, index: int, aim_x: float, aim_y: float, rules: Rules) -> None:
    hero, skill, shot = team.units[HERO], team.spec.skills[index], team.shots[index]
    team.mana -= skill.mana
    team.cooldowns[index] = skill.cooldown
    team.revealed = rules.reveal_seconds
    if team.spec.passive == EMPOWER:
        team.charge = 1
    if skill.shield > 0:
        hero.shield, hero.shield_time = skill.shield * hero.max_health, skill.boost_seconds
    if skill.haste > 0:
        team.haste, team.haste_time = skill.haste, skill.boost_seconds
    if skill.damage == 0:
        advance_combo(team, index)

    dx, dy = aim_x - hero.x, aim_y - hero.y
    gap = length(dx, dy)
    shot.heading_x, shot.heading_y = (dx / gap, dy / gap) if gap > 0 else (team.sign, 0.0)
    shot.distance = skill.range if skill.kind == PROJECTILE else min(gap, skill.range)
    shot.active, shot.struck, shot.delay, shot.x, shot.y = True, 0, skill.delay, hero.x, hero.y
    if skill.kind == AREA:
        advance_shot(shot, shot.distance)
    team.dashing = skill.kind == DASH


@rule
def advance_shot(shot: Shot, metres: float) -> None:
    shot.x += shot.heading_x * metres
    shot.y += shot.heading_y * metres
    shot.distance -= metres


@rule
def steer_dash(team: Team) -> None:
    hero = team.units[HERO]
    for index in range(SKILLS):
        skill, shot = team.spec.skills[index], team.shots[index]
        if shot.active and skill.kind == DASH:
            stride = min(skill.speed * TICK, shot.distance)
            hero.vx, hero.vy = shot.heading_x * stride / TICK, shot.heading_y * stride / TICK
            shot.distance -= stride


@rule
def damage_to(target: Unit, team: Team, skill: Skill) -> float:
    damage = skill_damage(team, skill) + skill.execute * (target.max_health - target.health)
    return mitigated(damage, target.resistance if skill.magic else target.armour)


@rule
def strike(team: Team, index: int, target: Unit) -> None:
    skill = team.spec.skills[index]
    damage = damage_to(target, team, skill)
    target.stun = max(target.stun, skill.stun)
    if skill.slow > 0 and skill.slow >= target.slow:
        target.slow, target.slow_time = skill.slow, skill.slow_seconds
    if target.kind == HERO:
        team.skill_hits += 1
        if advance_combo(team, index):
            damage += team.spec.combo_damage * target.max_health
        if team.spec.passive == SIPHON:
            team.mana = min(team.mana + team.spec.passive_amount * skill.mana, team.max_mana)
    harm_by_hero(team, target, damage)


@rule
def touches(shot: Shot, radius: float, stride: float, unit: Unit) -> bool:
    """Whether a disc that sweeps `stride` along the shot's heading meets a hero or a minion."""
    if not unit.alive or HERO < unit.kind < FIRST_MINION:
        return False
    dx, dy = unit.x - shot.x, unit.y - shot.y
    along = min(max(dx * shot.heading_x + dy * shot.heading_y, 0.0), stride)
    return length(dx - along * shot.heading_x, dy - along * shot.heading_y) <= radius + unit.radius


@rule
def sweep(team: Team, foe: Team, index: int, stride: float) -> None:
    """Strike everyone in the shot's way, or only the first if it can be blocked."""
    skill, shot = team.spec.skills[index], team.shots[index]
    first, first_gap = NOBODY, 1e18
    for slot in range(foe.slots_used):
        unit = foe.units[slot]
        if shot.struck >> slot & 1 or not touches(shot, skill.radius, stride, unit):
            continue
        gap = length(unit.x - shot.x, unit.y - shot.y)
        if skill.kind != PROJECTILE or skill.pierces:
            shot.struck |= 1 << slot
            strike(team, index, unit)
        elif gap < first_gap:
            first, first_gap = slot, gap
    if first != NOBODY:
        strike(team, index, foe.units[first])
        shot.active = False


@rule
def sweep_monsters(team: Team, extras: Extras, index: int, stride: float) -> None:
    """A monster takes a skill's damage and none of its other effects, and blocks nothing."""
    skill, shot = team.spec.skills[index], team.shots[index]
    for number in range(MONSTERS):
        monster, bit = extras.monsters[number], 1 << (UNIT_SLOTS + number)
        if not shot.struck & bit and touches(shot, skill.radius, stride, monster):
            shot.struck |= bit
            harm_monster(team, extras, number, damage_to(monster, team, skill))


@rule
def run_shots(team: Team, foe: Team, extras: Extras) -> None:
    for index in range(SKILLS):
        skill, shot = team.spec.skills[index], team.shots[index]
        if not shot.active:
            continue
        if skill.kind == DASH:
            shot.x, shot.y = team.units[HERO].x, team.units[HERO].y
            team.dashing = shot.distance > 0
            if team.dashing:
                continue
        elif shot.delay > 0:
            shot.delay = run_down(shot.delay)
            continue
        stride = min(skill.speed * TICK, shot.distance)
        if skill.damage > 0:
            sweep(team, foe, index, stride)
            if extras is not None:  # noqa: SIM102
                if shot.active:
                    sweep_monsters(team, extras, index, stride)
        advance_shot(shot, stride)
        shot.active = shot.active and shot.distance > 0
