"""A script that runs inside the engine and reports the keys held and the switches thrown.

ViZDoom has no variable for either, and its lists of objects and sectors cost more than a frame.
The script is assembled here as ZDoom's ACS bytecode. It only reads, unless told to give a key.
"""

import struct

from doom_hrl_envs.doom.maps.unlocks import KEYS
from doom_hrl_envs.doom.maps.wad import Lump

# The last of the global variables that ViZDoom shows, as maps use the first ones.
VARIABLE = 60
_LIBRARY = "STARDOOM"
_KEYS_SCRIPT, _SWITCH_SCRIPT, _GIVE_SCRIPT = 31_901, 31_902, 31_903
_ON_CALL, _ON_ENTRY = 0, 4
_HEADER_BYTES = 8

# Instructions, which work on a stack. An operand follows its instruction.
_END, _PUSH, _ADD, _MULTIPLY, _EQUAL, _EITHER = 1, 3, 14, 16, 19, 71
_SET_LOCAL, _GET_LOCAL, _GO, _GO_IF, _WAIT = 25, 28, 52, 53, 56
_SET_GLOBAL, _OR_GLOBAL, _OWN_STRING = 181, 308, 225
_GIVE, _COUNT_HELD, _FLOOR_OF_TAG, _CEILING_OF_TAG = 143, 147, 261, 262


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
    scripts = struct.pack("<hHII", _KEYS_SCRIPT, _ON_ENTRY, _HEADER_BYTES, 0)
    scripts += struct.pack("<hHII", _SWITCH_SCRIPT, _ON_CALL, switch_at, 2)
    scripts += struct.pack("<hHII", _GIVE_SCRIPT, _ON_CALL, give_at, 1)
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


def _strings(names: list[str]) -> bytes:
    table, text = [0, len(names), 0], b""
    for name in names:
        table.append(4 * (3 + len(names)) + len(text))
        text += name.encode() + b"\0"
    return struct.pack(f"<{len(table)}I", *table) + text + bytes(-len(text) % 4)


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack("<4sI", name, len(content)) + content
