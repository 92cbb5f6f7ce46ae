"""A Doom-format map's lumps as checked arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from doom_hrl_envs.doom.maps.wad import Lump, WadError

NO_SIDE = 0xFFFF
PLAYER_START = 1
# By switch, by walking and, in Boom, by shooting.
EXIT_SPECIALS = (11, 51, 52, 124, 197, 198)

RECORDS = {
    "THINGS": [("x", "<i2"), ("y", "<i2"), ("angle", "<i2"), ("type", "<u2"), ("flags", "<u2")],
    "LINEDEFS": [
        (field, "<u2") for field in ("start", "end", "flags", "special", "tag", "front", "back")
    ],
    "SIDEDEFS": [
        ("x_offset", "<i2"), ("y_offset", "<i2"),
        ("upper", "S8"), ("lower", "S8"), ("middle", "S8"), ("sector", "<u2"),
    ],
    "VERTEXES": [("x", "<i2"), ("y", "<i2")],
    "SECTORS": [
        ("floor", "<i2"), ("ceiling", "<i2"), ("floor_flat", "S8"), ("ceiling_flat", "S8"),
        ("light", "<i2"), ("special", "<u2"), ("tag", "<u2"),
    ],
}  # fmt: skip


@dataclass(frozen=True)
class MapData:
    things: np.ndarray
    linedefs: np.ndarray
    sidedefs: np.ndarray
    vertexes: np.ndarray
    sectors: np.ndarray


def map_format(lumps: Sequence[Lump]) -> str:
    names = {lump.name for lump in lumps}
    return "UDMF" if "TEXTMAP" in names else "Hexen" if "BEHAVIOR" in names else "Doom"


def parse_map(lumps: Sequence[Lump], source: str) -> MapData:
    if (found := map_format(lumps)) != "Doom":
        raise WadError(f"{source} is a {found}-format map; geometry needs the Doom format")
    by_name = dict(lumps)
    data = MapData(*(records(by_name, *kind, source) for kind in RECORDS.items()))
    lines = data.linedefs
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


def records(by_name: dict[str, bytes], name: str, fields: Any, source: str) -> np.ndarray:
    record = np.dtype(fields)
    data = by_name.get(name)
    if not data:
        raise WadError(f"{source} is damaged: its {name} lump is missing or empty")
    if len(data) % record.itemsize:
        raise WadError(f"{source} is damaged: its {name} lump ends inside a record")
    return np.frombuffer(data, record)
