"""A script that runs inside the engine and reports the keys held and the switches thrown.

ViZDoom has no variable for either, and its lists of objects and sectors cost more than a frame.
The script is assembled here as ZDoom's ACS bytecode. It only reads, unless told to give a key.
When asked, it also reports the heights of sectors that move.
"""

import struct

from doom_hrl_envs.doom.maps.unlocks import KEYS
from doom_hrl_envs.doom.maps.wad import Lump

# The last of the global variables that ViZDoom shows, as maps use the first ones.
VARIABLE = 60
# The number of height reports so far, and the latest of them, the newest first. A step can carry
# no more, so that others wait for a later one.
REPORT_COUNT, REPORTS = 59, range(58, 34, -1)
_LIBRARY = "STARDOOM"
_KEYS_SCRIPT, _SWITCH_SCRIPT, _GIVE_SCRIPT, _HEIGHTS_SCRIPT = 31_901, 31_902, 31_903, 31_904
_ON_CALL, _ON_ENTRY = 0, 4
_HEADER_BYTES = 8

# Instructions, which work on a stack. An operand follows its instruction.
_END, _PUSH, _ADD, _MULTIPLY, _EQUAL, _EITHER = 1, 3, 14, 16, 19, 71
_SET_LOCAL, _GET_LOCAL, _GO, _GO_IF, _WAIT = 25, 28, 52, 53, 56
_SET_GLOBAL, _OR_GLOBAL, _OWN_STRING = 181, 308, 225
_GIVE, _COUNT_HELD, _FLOOR_OF_TAG, _CEILING_OF_TAG = 143, 147, 261, 262
_SUBTRACT, _DIVIDE, _REMAINDER, _AT_LEAST, _AND, _OR, _SHIFT_RIGHT = 15, 17, 18, 24, 72, 73, 77
_SET_OWN, _GET_OWN, _GET_GLOBAL, _WAIT_FOR, _CLOCK = 26, 29, 182, 55, 93
_MOST_TICS = 64


def report_command(sector: int, x: int, y: int, tics: int) -> str:
    """The console command after which the sector at (x, y) reports at the end of every step."""
    return f"puke -{_HEIGHTS_SCRIPT} {x} {y} {sector * _MOST_TICS + tics}"


def read_report(report: int) -> tuple[int, int, int]:
    """The sector, 0 for its floor or 1 for its ceiling, and that one's height."""
    return report >> 17 & 0x7FFF, report >> 16 & 1, (report + 0x8000 & 0xFFFF) - 0x8000


def watch_command(tag: int, unlock: int) -> str:
    """The console command after which `unlock` is set as soon as the tag's sector moves."""
    return f"puke -{_SWITCH_SCRIPT} {tag} {unlock}"


def give_commands(unlocks: int) -> list[str]:
    """The console commands that give the player the keys among `unlocks`."""
    keys = enumerate(KEYS.values())
    return [f"puke -{_GIVE_SCRIPT} {string}" for string, (_, unlock) in keys if unlock & unlocks]


def watcher_lumps() -> list[Lump]:
    keys = _keys_script(_HEADER_BYTES)
    switch_at = _HEADER_BYTES + 4 * len(keys)
    words = keys + _switch_script(switch_at)
    give_at = _HEADER_BYTES + 4 * len(words)
    words += [_GET_LOCAL, 0, _OWN_STRING, _PUSH, 1, _GIVE, _END]
    heights_at = _HEADER_BYTES + 4 * len(words)
    words += _heights_script(heights_at)
    scripts = struct.pack("<hHII", _KEYS_SCRIPT, _ON_ENTRY, _HEADER_BYTES, 0)
    scripts += struct.pack("<hHII", _SWITCH_SCRIPT, _ON_CALL, switch_at, 2)
    scripts += struct.pack("<hHII", _GIVE_SCRIPT, _ON_CALL, give_at, 1)
    scripts += struct.pack("<hHII", _HEIGHTS_SCRIPT, _ON_CALL, heights_at, 3)
    code = struct.pack(f"<4sI{len(words)}i", b"ACSE", _HEADER_BYTES + 4 * len(words), *words)
    code += _chunk(b"SPTR", scripts) + _chunk(b"STRL", _strings([n for n, _ in KEYS.values()]))
    library = [Lump("A_START", b""), Lump(_LIBRARY, code), Lump("A_END", b"")]
    return [Lump("LOADACS", _LIBRARY.encode()), *library]


