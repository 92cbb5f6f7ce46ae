"""The things and exits of a map in any format: Doom, Hexen or UDMF."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.maps.mapdata import (
    EXIT_SPECIALS,
    PLAYER_START,
    map_format,
    parse_map,
    records,
)
from doom_hrl_envs.doom.maps.wad import Lump, WadError

# Teleport_NewMap, Teleport_EndGame, Exit_Normal and Exit_Secret.
_HEXEN_EXITS = (74, 75, 243, 244)
_HEXEN_THING = np.dtype([("place", "V10"), ("type", "<u2"), ("rest", "V8")])
_HEXEN_LINE = np.dtype(
    [("start", "<u2"), ("end", "<u2"), ("flags", "<u2"), ("special", "u1"), ("rest", "V9")]
)
_VERTEX = np.dtype([("x", "<i2"), ("y", "<i2")])
_UDMF_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\]|\\.)*"?|[{};]|[\w.+-]+""", re.S)


class Contents(NamedTuple):
    thing_types: frozenset[int]
    exits: np.ndarray  # [lines, 2 ends, 2 axes], in map units


def read_contents(lumps: Sequence[Lump], source: str) -> Contents:
    """Refuses a map that is damaged or has no start. `source` names it in the error."""
    read = {"Doom": _doom, "Hexen": _hexen, "UDMF": _udmf}[map_format(lumps)]
    types, vertexes, ends = read(lumps, source)
    if PLAYER_START not in types:
        raise WadError(f"{source} has no start for player 1")
    if not all(0 <= end < len(vertexes) for pair in ends for end in pair):
        raise WadError(f"{source} is damaged: an exit refers to a vertex that it lacks")
    exits = [[vertexes[end] for end in pair] for pair in ends]
    return Contents(frozenset(types), np.array(exits, float).reshape(-1, 2, 2))


def distance_to_exit(exits: np.ndarray, x: float, y: float) -> float:
    """The straight line to the nearest point of an exit; infinite if there is none."""
    starts, spans = exits[:, 0] - (x, y), exits[:, 1] - exits[:, 0]
    along = (-(starts * spans).sum(1) / np.maximum((spans**2).sum(1), 1e-9)).clip(0, 1)
    return float(np.hypot(*(starts + along[:, None] * spans).T).min(initial=np.inf))


def _doom(lumps: Sequence[Lump], source: str) -> tuple[list, list, list]:
    data = parse_map(lumps, source)
    exits = data.linedefs[np.isin(data.linedefs["special"], EXIT_SPECIALS)]
    return data.things["type"].tolist(), data.vertexes.tolist(), exits[["start", "end"]].tolist()


def _hexen(lumps: Sequence[Lump], source: str) -> tuple[list, list, list]:
    kinds = {"THINGS": _HEXEN_THING, "VERTEXES": _VERTEX, "LINEDEFS": _HEXEN_LINE}
    things, vertexes, lines = (records(dict(lumps), *kind, source) for kind in kinds.items())
    exits = lines[np.isin(lines["special"], _HEXEN_EXITS)]
    return things["type"].tolist(), vertexes.tolist(), exits[["start", "end"]].tolist()


def _udmf(lumps: Sequence[Lump], source: str) -> tuple[list, list, list]:
    header, blocks = _udmf_blocks(dict(lumps)["TEXTMAP"].decode("latin-1").lower())
    has_doom_specials = header.get("namespace") in ('"doom"', '"zdoomtranslated"')
    specials = EXIT_SPECIALS if has_doom_specials else _HEXEN_EXITS
    try:
        types = [int(thing["type"], 0) for thing in blocks["thing"]]
        vertexes = [(float(vertex["x"]), float(vertex["y"])) for vertex in blocks["vertex"]]
        exits = [line for line in blocks["linedef"] if int(line.get("special", "0"), 0) in specials]
        return types, vertexes, [(int(line["v1"], 0), int(line["v2"], 0)) for line in exits]
    except (KeyError, ValueError) as error:
        raise WadError(f"{source} is damaged: a TEXTMAP field is bad or missing: {error}") from None


def _udmf_blocks(text: str) -> tuple[dict[str, str], dict[str, list[dict[str, str]]]]:
    """The fields outside any block, and those of each thing, vertex and linedef."""
    header: dict[str, str] = {}
    blocks: dict[str, list[dict[str, str]]] = {"thing": [], "vertex": [], "linedef": []}
    fields, words = header, list[str]()
    for token in _UDMF_TOKEN.findall(text):
        if token not in "{};":
            words += [token] * (token[0] != "/")
            continue
        if token == "{" and words:
            blocks.get(words[-1], []).append(fields := {})
        elif token == ";" and len(words) > 1:
            fields[words[-2]] = words[-1]
        elif token == "}":
            fields = header
        words = []
    return header, blocks
