"""Writing changes to a map's records back into its lumps, in the map's own format."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.doom.maps import udmf
from doom_hrl_envs.doom.maps.formats import HEXEN_RECORDS
from doom_hrl_envs.doom.maps.mapdata import MapData, map_format
from doom_hrl_envs.doom.maps.records import RECORDS
from doom_hrl_envs.doom.maps.wad import Lump

_NO_SKILL = "".join(f"skill{n}=false;" for n in range(1, 6))
# lump: its array, its kind of UDMF block, and the UDMF text for each field that may change
_EDITS = {
    "THINGS": (
        "things",
        "thing",
        {"x": "x={};", "y": "y={};", "angle": "angle={};", "flags": _NO_SKILL},
    ),
    "LINEDEFS": ("linedefs", "linedef", {"special": "special={};"}),
    "SECTORS": ("sectors", "sector", {"floor": "heightfloor={};", "ceiling": "heightceiling={};"}),
}


def edited_lumps(lumps: Sequence[Lump], before: MapData, after: MapData) -> tuple[Lump, ...]:
    """Things may have moved, and sectors too. Flags and specials may only have become 0."""
    by_name, kind = dict(lumps), map_format(lumps)
    texts: dict[tuple[str, int], str] = {}
    for lump, (part, block, fields) in _EDITS.items():
        old, new = getattr(before, part), getattr(after, part)
        layout: Any = (RECORDS | HEXEN_RECORDS if kind == "Hexen" else RECORDS)[lump]
        own = new.copy() if kind == "UDMF" else np.frombuffer(by_name[lump], layout).copy()
        for name, text in fields.items():
            for index in np.flatnonzero(old[name] != new[name]).tolist():
                own[name][index] = value = new[name][index]
                texts[block, index] = texts.get((block, index), "") + text.format(value)
        by_name[lump] = own.tobytes()
    if kind == "UDMF":
        by_name["TEXTMAP"] = udmf.with_fields(by_name["TEXTMAP"], texts)
    return tuple(Lump(name, by_name[name]) for name, _ in lumps)
