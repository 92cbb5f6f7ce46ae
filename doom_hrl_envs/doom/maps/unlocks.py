"""Keys held and switches thrown, as the bits of one number, and the lines that they concern.

Bits 0 to 2 are the keys. Each bit above stands for the switches of one tag, lowest tag first.
"""

from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.doom.maps.mapdata import MapData

KEY_COLOURS = ("blue", "yellow", "red")
BLUE, YELLOW, RED = 1, 2, 4
ALL_KEYS = 7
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


# Those that work the sector behind the line. The last is Boom's door for all three keys.
DOORS = {1: Mover(2, False), 31: Mover(), 117: Mover(8, False), 118: Mover(8)}
DOORS |= {26: Mover(2, False, BLUE), 27: Mover(2, False, YELLOW), 28: Mover(2, False, RED)}
DOORS |= {32: Mover(keys=BLUE), 33: Mover(keys=RED), 34: Mover(keys=YELLOW)}
DOORS |= {15334: Mover(keys=ALL_KEYS)}
# Those that work the sectors with the line's tag, once and for good.
LEVERS = {103: Mover(), 61: Mover(), 112: Mover(8), 115: Mover(8)}
LEVERS |= dict.fromkeys((23, 60), Mover(1, lowers_floor=True))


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
