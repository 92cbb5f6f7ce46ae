"""The awareness vector's named, versioned layout. Every entry lies between -1 and 1."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from doom_hrl_envs.core.errors import InputError

# A change to the fields or their meaning is a new version, beside the old ones.
VERSIONS = (1, 2)
# The default, and that of the perception networks and their data sets.
VERSION = 1

RAYS = 24
# Each ray's screen position, which is also its slope, as the view is 90 degrees wide.
RAY_SLOPES = (np.arange(RAYS) + 0.5) * 2 / RAYS - 1
# A distance d enters the vector as its nearness, HALF_NEAR / (HALF_NEAR + d).
HALF_NEAR = 128.0

# What can be sighted. A barrel is none of the detector's classes; it only shortens the rays.
ENEMY, HEALTH, WEAPON, SUPPLY, DOOR, SWITCH, SIGN, BARREL = range(8)
# What a SUPPLY, a SWITCH and a DOOR may be in a quest: the `role` of a sighting, or else 0.
KEY, LEVER, LOCK = range(8, 11)
# The role of a BARREL that is none. It is sighted in version 2 only.
PROJECTILE = 11
KIND_NAMES = (
    "enemy", "health", "weapon", "supply", "door", "switch", "sign", "barrel",
    "key", "lever", "lock", "projectile",
)  # fmt: skip
ENEMY_KINDS = (
    "zombieman", "shotgun_guy", "imp", "lost_soul", "chaingunner", "demon", "cacodemon", "other",
)  # fmt: skip
LISTED_ENEMIES, ENEMY_ROW = 4, 2 + len(ENEMY_KINDS)
# Beyond these distances a thing is a speck at 160x120, and counts as unseen.
RANGES = np.array([1536.0, 768.0, 768.0, 768.0, 1536.0, 1280.0, 1024.0, 768.0])


class Field(NamedTuple):
    size: int
    meaning: str


_NEAREST = "1 if one is in view; its offset, -1 at the left edge to 1 at the right; its nearness"
FIELDS = {
    "free": Field(RAYS, "how far one can walk along each ray: log2(distance / 16) / 7, in 0 to 1"),
    "hazard": Field(8, "nearness of hurting floor, by column"),
    "enemies": Field(12, "nearness of the nearest enemy, by column"),
    "resources": Field(8, "the same for resources"),
    "doors": Field(8, "the same for shut doors"),
    "switches": Field(8, "the same for exit switches"),
    "signs": Field(8, "the same for exit signs"),
    "enemy": Field(3, f"the nearest enemy: {_NEAREST}"),
    "resource": Field(3, "the same for the nearest resource of any kind"),
    "health_item": Field(3, "the same for health and armour"),
    "weapon_item": Field(3, "the same for weapons"),
    "door": Field(3, "the same for shut doors"),
    "switch": Field(3, "the same for exit switches"),
    "on_target": Field(1, "1 if an enemy covers the centre of the view"),
    "wall_dash": Field(1, "1 if walking at an obstacle under 48 units ahead, with no tool near"),
    "status": Field(3, "health / 200, armour / 200, and ammunition a as a / (a + 20)"),
    "weapon": Field(7, "the weapon's slot, one-hot"),
    "damage": Field(1, "health lost in the last step / 25, at most 1"),
    "moved": Field(2, "movement in the last step, forward and rightward, in units a tic / 12"),
    "last_action": Field(7, "the buttons of the last step"),
    "since_use": Field(1, "tics since use was last pressed / 70, at most 1"),
}
# These follow the others, in a quest only.
QUEST_FIELDS = {
    "keys": Field(8, "nearness of the nearest key, by column"),
    "levers": Field(8, "the same for switches that open something elsewhere, until thrown"),
    "locks": Field(8, "the same for doors whose key is not held"),
    "key": Field(3, "the nearest key, as for `enemy`"),
    "lever": Field(3, "the same for such a switch"),
    "lock": Field(3, "the same for such a door"),
    "wanted": Field(3, "the keys that this door lacks: blue, yellow and red"),
    "held": Field(3, "the keys held"),
}
# Version 2 has all of those, on every map, and then these.
FIELDS_2 = {
    "enemy_list": Field(
        LISTED_ENEMIES * ENEMY_ROW,
        "the four nearest enemies, nearest first: offset, nearness, and the kind, one-hot",
    ),
    "projectiles": Field(8, "nearness of the nearest projectile in flight, by column"),
    "projectile": Field(3, "the nearest projectile, as for `enemy`"),
    "barrels": Field(8, "nearness of the nearest barrel, by column"),
    "barrel": Field(3, "the nearest barrel, as for `enemy`"),
    "hazard_rays": Field(RAYS, "nearness of hurting floor along each ray"),
    "on_hazard": Field(1, "1 while standing on hurting floor"),
    "gates": Field(RAYS, "1 where a ray ends at a shut door that a switch opens from elsewhere"),
}
_ALL_FIELDS = FIELDS | QUEST_FIELDS | FIELDS_2
_STARTS = np.cumsum([0, *(field.size for field in _ALL_FIELDS.values())]).tolist()
SIZE: int = _STARTS[len(FIELDS)]
QUEST_SIZE: int = _STARTS[len(FIELDS | QUEST_FIELDS)]
SIZE_2: int = _STARTS[-1]
SLICES = {name: slice(*_STARTS[i : i + 2]) for i, name in enumerate(_ALL_FIELDS)}
# The same layout as records, through which compiled code reads and writes the vector by name.
RECORD, QUEST_RECORD, RECORD_2, WHOLE_RECORD = (
    np.dtype([(name, "f4", (field.size,)) for name, field in fields.items()])
    for fields in (FIELDS, QUEST_FIELDS, FIELDS_2, _ALL_FIELDS)
)
PRESENT, OFFSET, NEARNESS = range(3)
WALL_DASH = SLICES["wall_dash"].start


def size(is_quest: bool, version: int = 1) -> int:
    return SIZE_2 if version == 2 else QUEST_SIZE if is_quest else SIZE


def space(is_quest: bool = False, version: int = 1) -> spaces.Box:
    return spaces.Box(-1, 1, (size(is_quest, version),), np.float32)


def fitted(vectors: np.ndarray, length: int) -> np.ndarray:
    """A batch for a network that takes `length` entries: a quest's are cut off, or added as 0."""
    if vectors.shape[1] >= length:
        return np.ascontiguousarray(vectors[:, :length])
    return np.pad(vectors, ((0, 0), (0, length - vectors.shape[1])))


def check_version(version: object, source: object) -> int:
    if str(version) not in map(str, VERSIONS):
        raise InputError(
            f"{source} was made for version {version} of the awareness vector, and this release "
            f"has versions {' and '.join(map(str, VERSIONS))}"
        )
    return int(str(version))


def field(vectors: np.ndarray, name: str) -> np.ndarray:
    """One field of the awareness vector.

    Args:
        vectors: One vector or a batch, [..., 117]; in a quest [..., 156]; in version 2 [..., 267].
        name: A key of `FIELDS`, `QUEST_FIELDS` or `FIELDS_2`.

    Returns:
        A view, [..., the field's size].

    Example:
        >>> field(np.zeros((5, SIZE)), "enemy").shape
        (5, 3)
    """
    return vectors[..., SLICES[name]]


def nearness(distance: float) -> float:
    return HALF_NEAR / (HALF_NEAR + distance)


# With a door or exit switch this near, walking at a wall is no mistake.
TOOL_NEARNESS = nearness(128.0)
