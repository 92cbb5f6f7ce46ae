"""The monsters that threaten each player, seen or not. It is for critics, never for a policy."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.doom.sensors.percept import to_view
from doom_hrl_envs.signals.layout import HALF_NEAR
from doom_hrl_envs.sketch.damage import sees
from doom_hrl_envs.sketch.episodes import level_at
from doom_hrl_envs.sketch.tables import BARREL, BODIES, DANGER
from doom_hrl_envs.sketch.world import AIMING, ASLEEP, EXPLODING

SECTORS, _LISTED = 8, 3
_MONSTER = np.dtype(
    [(name, "f4") for name in ("menace", "ahead", "right", "nearness", "danger", "health")]
    + [(name, "f4") for name in ("is_awake", "is_aiming", "has_sight")]
)
# A monster's menace is its danger times its nearness, and less if it sleeps or is out of sight.
THREATS = np.dtype(
    [
        ("around", "f4", (SECTORS,)),  # the menace of those with a shot, clockwise from ahead
        ("worst", _MONSTER, (_LISTED,)),
        *((name, "f4") for name in ("awake", "asleep", "strength", "missile")),
    ]
)
_ASLEEP_SHARE, _HIDDEN_SHARE, _USUAL_DANGER = 0.5, 0.3, 10.0


@inner
def find_threats(slots: np.ndarray, atlas: Level, offsets: np.ndarray, found: np.ndarray) -> None:
    """`found` has a zeroed THREATS record for each slot."""
    for index in range(len(slots)):
        slot, threats = slots[index], found[index]
        world, level = slot.world, level_at(atlas, offsets, slot.map)
        threats.strength = world.strength
        for number in range(1, world.body_count):
            if world.bodies[number].kind > BARREL and world.bodies[number].state < EXPLODING:
                _add_monster(threats, slot, level, world.bodies[number])
        for number in range(world.missile_count):
            missile = world.missiles[number]
            distance = math.hypot(missile.x - slot.camera.x, missile.y - slot.camera.y)
            threats.missile = max(threats.missile, HALF_NEAR / (HALF_NEAR + distance))


@inner
def _add_monster(threats: Any, slot: Any, level: Level, body: Any) -> None:
    ahead, right = to_view(slot.camera, body.x, body.y)
    distance = max(math.hypot(ahead, right), 1.0)
    nearness, danger = HALF_NEAR / (HALF_NEAR + distance), DANGER[body.kind] / _USUAL_DANGER
    is_awake = body.state != ASLEEP
    has_sight = is_awake and sees(slot.world, level, body, slot.world.bodies[0])
    menace = danger * nearness * (1.0 if has_sight else _HIDDEN_SHARE)
    if is_awake:
        threats.awake += menace
    else:
        menace *= _ASLEEP_SHARE
        threats.asleep += menace
    if has_sight:
        sector = math.floor(math.atan2(right, ahead) * SECTORS / math.tau + 0.5) % SECTORS
        threats.around[sector] += menace
    place = _LISTED
    while place and menace > threats.worst[place - 1].menace:
        place -= 1
        if place + 1 < _LISTED:
            threats.worst[place + 1] = threats.worst[place]
    if place < _LISTED:
        row = threats.worst[place]
        row.menace, row.ahead, row.right = menace, ahead / distance, right / distance
        row.nearness, row.danger = nearness, danger
        row.health = body.health / BODIES[body.kind].health
        row.is_awake, row.is_aiming, row.has_sight = is_awake, body.state == AIMING, has_sight
