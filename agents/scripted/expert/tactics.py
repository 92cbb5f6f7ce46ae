"""The expert's tactics: short scripts that turn a sketched world into the next buttons."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.agents.scripted.expert.routes import cost_at, waypoint
from doom_hrl_envs.core import actions
from doom_hrl_envs.core.actions import SLOW_TURN
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.doom.level.planar import nearest_point, side_of
from doom_hrl_envs.doom.level.structure import EXIT_TRIPWIRE
from doom_hrl_envs.sketch.damage import NOBODY, sees
from doom_hrl_envs.sketch.tables import BARREL, DANGER, LAUNCHER, NO_AMMO, WEAPONS
from doom_hrl_envs.sketch.world import EXPLODING

# How to move while there is a target. Without one, every tactic follows the route.
ADVANCE, STAND, LEFT, RIGHT, CHARGE = range(5)
# `reach` is how far away a monster is a target. `veer`, in radians, is added to the route's course.
# After `tics`, the tactic numbered `then` takes over.
TACTIC = np.dtype([("reach", "f8"), ("move", "i8"), ("veer", "f8"), ("tics", "i8"), ("then", "i8")])
_RUN, _FIGHT, _SNIPE = 0, 1, 4
TACTICS = np.array(
    [
        (56, ADVANCE, 0, 0, _RUN),
        (480, STAND, 0, 0, _FIGHT),
        (320, ADVANCE, 0, 32, _FIGHT),
        (56, ADVANCE, 0, 24, _FIGHT),
        (900, STAND, 0, 112, _FIGHT),
        (600, LEFT, 0, 20, _FIGHT),
        (600, RIGHT, 0, 20, _FIGHT),
        (600, CHARGE, 0, 32, _FIGHT),
        (0, ADVANCE, 0.6, 16, _RUN),
        (0, ADVANCE, -0.6, 16, _RUN),
        (0, ADVANCE, 1.6, 20, _FIGHT),
        (0, ADVANCE, -1.6, 20, _FIGHT),
        (0, ADVANCE, 3.0, 56, _FIGHT),
    ],
    TACTIC,
)
# The first few suit a calm, and the first several never turn from the route.
FOR_CALM, WITHOUT_EVASION = 4, 8

_SPLASH_RANGE = 200.0
_TURN_COST = 200.0
_AT_SWITCH = 24.0
_WALK_SPEED = 11.0
# Over a step, this share of the speed is kept, and a button adds about this much.
_SPEED_KEPT, _SPEED_GAINED = 0.67, 3.0


@inner
def play(
    world: Any,
    level: Level,
    posts: np.ndarray,
    exits: np.ndarray,
    tactic: Any,
    tics: int,
    buttons: np.ndarray,
) -> None:
    """Fill in `buttons`. `exits` is empty while `posts` lead to an item or a key."""
    player = world.bodies[0]
    for button in range(len(buttons)):
        buttons[button] = 0
    x, y = waypoint(level, posts, player.x, player.y)
    cost = cost_at(level, posts, player.x, player.y)
    is_leaving = len(exits) > 0 and cost <= _AT_SWITCH
    if is_leaving:
        x, y = _nearest_exit(player, exits, x, y)
    course = look = _wrapped(bearing(player, x, y) + tactic.veer)
    target = NOBODY if is_leaving else _choose_target(world, level, tactic.reach)
    move = ADVANCE
    if target != NOBODY:
        body, move = world.bodies[target], tactic.move
        # From where the player will be when the shot leaves.
        look = bearing(player, body.x - 3 * player.vx, body.y - 3 * player.vy)
        distance = math.hypot(body.x - player.x, body.y - player.y)
        is_safe = world.weapon != LAUNCHER or distance > _SPLASH_RANGE
        buttons[actions.ATTACK] = is_safe and abs(look) < math.atan2(24, distance) + 0.13
        if move == STAND and (WEAPONS[world.weapon].ammo == NO_AMMO or not is_safe):
            move = CHARGE if is_safe else ADVANCE
        elif move == STAND and abs(look) * distance > 10 and abs(look) < _slack(world, tics):
            # Too fine for a turn.
            move = LEFT if look > 0 else RIGHT
    turn_toward(world, look, tics, buttons)
    if move == ADVANCE or move == CHARGE:  # noqa: SIM109
        walk(player, course if move == ADVANCE else look, _WALK_SPEED, buttons)
    elif move != STAND:
        buttons[actions.MOVE_LEFT if move == LEFT else actions.MOVE_RIGHT] = 1
    buttons[actions.USE] = not world.is_using and _wants_use(world, level, posts, cost)


@inner
def turn_toward(world: Any, look: float, tics: int, buttons: np.ndarray) -> None:
    if abs(look) > _slack(world, tics):
        buttons[actions.TURN_LEFT if look > 0 else actions.TURN_RIGHT] = 1


@inner
def face(worlds: np.ndarray, x: float, y: float, reach: float, tics: int, buttons: Any) -> None:
    """Turn to a point. Once no turn would help, step within `reach` of it, or else aside."""
    player = worlds[0].bodies[0]
    look = bearing(player, x - 4 * player.vx, y - 4 * player.vy)
    turn_toward(worlds[0], look, tics, buttons)
    if abs(look) <= _slack(worlds[0], tics) and math.hypot(player.vx, player.vy) < 1:
        is_far = math.hypot(x - player.x, y - player.y) > reach - 8
        aside = actions.MOVE_LEFT if look > 0 else actions.MOVE_RIGHT
        buttons[actions.MOVE_FORWARD if is_far else aside] = 1


@inner
def shoot(
    worlds: np.ndarray, level: Level, posts: np.ndarray, reach: float, tics: int, buttons: Any
) -> bool:
    """Stand and shoot at a monster within `reach`. False if there is none to be shot safely."""
    world, player = worlds[0], worlds[0].bodies[0]
    target = _choose_target(world, level, reach)
    if target == NOBODY:
        return False
    body = world.bodies[target]
    if (
        world.weapon == LAUNCHER
        and math.hypot(body.x - player.x, body.y - player.y) < _SPLASH_RANGE
    ):
        return False
    play(
        world,
        level,
        posts,
        level.lines[:0],
        TACTICS[_FIGHT if reach <= 480 else _SNIPE],
        tics,
        buttons,
    )
    return True


@inner
def _wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@inner
def bearing(player: Any, x: float, y: float) -> float:
    """Radians to the left of the view."""
    return _wrapped(math.atan2(y - player.y, x - player.x) - player.angle)


@inner
def _slack(world: Any, tics: int) -> float:
    """The bearing below which a turn would overshoot. One that is under way is faster."""
    return SLOW_TURN * tics * (1.25 if world.turn_tics else 0.51)


@inner
def _nearest_exit(player: Any, exits: np.ndarray, x: float, y: float) -> tuple[float, float]:
    nearest = math.inf
    for line in exits:
        if line.kind == EXIT_TRIPWIRE or side_of(line, player.x, player.y) > 0:
            at_x, at_y = nearest_point(line, player.x, player.y, 16.0)
            distance = math.hypot(at_x - player.x, at_y - player.y)
            if distance < nearest:
                nearest, x, y = distance, at_x, at_y
    return x, y


@inner
def _choose_target(world: Any, level: Level, reach: float) -> int:
    player, target, lowest = world.bodies[0], NOBODY, math.inf
    for index in range(1, world.body_count):
        body = world.bodies[index]
        distance = math.sqrt((body.x - player.x) ** 2 + (body.y - player.y) ** 2)
        if distance < reach and body.kind > BARREL and body.state < EXPLODING:
            # Weak and dangerous ones first, and those that need the least turning.
            effort = distance + 3 * body.health
            effort += _TURN_COST * abs(bearing(player, body.x, body.y))
            effort /= math.sqrt(DANGER[body.kind]) * (2 if distance < 90 else 1)
            if effort < lowest and sees(world, level, player, body):
                target, lowest = index, effort
    return target


@inner
def walk(player: Any, course: float, speed: float, buttons: np.ndarray) -> None:
    """Thrust in whichever direction brings the velocity closest to a walk along `course`."""
    cos, sin = math.cos(player.angle), math.sin(player.angle)
    ahead = speed * math.cos(course) - _SPEED_KEPT * (player.vx * cos + player.vy * sin)
    left = speed * math.sin(course) - _SPEED_KEPT * (player.vy * cos - player.vx * sin)
    buttons[actions.MOVE_FORWARD] = ahead > _SPEED_GAINED / 2
    if abs(left) > _SPEED_GAINED * 2 / 3:
        buttons[actions.MOVE_LEFT if left > 0 else actions.MOVE_RIGHT] = 1


@inner
def _wants_use(world: Any, level: Level, posts: np.ndarray, cost: float) -> bool:
    """For the exit, a lever, and a door on the route that is shut or shutting."""
    player = world.bodies[0]
    line = doors.line_to_use(level, world.doors, player.x, player.y, player.angle)
    door = doors.door_behind(level, line)
    if door < 0 or world.doors[door].lacks or doors.is_remote(world.doors[door]):
        return doors.would_open(level, world.doors, line)
    x, y = nearest_point(level.lines[line], player.x, player.y, 24.0)
    is_shut = world.doors[door].phase in (doors.SHUT, doors.FALLING)
    return is_shut and cost_at(level, posts, x, y) < cost
