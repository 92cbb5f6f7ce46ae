"""Hexen and UDMF maps, turned into the Doom format's records.

Places are rounded to whole units. A ZDoom line special gets Doom's number for the same thing, or
else a number of its own from FIRST_ACTION on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.doom.maps import specials, udmf
from doom_hrl_envs.doom.maps.records import NO_SIDE, RECORDS, MapData, records
from doom_hrl_envs.doom.maps.specials import SHOOT, USE, WALK, Special
from doom_hrl_envs.doom.maps.wad import Lump, WadError

# A special that is not followed has its ZDoom number added to UNKNOWN.
FIRST_ACTION, UNKNOWN = 0x8000, 0xF000
HEXEN_RECORDS = {
    "THINGS": [
        ("id", "<u2"), ("x", "<i2"), ("y", "<i2"), ("z", "<i2"), ("angle", "<i2"),
        ("type", "<u2"), ("flags", "<u2"), ("action", "V6"),
    ],
    "LINEDEFS": [
        ("start", "<u2"), ("end", "<u2"), ("flags", "<u2"), ("special", "u1"),
        ("arguments", "u1", (5,)), ("front", "<u2"), ("back", "<u2"),
    ],
}  # fmt: skip
_NUMBERS = {special: number for number, special in reversed(specials.SPECIALS.items())}
_HEXEN_TRIGGERS = (WALK, USE, None, SHOOT, USE, None, USE, None)
_UDMF_TRIGGERS = {"playeruse": USE, "playercross": WALK, "anycross": WALK, "impact": SHOOT}
_LINE_FLAGS = {"blocking": 1, "blockplayers": 1, "blockeverything": 1, "blockmonsters": 2}
_LINE_FLAGS |= {"twosided": 4, "blocksound": 64}
_THING_FLAGS = {"skill1": 1, "skill2": 1, "skill3": 2, "skill4": 4, "skill5": 4, "ambush": 8}
_NOT_SINGLE = 16


def read_hexen(lumps: Sequence[Lump], source: str) -> MapData:
    found = {
        name: records(dict(lumps), name, fields, source)
        for name, fields in (RECORDS | HEXEN_RECORDS).items()
    }
    own_things, own_lines, sectors = found["THINGS"], found["LINEDEFS"], found["SECTORS"].copy()
    things, lines = (_alike(found[name], name) for name in HEXEN_RECORDS)
    things["flags"] = own_things["flags"] & 15 | _NOT_SINGLE * (own_things["flags"] & 0x100 == 0)
    lines["flags"] = own_lines["flags"] & 0x1FF | (own_lines["flags"] >= 0x4000)
    actions: dict[Special, int] = {}
    for index in np.flatnonzero(own_lines["special"]):
        number, flags = int(own_lines["special"][index]), int(own_lines["flags"][index])
        how = (_HEXEN_TRIGGERS[flags >> 10 & 7], bool(flags & 0x200))
        arguments = own_lines["arguments"][index].tolist()
        lines["special"][index], lines["tag"][index] = _numbered(actions, number, arguments, *how)
    sectors["special"] = [_sector_special(number) for number in sectors["special"].tolist()]
    parts = (things, lines, found["SIDEDEFS"], found["VERTEXES"], sectors)
    return MapData(*parts, own_things["id"], {number: one for one, number in actions.items()})


def read_udmf(lumps: Sequence[Lump], source: str) -> MapData:
    if len(text := dict(lumps)["TEXTMAP"]) > udmf.MAX_BYTES:
        raise WadError(f"{source} is too large: its TEXTMAP is over {udmf.MAX_BYTES:,} bytes")
    header, blocks, _ = udmf.parse_textmap(text)
    is_doom = header.get("namespace") in ('"doom"', '"zdoomtranslated"')
    if len(blocks["sidedef"]) >= NO_SIDE:
        raise WadError(f"{source} is too large: it has over {NO_SIDE - 1:,} sidedefs")
    actions: dict[Special, int] = {}
    try:
        rows = (
            [_thing(block) for block in blocks["thing"]],
            [_line(block, None if is_doom else actions) for block in blocks["linedef"]],
            [_side(block) for block in blocks["sidedef"]],
            [(_whole(block["x"]), _whole(block["y"])) for block in blocks["vertex"]],
            [_sector(block, is_doom) for block in blocks["sector"]],
        )
        parts = [np.array(*pair) for pair in zip(rows, RECORDS.values(), strict=True)]
        ids = np.array([_field(block, "id") for block in blocks["thing"]], np.int32)
    except (KeyError, ValueError, OverflowError) as error:
        raise WadError(f"{source} is damaged: a TEXTMAP field is bad or missing: {error}") from None
    things, lines, sides, vertexes, sectors = parts
    numbered = {number: one for one, number in actions.items()}
    return MapData(things, lines, sides, vertexes, sectors, ids, numbered)


def _alike(own: np.ndarray, lump: str) -> np.ndarray:
    converted = np.zeros(len(own), RECORDS[lump])
    for name in {*(own.dtype.names or ())} & {*(converted.dtype.names or ())}:
        converted[name] = own[name]
    return converted


def _numbered(actions: dict[Special, int], number: int, *given: Any) -> tuple[int, int]:
    special, tag = specials.action_special(number, *given)
    if special is None or len(actions) >= UNKNOWN - FIRST_ACTION:
        return UNKNOWN + number % 0x1000, 0
    if special in _NUMBERS:
        return _NUMBERS[special], tag
    return actions.setdefault(special, FIRST_ACTION + len(actions)), tag


def _sector_special(number: int) -> int:
    """ZDoom has Doom's specials from 65 on, its own lights below, and Boom's bits from 256 on."""
    own, bits = number & 0xFF, number >> 8 << 5
    if own <= 4 or 65 <= own <= 81:
        return (own - 64) * (own > 4) | bits
    return UNKNOWN + own


def _whole(text: str) -> int:
    return int(text, 16) if "x" in text else round(float(text))


def _field(block: dict[str, str], name: str, default: int = 0) -> int:
    return _whole(block[name]) if name in block else default


def _flags(block: dict[str, str], bits: dict[str, int]) -> int:
    return sum({bit for name, bit in bits.items() if block.get(name) == "true"})


def _texture(block: dict[str, str], part: str) -> bytes:
    return block.get(f"texture{part}", "-").strip('"').encode("latin-1").upper()[:8]


def _thing(block: dict[str, str]) -> tuple:
    flags = _flags(block, _THING_FLAGS) | _NOT_SINGLE * (block.get("single") != "true")
    place = (_whole(block["x"]), _whole(block["y"]), _field(block, "angle") % 360)
    return (*place, _whole(block["type"]), flags)


def _line(block: dict[str, str], actions: dict[Special, int] | None) -> tuple:
    """Without `actions`, the specials are Doom's."""
    special, tag = _field(block, "special"), max(_field(block, "id", _field(block, "arg0")), 0)
    if actions is not None:
        trigger = next((n for name, n in _UDMF_TRIGGERS.items() if block.get(name) == "true"), None)
        arguments = [_field(block, f"arg{n}") for n in range(4)]
        how = (trigger, block.get("repeatspecial") == "true", _field(block, "locknumber"))
        special, tag = _numbered(actions, special, arguments, *how)
    back = _field(block, "sideback", -1)
    sides = (_whole(block["sidefront"]), NO_SIDE if back < 0 else back)
    ends = (_whole(block["v1"]), _whole(block["v2"]))
    return (*ends, _flags(block, _LINE_FLAGS), special, tag, *sides)


def _side(block: dict[str, str]) -> tuple:
    textures = (_texture(block, part) for part in ("top", "bottom", "middle"))
    return (_field(block, "offsetx"), _field(block, "offsety"), *textures, _whole(block["sector"]))


def _sector(block: dict[str, str], is_doom: bool) -> tuple:
    special = _field(block, "special") if is_doom else _sector_special(_field(block, "special"))
    if (damage := _field(block, "damageamount")) > 0:
        special = 7 if damage < 8 else 5 if damage < 15 else 16
    heights = (_field(block, "heightfloor"), _field(block, "heightceiling"))
    flats = (_texture(block, "floor"), _texture(block, "ceiling"))
    return (*heights, *flats, 0, special, max(_field(block, "id"), 0))
