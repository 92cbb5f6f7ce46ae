"""The observation's fields. The kernel, the bots and the manual all use this one table."""

from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.controls import BUILDS, BUTTONS, LISTED_MINIONS, NEW_BUTTONS
from doom_hrl_envs.moba.state import MONSTERS, PASSIVES, ROLES, SKILL_KINDS, SKILLS

# What 1.0 stands for, and the bound at which values are clipped.
METRES, SECONDS, POINTS, DEFENCE, COUNT, BOUND = 10.0, 10.0, 1000.0, 100.0, 10.0, 10.0


class Field(NamedTuple):
    name: str
    meaning: str
    size: int = 1


class Block(NamedTuple):
    name: str
    meaning: str
    fields: tuple[Field, ...]
    rows: int = 1


_PLACE = (
    Field("dx", "how far forward of our hero, in 10 m"),
    Field("dy", "how far to the left of our hero, in 10 m"),
    Field("distance", "from our hero, in 10 m"),
)
_MATCH = (
    Field("time", "share of the time limit that has passed"),
    Field("next_wave", "share of the wave period still to wait"),
    Field("kills", "our kills, in 10s"),
    Field("deaths", "our deaths, in 10s"),
    Field("pack_wait", "share of our health pack's respawn time still to wait"),
    Field("unseen_for", "minutes since we saw the enemy hero, at most 1"),
    Field("last_seen_x", "its `x` then"),
    Field("last_seen_y", "its `y` then"),
)
_HERO = (
    Field("role", f"one-hot: {', '.join(ROLES)}", len(ROLES)),
    Field("alive", "1 if alive"),
    Field("respawn", "time until it returns, in 10 s"),
    Field("visible", "1 if we see it; if not, the fields below are 0"),
    *_PLACE,
    Field("x", "forward of the map's centre, in 10 m"),
    Field("y", "left of the map's centre, in 10 m"),
    Field("vx", "forward speed in the last step, in 10 m/s"),
    Field("vy", "leftward speed in the last step, in 10 m/s"),
    Field("health", "in 1,000s"),
    Field("health_share", "of its maximum"),
    Field("mana_share", "of its maximum"),
    Field("shield", "in 1,000s"),
    Field("level", "in 10s"),
    Field("items", "number bought, in 10s"),
    Field("attack", "damage of an attack, in 1,000s"),
    Field("period", "seconds between attacks"),
    Field("reach", "of its attack, in 10 m"),
    Field("armour", "in 100s"),
    Field("resistance", "to magic, in 100s"),
    Field("stun", "seconds left"),
    Field("slow", "share of its speed that is lost"),
    Field("recall", "share of the recall that is done"),
    Field("in_bush", "1 if in a bush"),
)
_PRIVATE = (
    Field("swing", "seconds until the next attack"),
    Field("next_attack", "its damage with the passive, in 1,000s"),
    Field("purse", "unspent gold, in 1,000s"),
    Field("level_progress", "share of the way to the next level"),
    Field("heal_wait", "share of the heal's cooldown still to wait"),
    Field("combo_step", "share of the combo that is done"),
    Field("combo_time", "time left for its next step, in 10 s"),
    Field("provoking", "1 if we have just hurt the enemy hero, which draws tower fire"),
)
_SKILL = (
    Field("kind", f"one-hot: {', '.join(SKILL_KINDS)}", len(SKILL_KINDS)),
    Field("cooldown", "time left, in 10 s"),
    Field("cost", "share of maximum mana"),
    Field("range", "in 10 m"),
    Field("radius", "in 10 m"),
    Field("lead", "seconds it would take to reach the enemy hero, or its full range if unseen"),
    Field("damage", "before defences, in 1,000s"),
    Field("blockable", "1 if it stops at the first unit it hits"),
    Field("under_way", "1 while it is in flight or about to land"),
    Field("combo_place", "its place in the combo as a share: 1 for the last step, 0 if not in it"),
    Field("combo_next", "1 if the combo needs it next"),
)
_BUILDING = (
    Field("alive", "1 if standing; if not, the fields below are 0"),
    *_PLACE,
    Field("health_share", "of its maximum"),
    Field("reach", "in 10 m; 0 for a crystal behind its tower, which neither shoots nor is hurt"),
    Field("targets_hero", "1 if it is shooting at a hero"),
    Field("escorts", "opposing minions near it, in 10s"),
)
_MINION = (
    Field("present", "1 if the row holds a minion; if not, the fields below are 0"),
    *_PLACE,
    Field("kind", "one-hot: melee, ranged, siege", 3),
    Field("health", "in 1,000s"),
    Field("targets_hero", "1 if it is after a hero"),
    Field("under_fire", "enemies only: damage per second from our minions and tower, in 1,000s"),
    Field("in_reach", "enemies only: 1 if our hero can attack it without moving"),
    Field("killable", "enemies only: 1 if our next attack would be a last hit"),
)
_SHOT = (
    Field("present", "1 if we see it; if not, the fields below are 0"),
    *_PLACE,
    Field("path_x", "how far forward it has still to fly, in 10 m"),
    Field("path_y", "how far left it has still to fly, in 10 m"),
    Field("radius", "in 10 m"),
    Field("delay", "seconds until it lands or starts"),
)

