"""Setting up a world, and one tic of it."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core import actions
from doom_hrl_envs.core.actions import FAST_TURN_TIC, SLOW_TURN
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.achievements import EXITED, FIRST_LOCK, OPENED_DOOR
from doom_hrl_envs.doom.engine.engine import START_TIC
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level, sector_at
from doom_hrl_envs.doom.level.planar import box_touches
from doom_hrl_envs.doom.level.structure import DOOR
from doom_hrl_envs.doom.maps.things import AMBUSH
from doom_hrl_envs.doom.maps.unlocks import ALL_KEYS
from doom_hrl_envs.sketch.damage import NOBODY, hurt
from doom_hrl_envs.sketch.missiles import fly_missiles
from doom_hrl_envs.sketch.monsters import rest, run_monsters
from doom_hrl_envs.sketch.movement import coast
from doom_hrl_envs.sketch.pickups import collect
from doom_hrl_envs.sketch.tables import BODIES, BULLETS, FIST, KEY, PICKUPS, PISTOL, PLAYER
from doom_hrl_envs.sketch.weapons import work_weapon
from doom_hrl_envs.sketch.world import DEAD, EXIT, MAX_ZONES, RUNNING

FORWARD_THRUST, SIDE_THRUST = 0.78125, 0.75
SKILL_FLAGS = np.array([0, 1, 1, 2, 4, 4])


@inner
def populate(
    world: Any, level: Level, x: float, y: float, angle: float, done: int, absent: np.ndarray
) -> None:
    """Set the map up afresh, with the player at (x, y) and the unlocks `done`.

    `absent` has a flag for each monster and barrel. The clock, kills and achievements stay.
    """
    world.outcome, world.unlocks = RUNNING, done
    world.body_count = world.item_count = world.missile_count = 0
    world.door_count = level.frame[0].doors
    doors.shut_all(level, world.doors)
    doors.follow_unlocks(world.doors[: world.door_count], done)
    for zone in range(MAX_ZONES):
        world.heard[zone] = 0
    _equip(world)
    add_body(world, level, PLAYER, x, y, angle)
    placed = 0
    for thing in level.things:
        if not thing["flags"] & SKILL_FLAGS[world.skill]:
            continue
        at_x, at_y = thing.x + 0.0, thing.y + 0.0
        for kind in range(1, len(BODIES)):
            placed += BODIES[kind].number == thing.type
            if BODIES[kind].number == thing.type and not absent[placed - 1]:
                add_body(world, level, kind, at_x, at_y, math.radians(thing.angle))
                world.bodies[world.body_count - 1].is_deaf = thing["flags"] & AMBUSH != 0
        for kind in range(len(PICKUPS)):
            pickup = PICKUPS[kind]
            if pickup.number == thing.type and not (pickup.effect == KEY and pickup.which & done):
                item = world.items[world.item_count]
                item.x, item.y, item.kind, item.is_dropped = at_x, at_y, kind, False
                item.z = level.sectors[sector_at(level, at_x, at_y)].floor
                world.item_count += 1


@inner
def _equip(world: Any) -> None:
    world.armor, world.armor_share = 0, 3
    for weapon in range(len(world.owns)):
        world.owns[weapon] = weapon in (FIST, PISTOL)
    for ammo in range(len(world.ammo)):
        world.ammo[ammo] = 50 if ammo == BULLETS else 0
    world.weapon = world.next_weapon = PISTOL
    world.turn_tics = world.weapon_wait = world.shot_wait = 0
    world.is_firing = world.is_using = world.has_backpack = world.has_berserk = False


@inner
def add_body(world: Any, level: Level, kind: int, x: float, y: float, angle: float) -> None:
    body = world.bodies[world.body_count]
    world.body_count += 1
    body.kind, body.angle, body.is_deaf = kind, angle, False
    body.x, body.y, body.home_x, body.home_y = x, y, x, y
    body.z = body.floor = level.sectors[sector_at(level, x, y)].floor
    rest(world, body)


@inner
def run_tic(world: Any, level: Level, buttons: np.ndarray, handed: float) -> None:
    """`handed` is -1 to swap left and right."""
    player = world.bodies[0]
    world.tic += 1
    _steer(world, buttons, handed)
    if buttons[actions.USE] and not world.is_using:
        _use(world, level)
    world.is_using = buttons[actions.USE] != 0
    work_weapon(world, level, buttons[actions.ATTACK] != 0)
    is_moving = player.vx != 0 or player.vy != 0
    coast(world, level, 0)
    if is_moving:
        collect(world)
    if (START_TIC + world.tic) % 32 == 1:
        sector = level.sectors[sector_at(level, player.x, player.y)]
        if sector.damage > 0 and player.z <= sector.floor:
            hurt(world, 0, sector.damage + 0.0, NOBODY, player.x, player.y)
    run_monsters(world, level)
    if world.missile_count:
        fly_missiles(world, level)
    for number in range(world.door_count):
        door = world.doors[number]
        if door.phase == doors.SHUT:
            continue
        is_low = door.phase == doors.FALLING and door.gap < player.height + door.speed
        if is_low and _is_under(world, level, number):
            door.phase = doors.RISING
        doors.move_door(door)


@inner
def _steer(world: Any, buttons: np.ndarray, handed: float) -> None:
    player = world.bodies[0]
    left, right = buttons[actions.TURN_LEFT], buttons[actions.TURN_RIGHT]
    world.turn_tics = world.turn_tics + 1 if left or right else 0
    rate = SLOW_TURN * (2 if world.turn_tics >= FAST_TURN_TIC else 1)
    player.angle += rate * (left - right) * handed
    forward = FORWARD_THRUST * buttons[actions.MOVE_FORWARD]
    side = SIDE_THRUST * (buttons[actions.MOVE_RIGHT] - buttons[actions.MOVE_LEFT]) * handed
    if player.z <= player.floor and (forward or side):
        cos, sin = math.cos(player.angle), math.sin(player.angle)
        player.vx += forward * cos + side * sin
        player.vy += forward * sin - side * cos


@inner
def _use(world: Any, level: Level) -> None:
    player = world.bodies[0]
    line = doors.line_to_use(level, world.doors, player.x, player.y, player.angle)
    world.has_used |= doors.would_open(level, world.doors, line)
    door = doors.door_behind(level, line)
    if door >= 0:
        doors.press(world.doors[door])
        world.unlocks |= world.doors[door].needs & ~ALL_KEYS
        if not (world.doors[door].lacks or doors.is_remote(world.doors[door])):
            world.achieved |= OPENED_DOOR | FIRST_LOCK * world.doors[door].needs
    elif line >= 0:
        world.outcome = EXIT
        world.achieved |= EXITED


@inner
def _is_under(world: Any, level: Level, door: int) -> bool:
    """Whether a body stands in a doorway."""
    for line in level.lines:
        if line.kind == DOOR and line.door == door:
            for index in range(world.body_count):
                body = world.bodies[index]
                if body.state != DEAD and box_touches(line, body.x, body.y, body.radius):
                    return True
    return False