def _keys_script(start: int) -> list[int]:
    words = [_PUSH, 0, _SET_GLOBAL, VARIABLE]
    loop = start + 4 * len(words)
    for string, (_, unlock) in enumerate(KEYS.values()):
        words += [_PUSH, string, _OWN_STRING, _COUNT_HELD, _PUSH, 0, _EITHER]
        words += [_PUSH, unlock, _MULTIPLY, _OR_GLOBAL, VARIABLE]
    return [*words, _WAIT, 1, _GO, loop]


def _switch_script(start: int) -> list[int]:
    tag, unlock, first_heights = range(3)
    place = [_GET_LOCAL, tag, _PUSH, 0, _PUSH, 0]
    heights = [*place, _FLOOR_OF_TAG, *place, _CEILING_OF_TAG, _ADD]
    words = [*heights, _SET_LOCAL, first_heights]
    loop = start + 4 * len(words)
    words += [_WAIT, 1, *heights, _GET_LOCAL, first_heights, _EQUAL, _GO_IF, loop]
    return [*words, _GET_LOCAL, unlock, _OR_GLOBAL, VARIABLE, _END]


def _heights_script(start: int) -> list[int]:
    x, y, packed, height, *reported = range(6)
    last_tic, reports_then = range(2)  # shared by all the sectors' scripts
    period = [_GET_LOCAL, packed, _PUSH, _MOST_TICS, _REMAINDER]
    place, low_bits = [_PUSH, 0, _GET_LOCAL, x, _GET_LOCAL, y], [_PUSH, 0xFFFF, _AND]
    reads = [
        [*place, read, _PUSH, 16, _SHIFT_RIGHT, *low_bits]
        for read in (_FLOOR_OF_TAG, _CEILING_OF_TAG)
    ]
    words = [*reads[0], _SET_LOCAL, reported[0], *reads[1], _SET_LOCAL, reported[1]]
    words += [*period, _PUSH, 1, _SUBTRACT, _WAIT_FOR]
    loop = start + 4 * len(words)

    def unless(test: list[int], body: list[int], at: int) -> list[int]:
        return [*test, _GO_IF, at + 4 * (len(test) + 2 + len(body)), *body]

    note_tic = [_CLOCK, _SET_OWN, last_tic, _GET_GLOBAL, REPORT_COUNT, _SET_OWN, reports_then]
    words += unless([_CLOCK, _GET_OWN, last_tic, _EQUAL], note_tic, loop)
    for plane, read in enumerate(reads):
        test = [*read, _SET_LOCAL, height, _GET_LOCAL, height, _GET_LOCAL, reported[plane], _EQUAL]
        test += [_GET_GLOBAL, REPORT_COUNT, _GET_OWN, reports_then, _SUBTRACT]
        test += [_PUSH, len(REPORTS), _AT_LEAST, _EITHER]
        body = [word for n in REPORTS[:0:-1] for word in (_GET_GLOBAL, n + 1, _SET_GLOBAL, n)]
        body += [_GET_LOCAL, packed, _PUSH, _MOST_TICS, _DIVIDE, _PUSH, 1 << 17, _MULTIPLY]
        body += [_PUSH, plane << 16, _OR, _GET_LOCAL, height, _OR, _SET_GLOBAL, REPORTS[0]]
        body += [_GET_GLOBAL, REPORT_COUNT, _PUSH, 1, _ADD, _SET_GLOBAL, REPORT_COUNT]
        body += [_GET_LOCAL, height, _SET_LOCAL, reported[plane]]
        words += unless(test, body, start + 4 * len(words))
    return [*words, *period, _WAIT_FOR, _GO, loop]


def _strings(names: list[str]) -> bytes:
    table, text = [0, len(names), 0], b""
    for name in names:
        table.append(4 * (3 + len(names)) + len(text))
        text += name.encode() + b"\0"
    return struct.pack(f"<{len(table)}I", *table) + text + bytes(-len(text) % 4)


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack("<4sI", name, len(content)) + content
