"""The state of one sketched game, as a single record."""

import numpy as np

from doom_hrl_envs.doom.level.doors import DOOR_STATE

MAX_BODIES, MAX_ITEMS, MAX_MISSILES, MAX_DOORS, MAX_ZONES = 128, 384, 32, 64, 512
CACHED_WALLS = 256

RUNNING, EXIT, DEATH, TIMEOUT = range(4)
OUTCOMES = np.array(["running", "exit", "death", "timeout"], object)

# A body's state. From EXPLODING on it cannot be hurt; when DEAD it no longer blocks.
ASLEEP, CHASING, AIMING, CHARGING, EXPLODING, DEAD = range(6)
NO_DIRECTION = 8


def _fields(kind: str, names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


# Body 0 is the player. `timer` counts down to a body's next decision.
# `zone` is 1 more than its zone for sound, or 0 until that is looked up.
BODY = np.dtype(
    _fields("f8", "x y z vx vy vz angle")
    + _fields("f8", "floor radius height health home_x home_y")
    + _fields("i8", "target")
    + _fields("i2", "kind state timer grudge direction strides reaction zone")
    + _fields("?", "is_deaf has_attacked was_hit"),
    align=True,
)
ITEM = np.dtype([*_fields("f8", "x y z"), ("kind", "i2"), ("is_dropped", "?")], align=True)
MISSILE = np.dtype([*_fields("f8", "x y z vx vy vz"), *_fields("i8", "kind owner")], align=True)
WORLD = np.dtype(
    [
        ("rng", "u8"),
        *_fields("f8", "strength armor damage_dealt"),
        *_fields("i8", "skill tic outcome kills body_count item_count missile_count door_count"),
        *_fields("i8", "unlocks armor_share turn_tics weapon next_weapon weapon_wait shot_wait"),
        ("achieved", "i8"),
        ("ammo", "i8", (5,)),
        ("owns", "u1", (9,)),
        *_fields("?", "is_firing is_refiring is_using has_backpack has_berserk"),
        *_fields("?", "has_used has_picked_up"),
        ("last_walls", "u2", (CACHED_WALLS,)),
        ("doors", DOOR_STATE, (MAX_DOORS,)),
        ("bodies", BODY, (MAX_BODIES,)),
        ("items", ITEM, (MAX_ITEMS,)),
        ("missiles", MISSILE, (MAX_MISSILES,)),
        # 0 where no shot was ever heard, 1 where one came muffled, and 2 where it came clearly.
        ("heard", "u1", (MAX_ZONES,)),
    ],
    align=True,
)
