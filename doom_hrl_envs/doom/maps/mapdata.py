"""A map's lumps as checked arrays, whatever their format: Doom, Hexen or UDMF."""

from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.doom.maps import formats
from doom_hrl_envs.doom.maps.records import NO_SIDE, RECORDS, MapData, records
from doom_hrl_envs.doom.maps.wad import Lump, WadError

PLAYER_START = 1

__all__ = ["NO_SIDE", "PLAYER_START", "RECORDS", "MapData", "map_format", "parse_map"]


def map_format(lumps: Sequence[Lump]) -> str:
    names = {lump.name for lump in lumps}
    return "UDMF" if "TEXTMAP" in names else "Hexen" if "BEHAVIOR" in names else "Doom"


def parse_map(lumps: Sequence[Lump], source: str) -> MapData:
    """Refuses a map that is damaged or has no start. `source` names it in the error."""
    readers = {"Doom": _read_doom, "Hexen": formats.read_hexen, "UDMF": formats.read_udmf}
    data = readers[map_format(lumps)](lumps, source)
    if not len(lines := data.linedefs):
        raise WadError(f"{source} is damaged: it has no lines")
    references = {
        "vertex": (np.concatenate([lines["start"], lines["end"]]), len(data.vertexes)),
        "sidedef": (
            np.concatenate([lines["front"], lines["back"][lines["back"] != NO_SIDE]]),
            len(data.sidedefs),
        ),
        "sector": (data.sidedefs["sector"], len(data.sectors)),
    }
    for kind, (indices, count) in references.items():
        if indices.max() >= count:
            raise WadError(f"{source} is damaged: it refers to {kind} {indices.max()} of {count}")
    if PLAYER_START not in data.things["type"]:
        raise WadError(f"{source} has no start for player 1")
    return data


def _read_doom(lumps: Sequence[Lump], source: str) -> MapData:
    things, lines, sides, vertexes, sectors = (
        records(dict(lumps), *kind, source) for kind in RECORDS.items()
    )
    return MapData(things, lines, sides, vertexes, sectors, np.zeros(len(things), int), {})