BLOCKS = (
    Block("match", "the clock and the score", _MATCH),
    Block("heroes", "ours, then the enemy's", _HERO, 2),
    Block("private", "what only we know of our hero", _PRIVATE),
    Block("skills", "ours", _SKILL, SKILLS),
    Block("buildings", "our tower and crystal, then the enemy's", _BUILDING, 4),
    Block("own_minions", "nearest first", _MINION, LISTED_MINIONS),
    Block("enemy_minions", "nearest first; row n is `target_minion_n`", _MINION, LISTED_MINIONS),
    Block("enemy_shots", "the enemy's projectiles and areas, one row per skill", _SHOT, SKILLS),
    Block("buttons", "the mask", (Field("available", "1 per button that works now", BUTTONS),)),
)


_TRAITS = (
    Field("passive", f"one-hot: {', '.join(PASSIVES)}", len(PASSIVES)),
    Field("amount", "of the passive"),
    Field("boosted_waves", "waves that the objective will still strengthen, in 10s"),
)
_EFFECTS = (
    Field("kind", f"one-hot: {', '.join(SKILL_KINDS)}", len(SKILL_KINDS)),
    Field("level", "that unlocks it, in 10s"),
    Field("period", "its whole cooldown, in 10 s"),
    Field("range", "in 10 m"),
    Field("radius", "in 10 m"),
    Field("delay", "seconds until it lands or starts"),
    Field("pace", "seconds that it takes for 10 m; 0 for an area"),
    Field("blockable", "1 if it stops at the first unit it hits"),
    Field("magic", "1 if resistance lessens it, and not armour"),
    Field("damage", "at level 1 and before the next two, in 1,000s"),
    Field("attack_ratio", "damage for each point of attack"),
    Field("power_ratio", "damage for each point of power"),
    Field("execute", "damage for each point of health that its target lacks"),
    Field("stun", "seconds"),
    Field("slow", "share of its target's speed"),
    Field("shield", "share of its caster's health"),
    Field("haste", "share that it adds to its caster's attack speed"),
)
_MONSTER = (
    *_PLACE,
    Field("alive", "1 if it is there"),
    Field("wait", "minutes until it comes"),
    Field("is_target", "1 if `target_monster` stands for it"),
    Field("targets_hero", "1 if it is striking back at our hero"),
    Field("visible", "1 if we see it; if not, the fields below are 0"),
    Field("health_share", "of its maximum"),
    Field("killable", "1 if our next attack would take it"),
)
_SHOP = (
    Field("waited", "share of the time for a choice of build that has passed"),
    Field("power", "our hero's, in 1,000s"),
)
_OFFER = (
    Field("health", "in 1,000s"),
    *(Field(name, "in 100s") for name in ("attack", "power", "armour", "resistance")),
    Field("attack_speed", "attacks a second"),
    Field("speed", "in m/s"),
)
# Version 1 has these after the others.
NEW_BLOCKS = (
    Block("new_buttons", "the mask goes on", (Field("available", "as above", NEW_BUTTONS),)),
    Block("traits", "our side's, then the enemy's", _TRAITS, 2),
    Block("effects", "what each skill does; ours, then the enemy's", _EFFECTS, 2 * SKILLS),
    Block("monsters", "our camps, the enemy's, and the objective", _MONSTER, MONSTERS),
    Block("shop", "what a choice of build may turn on", _SHOP),
    Block("offers", f"what each build's next item adds: {', '.join(BUILDS)}", _OFFER, len(BUILDS)),
)


def _shape(count: int) -> tuple[int, ...]:
    return () if count == 1 else (count,)


def _dtype(blocks: tuple[Block, ...]) -> np.dtype:
    return np.dtype(
        [
            (block.name, [(f.name, "f4", _shape(f.size)) for f in block.fields], _shape(block.rows))
            for block in blocks
        ]
    )


OBSERVATION, OBSERVATION_V1 = _dtype(BLOCKS), _dtype(BLOCKS + NEW_BLOCKS)
OBSERVATION_SIZE = OBSERVATION.itemsize // 4
_BY_SIZE = {dtype.itemsize // 4: dtype for dtype in (OBSERVATION, OBSERVATION_V1)}


def checked_size(observations: np.ndarray) -> int:
    if observations.shape[-1] not in _BY_SIZE:
        sizes = " or ".join(map(str, _BY_SIZE))
        raise InputError(f"the MOBA's observation has {sizes} values; got {observations.shape}")
    return observations.shape[-1]


def named(observation: np.ndarray) -> np.ndarray:
    """An observation's values by field name.

    Args:
        observation: One or a batch, [..., 339], or in version 1 [..., 550].

    Returns:
        A structured array, [...], with the blocks and fields of `docs/moba-observation.md`.

    Example:
        >>> named(np.zeros((5, 339)))["heroes"]["health"].shape
        (5, 2)
    """
    flat = np.ascontiguousarray(observation, dtype=np.float32)
    return flat.view(_BY_SIZE[checked_size(flat)])[..., 0]


def observation_span(block: str) -> slice:
    """Where a block lies in the flat observation, which is the same in every version that has it.

    Args:
        block: Its name, such as "heroes".

    Returns:
        A slice of the last axis.

    Example:
        >>> np.zeros(339)[observation_span("buttons")].shape
        (26,)
    """
    fields: Any = OBSERVATION_V1.fields
    if block not in fields:
        raise InputError(f"unknown observation block {block!r}; choose from {', '.join(fields)}")
    dtype, offset = fields[block][:2]
    return slice(offset // 4, (offset + dtype.itemsize) // 4)
