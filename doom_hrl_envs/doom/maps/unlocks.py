"""Keys held and switches thrown, as the bits of one number, and the lines that they concern.

Bits 0 to 2 are the keys. Each bit above stands for the switches of one tag, lowest tag first.
"""

from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.doom.maps.mapdata import MapData
from doom_hrl_envs.doom.maps.specials import (
    ALL_KEYS,
    BLUE,
    DOOR,
    FLOOR_TO_LOWEST,
    RED,
    YELLOW,
    doom_special,
)

KEY_COLOURS = ("blue", "yellow", "red")
MAX_UNLOCKS = 16
MAX_TAGS = MAX_UNLOCKS - len(KEY_COLOURS)
# A card and a skull of one colour open the same doors.
KEYS = {5: ("BlueCard", BLUE), 6: ("YellowCard", YELLOW), 13: ("RedCard", RED)}
KEYS |= {40: ("BlueSkull", BLUE), 39: ("YellowSkull", YELLOW), 38: ("RedSkull", RED)}


class Mover(NamedTuple):
    """What a line special sets going. `speed` is in units a tic."""

    speed: int = 2
    stays_open: bool = True
    keys: int = 0
    lowers_floor: bool = False


def _movers(*numbers: int) -> dict[int, Mover]:
    return {
        number: Mover(int(one.speed), one.effect != DOOR, one.keys, one.effect == FLOOR_TO_LOWEST)
        for number in numbers
        if (one := doom_special(number))
    }


# The specials that the sketch models. Doors work the sector behind the line; the last is Boom's
# for all three keys. Levers work the sectors with the line's tag, once and for good.
DOORS = _movers(1, 31, 117, 118, 26, 27, 28, 32, 33, 34, 15334)
LEVERS = _movers(103, 61, 112, 115, 23, 60)


def unlocks_of_tags(data: MapData) -> dict[int, int]:
    """The bit of each tag that a switch works. Tags past the limit are not followed."""
    tags = data.linedefs["tag"][np.isin(data.linedefs["special"], list(LEVERS))]
    followed = np.intersect1d(tags[tags > 0], data.sectors["tag"])[:MAX_TAGS]
    return {tag: 1 << bit for bit, tag in enumerate(followed.tolist(), len(KEY_COLOURS))}


def keys_in(unlocks: int) -> list[int]:
    """1 or 0 for each of KEY_COLOURS."""
    return [unlocks >> bit & 1 for bit in range(len(KEY_COLOURS))]


def name_of(unlock: int) -> str:
    """Of a subgoal. The exit sets no bit."""
    if unlock & ALL_KEYS:
        return f"{KEY_COLOURS[unlock.bit_length() - 1]} key"
    return "switch" if unlock else "exit"


def subgoal_info(needed: Any, done: Any, has_left: Any) -> dict[str, np.ndarray]:
    """For one game or a batch. The exit is the last subgoal, and whoever takes it has them all."""
    total = np.bitwise_count(needed).astype(np.int64) + 1
    reached = np.where(has_left, total, np.bitwise_count(needed & done))
    return {"subgoals": reached, "subgoals_total": total}
