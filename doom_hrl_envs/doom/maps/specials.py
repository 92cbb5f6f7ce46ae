"""The table of line specials: what sets each one off, and what it does."""

from typing import NamedTuple

BLUE, YELLOW, RED = 1, 2, 4
ALL_KEYS = 7

# Triggers. MANUAL is a press that works the sector behind the line, whatever the tag. The last
# three belong to no line: taking a key, killing the bosses, and standing in a sector.
WALK, USE, SHOOT, MANUAL, TAKE, KILL, ENTER = range(7)
# Effects. The first two undo themselves. A SHUTTLE is a floor that goes up and down for good.
# A CRUSHER is a ceiling that always comes back.
(
    DOOR, LIFT, OPEN, CLOSE, SHUTTLE, CRUSHER, FLOOR_TO_LOWEST, FLOOR_TO_HIGHEST, FLOOR_TO_NEXT,
    FLOOR_TO_CEILING, FLOOR_BY, CEILING_TO_HIGHEST, CEILING_TO_FLOOR, CEILING_BY, STAIRS, DONUT,
    TELEPORT, EXIT, KEY, NOTHING,
) = range(20)  # fmt: skip


class Special(NamedTuple):
    """`speed` is in units a tic, and `wait` in tics.

    `amount` is added to the height that the effect names. For a teleporter, it is the id of the
    thing that marks the destination, if it goes by one.
    """

    trigger: int
    repeats: bool
    effect: int
    speed: float = 1
    amount: int = 0
    keys: int = 0
    wait: int = 0


