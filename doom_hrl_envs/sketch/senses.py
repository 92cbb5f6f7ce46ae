"""What the player of a sketched world sees."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level, sector_at
from doom_hrl_envs.doom.level.doors import OPEN_GAP
from doom_hrl_envs.doom.maps.things import KIND_OF_MONSTER
from doom_hrl_envs.doom.sensors.percept import (
    HALF_HEIGHT,
    NEAR_PLANE,
    add_body,
    add_face,
    cast_rays,
    find_gates,
    may_show,
    project,
    to_map,
    to_view,
)
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import RANGES
from doom_hrl_envs.sketch.pickups import ITEM_HEIGHT
from doom_hrl_envs.sketch.sight_cache import AT_BODIES, AT_FACES, AT_ITEMS, in_sight_cached
from doom_hrl_envs.sketch.tables import BARREL, BODIES, PICKUPS, WEAPONS
from doom_hrl_envs.sketch.world import EXPLODING

# A face is looked at in up to three places across its width.
_FACE_SAMPLES = 3
_ENEMY_KINDS = np.array([KIND_OF_MONSTER.get(number, 0) for number in BODIES["number"].tolist()])
# One pixel of a 160x120 frame covers this much, in square screen units times height.
_PIXEL = 1 / (80 * 96)


@inlined
def perceive(slot: Any, level: Level, version: int) -> None:
    """Fill in the slot's percept, from where its camera stands."""
    world, percept, view = slot.world, slot.percept, slot.camera
    player, weapon = world.bodies[0], WEAPONS[world.weapon]
    percept.status[0], percept.status[1] = max(math.ceil(player.health), 0), world.armor
    percept.status[2], percept.status[3] = world.ammo[weapon.ammo], weapon.slot
    percept.count = 0
    for index in range(1, world.body_count):
        body = world.bodies[index]
        if body.state < EXPLODING:
            kind = layout.BARREL if body.kind == BARREL else layout.ENEMY
            number, detail = AT_BODIES + 2 * index, _ENEMY_KINDS[body.kind]
            _sight_thing(slot, level, number, kind, body, body.height, detail)
    for index in range(world.item_count):
        item = world.items[index]
        kind = PICKUPS[item.kind].sighted_as
        _sight_thing(slot, level, AT_ITEMS + index, kind, item, ITEM_HEIGHT, 0)
    for door in range(world.door_count):
        slot.is_open[door] = world.doors[door].gap > world.doors[door].clear
    for index in range(len(level.faces)):
        face = level.faces[index]
        if face.door < 0 or not (slot.is_open[face.door] or doors.is_spent(face, world.doors)):
            _sight_face(slot, level, AT_FACES + _FACE_SAMPLES * index, face)
    cast_rays(percept, view, level.edges, slot.is_open)
    if version == 2:
        _perceive_more(slot, level)


@inner
def _perceive_more(slot: Any, level: Level) -> None:
    world, player = slot.world, slot.world.bodies[0]
    for index in range(world.missile_count):
        _sight_thing(slot, level, 0, layout.PROJECTILE, world.missiles[index], ITEM_HEIGHT, 0)
    find_gates(slot.percept, slot.camera, level.edges, world.doors, slot.is_open)
    sector = level.sectors[sector_at(level, player.x, player.y)]
    slot.percept.on_hazard = sector.damage > 0 and player.z <= sector.floor


@inlined
def _shows(
    slot: Any, level: Level, number: int, x: float, y: float, ahead: float, low: float, high: float
) -> bool:
    """Whether any of an upright stretch is both inside the frame and unobstructed."""
    view = slot.camera
    low, high = max(low, view.eye - HALF_HEIGHT * ahead), min(high, view.eye + HALF_HEIGHT * ahead)
    return in_sight_cached(slot.world, level, number, (view.x, view.y, view.eye), x, y, low, high)


@inlined
def _sight_thing(
    slot: Any, level: Level, number: int, kind: int, thing: Any, height: float, detail: int
) -> None:
    view, x, y, z = slot.camera, thing.x, thing.y, thing.z
    ahead, right = to_view(view, x, y)
    reach = RANGES[layout.SUPPLY if kind == layout.KEY else min(kind, layout.BARREL)]
    if not (ahead > NEAR_PLANE) & (ahead < reach) & (abs(right) < ahead + 10):
        return
    # A monster is wide enough to show round a corner, so both of its sides are tried.
    aside = 12.0 if kind == layout.ENEMY else 0.0
    dx, dy = aside * view.sin, -aside * view.cos
    if _shows(slot, level, number, x + dx, y + dy, ahead, z + 2, z + height - 2) or (
        aside > 0 and _shows(slot, level, number + 1, x - dx, y - dy, ahead, z + 2, z + height - 2)
    ):
        add_body(slot.percept, kind, ahead, right, detail)


@inlined
def _sight_face(slot: Any, level: Level, number: int, face: Any) -> None:
    view = slot.camera
    if not may_show(view, face.x1, face.y1, face.x2, face.y2):
        return
    left, right, a, b = project(view, face)
    width = (right - left) / _FACE_SAMPLES
    if width <= 0:
        return
    # A door counts by the height at which it would be seen through.
    low = face.bottom + (OPEN_GAP if face.kind == layout.DOOR else 1.0)
    high = low + 1 if face.kind == layout.DOOR else face.top - 1.0
    seen_left, seen_right = 1.0, -1.0
    for sample in range(_FACE_SAMPLES):
        slope = left + (sample + 0.5) * width
        ahead = 1 / (a + b * slope) - 0.5
        x, y = to_map(view, ahead, slope)
        is_legible = (right - left) * (face.top - face.bottom) / ahead > 2 * _PIXEL
        if (
            ahead < RANGES[face.kind]
            and is_legible
            and _shows(slot, level, number + sample, x, y, ahead, low, high)
        ):
            seen_left, seen_right = min(seen_left, slope - width / 2), slope + width / 2
    if seen_left < seen_right:
        add_face(slot.percept, face, slot.world.doors, seen_left, seen_right, a, b)