# W is walk, S switch, G gun and D the door itself; 1 works once, and R repeats.
_COLUMNS = [(kind, repeats) for kind in (WALK, USE, SHOOT, MANUAL) for repeats in (False, True)]
_ = 0
# effect, speed, amount, keys, wait, and Doom's or Boom's number for each column
_TABLE = (
    #                                      W1   WR   S1   SR   G1   GR   D1   DR
    (DOOR, 2, 0, 0, 150,                (  4,  90,  29,  63,   _,   _,   _,   1)),
    (DOOR, 8, 0, 0, 150,                (108, 105, 111, 114,   _,   _,   _, 117)),
    (DOOR, 2, 0, BLUE, 150,             (  _,   _,   _,   _,   _,   _,   _,  26)),
    (DOOR, 2, 0, YELLOW, 150,           (  _,   _,   _,   _,   _,   _,   _,  27)),
    (DOOR, 2, 0, RED, 150,              (  _,   _,   _,   _,   _,   _,   _,  28)),
    (OPEN, 2, 0, 0, 0,                  (  2,  86, 103,  61,   _,  46,  31,   _)),
    (OPEN, 8, 0, 0, 0,                  (109, 106, 112, 115,   _,   _, 118,   _)),
    (OPEN, 2, 0, BLUE, 0,               (  _,   _,   _,   _,   _,   _,  32,   _)),
    (OPEN, 2, 0, RED, 0,                (  _,   _,   _,   _,   _,   _,  33,   _)),
    (OPEN, 2, 0, YELLOW, 0,             (  _,   _,   _,   _,   _,   _,  34,   _)),
    (OPEN, 8, 0, BLUE, 0,               (  _,   _, 133,  99,   _,   _,   _,   _)),
    (OPEN, 8, 0, RED, 0,                (  _,   _, 135, 134,   _,   _,   _,   _)),
    (OPEN, 8, 0, YELLOW, 0,             (  _,   _, 137, 136,   _,   _,   _,   _)),
    (CLOSE, 2, 0, 0, 0,                 (  3,  75,  50,  42,   _,   _,   _,   _)),
    (CLOSE, 8, 0, 0, 0,                 (110, 107, 113, 116,   _,   _,   _,   _)),
    (LIFT, 4, 0, 0, 105,                ( 10,  88,  21,  62,   _,   _,   _,   _)),
    (LIFT, 8, 0, 0, 105,                (121, 120, 122, 123,   _,   _,   _,   _)),
    (SHUTTLE, 1, 0, 0, 105,             ( 53,  87, 162, 181,   _,   _,   _,   _)),
    (CRUSHER, 1, 0, 0, 0,               ( 25,  73,  49, 184,   _,   _,   _,   _)),
    (CRUSHER, 1, 0, 0, 0,               (141, 150, 165, 185,   _,   _,   _,   _)),
    (CRUSHER, 2, 0, 0, 0,               (  6,  77, 164, 183,   _,   _,   _,   _)),
    # Doors that shut for 30 seconds
    (CRUSHER, 2, 0, 0, 1050,            ( 16,  76, 175, 196,   _,   _,   _,   _)),
    (FLOOR_TO_LOWEST, 1, 0, 0, 0,       ( 38,  82,  23,  60,   _,   _,   _,   _)),
    (FLOOR_TO_LOWEST, 1, 0, 0, 0,       ( 37,  84, 159, 177,   _,   _,   _,   _)),
    (FLOOR_TO_HIGHEST, 1, 0, 0, 0,      ( 19,  83, 102,  45,   _,   _,   _,   _)),
    (FLOOR_TO_HIGHEST, 4, 8, 0, 0,      ( 36,  98,  71,  70,   _,   _,   _,   _)),
    (FLOOR_TO_NEXT, 1, 0, 0, 0,         (119, 128,  18,  69,   _,   _,   _,   _)),
    (FLOOR_TO_NEXT, 0.5, 0, 0, 0,       ( 22,  95,  20,  68,  47,   _,   _,   _)),
    (FLOOR_TO_NEXT, 4, 0, 0, 0,         (130, 129, 131, 132,   _,   _,   _,   _)),
    (FLOOR_TO_CEILING, 1, 0, 0, 0,      (  5,  91, 101,  64,  24,   _,   _,   _)),
    (FLOOR_TO_CEILING, 1, -8, 0, 0,     ( 56,  94,  55,  65,   _,   _,   _,   _)),
    (FLOOR_BY, 1, 24, 0, 0,             ( 58,  92, 161, 180,   _,   _,   _,   _)),
    (FLOOR_BY, 1, 24, 0, 0,             ( 59,  93, 160, 179,   _,   _,   _,   _)),
    (FLOOR_BY, 0.5, 24, 0, 0,           (143, 148,  15,  66,   _,   _,   _,   _)),
    (FLOOR_BY, 0.5, 32, 0, 0,           (144, 149,  14,  67,   _,   _,   _,   _)),
    (FLOOR_BY, 1, 512, 0, 0,            (142, 147, 140, 178,   _,   _,   _,   _)),
    (CEILING_TO_HIGHEST, 1, 0, 0, 0,    ( 40, 151, 166, 186,   _,   _,   _,   _)),
    (CEILING_TO_FLOOR, 1, 0, 0, 0,      (145, 152,  41,  43,   _,   _,   _,   _)),
    (CEILING_TO_FLOOR, 1, 8, 0, 0,      ( 44,  72, 167, 187,   _,   _,   _,   _)),
    (STAIRS, 0.25, 8, 0, 0,             (  8, 256,   7, 258,   _,   _,   _,   _)),
    (STAIRS, 4, 16, 0, 0,               (100, 257, 127, 259,   _,   _,   _,   _)),
    (DONUT, 0.5, 0, 0, 0,               (146, 155,   9, 191,   _,   _,   _,   _)),
    (TELEPORT, 1, 0, 0, 0,              ( 39,  97,   _,   _,   _,   _,   _,   _)),
    (TELEPORT, 1, 0, 0, 0,              (207, 208,   _,   _,   _,   _,   _,   _)),
    (EXIT, 1, 0, 0, 0,                  ( 52,   _,  11,   _, 197,   _,   _,   _)),
    (EXIT, 1, 0, 0, 0,                  (124,   _,  51,   _, 198,   _,   _,   _)),
)  # fmt: skip
# Lights, scrolling and see-through walls, skies, and teleporters for monsters alone.
_HARMLESS = (
    0, 12, 13, 17, 35, 79, 80, 81, 104, 138, 139, 156, 157, 169, 170, 171, 172, 173, 192, 193, 194,
    213, 261, 48, 85, 250, 251, 254, 255, 260, 271, 272, 125, 126, 264, 265, 266, 267, 268, 269,
)  # fmt: skip
HARMLESS = Special(WALK, True, NOTHING)
SPECIALS = dict.fromkeys(_HARMLESS, HARMLESS) | {
    number: Special(*column, *row)
    for *row, numbers in _TABLE
    for column, number in zip(_COLUMNS, numbers, strict=True)
    if number
}

_BOOM_LIFTS, _BOOM_LOCKS, _BOOM_DOORS, _BOOM_CEILINGS = 0x3400, 0x3800, 0x3C00, 0x4000
# The first is any one key, which is not followed.
_BOOM_KEYS = (None, RED, BLUE, YELLOW, RED, BLUE, YELLOW, ALL_KEYS)


def doom_special(number: int) -> Special | None:
    """None if it is not followed. Boom's generalised lifts and doors pack their fields as bits."""
    if not _BOOM_LIFTS <= number < _BOOM_CEILINGS:
        return SPECIALS.get(number)
    column, speed, delay = _COLUMNS[number & 7], 2 << (number >> 3 & 3), number >> 8 & 3
    if number >= _BOOM_DOORS:
        effect = (DOOR, OPEN, CRUSHER, CLOSE)[number >> 5 & 3]
        return Special(*column, effect, speed, wait=(35, 150, 300, 1050)[delay])
    if number >= _BOOM_LOCKS:
        keys = _BOOM_KEYS[number >> 6 & 7]
        effect = OPEN if number & 32 else DOOR
        return Special(*column, effect, speed, 0, keys, 150) if keys else None
    wait = (35, 105, 175, 350)[number >> 6 & 3]
    return None if delay else Special(*column, LIFT, speed, wait=wait)


# ZDoom's action specials, which Hexen and UDMF maps use: the effect, and a factor on the third
# argument that gives the amount. The first argument is the tag, and the second the speed.
_ACTIONS = {10: (CLOSE, 0), 11: (OPEN, 0), 12: (DOOR, 0), 13: (DOOR, 0), 249: (CRUSHER, 0)}
_ACTIONS |= {20: (FLOOR_BY, -1), 23: (FLOOR_BY, 1), 35: (FLOOR_BY, 8), 36: (FLOOR_BY, -8)}
_ACTIONS |= {21: (FLOOR_TO_LOWEST, 0), 24: (FLOOR_TO_HIGHEST, 0), 25: (FLOOR_TO_NEXT, 0)}
_ACTIONS |= {238: (FLOOR_TO_CEILING, 0), 242: (FLOOR_TO_HIGHEST, 1), 217: (STAIRS, 1)}
_ACTIONS |= {40: (CEILING_BY, -1), 41: (CEILING_BY, 1), 42: (CRUSHER, 0), 250: (DONUT, 0)}
_ACTIONS |= {60: (SHUTTLE, 0), 207: (SHUTTLE, 0), 62: (LIFT, 0), 206: (LIFT, 0)}
_ACTIONS |= {70: (TELEPORT, 0), 71: (TELEPORT, 0)} | dict.fromkeys((74, 75, 243, 244), (EXIT, 0))
# Lights, scrolling and see-through walls, the horizon, and a line's name.
_HARMLESS_ACTIONS = {0, 9, *range(100, 104), *range(109, 118), 121, 208, 221, 222, 224, 225}
_LOCKS = {0: 0, 101: ALL_KEYS, 229: ALL_KEYS}
_LOCKS |= {base + n: key for base in (1, 4, 129, 132) for n, key in enumerate((RED, BLUE, YELLOW))}


def action_special(
    number: int, arguments: list[int], trigger: int | None, repeats: bool, lock: int = 0
) -> tuple[Special | None, int]:
    """A ZDoom special and its tag. `trigger` is None if the player cannot set it off."""
    tag, speed, third, fourth = arguments[:4]
    if number in _HARMLESS_ACTIONS or (number in _ACTIONS and trigger is None):
        return HARMLESS, 0
    keys = _LOCKS.get(fourth if number == 13 else lock)
    if number not in _ACTIONS or trigger is None or keys is None:
        return None, 0
    effect, factor = _ACTIONS[number]
    if effect == EXIT:
        return Special(trigger, False, EXIT, keys=keys), 0
    if effect == TELEPORT:
        special = Special(WALK, repeats, TELEPORT, amount=tag) if trigger == WALK else None
        return special, speed if number == 70 else third
    effect = OPEN if number == 13 and not third else effect
    amount = {242: third - 128, 60: 8, 62: 8, 206: fourth, 207: fourth}.get(number, third * factor)
    wait = third * (effect in (DOOR, LIFT, SHUTTLE))
    trigger = MANUAL if trigger == USE and not tag else trigger
    return Special(trigger, repeats, effect, max(speed, 1) / 8, amount, keys, wait), tag
