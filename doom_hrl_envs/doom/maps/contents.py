"""The things and exits of a map in any format: Doom, Hexen or UDMF."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.maps.mapdata import parse_map
from doom_hrl_envs.doom.maps.specials import EXIT
from doom_hrl_envs.doom.maps.wad import Lump


class Contents(NamedTuple):
    thing_types: frozenset[int]
    exits: np.ndarray  # [lines, 2 ends, 2 axes], in map units


def read_contents(lumps: Sequence[Lump], source: str) -> Contents:
    """Refuses a map that is damaged or has no start. `source` names it in the error."""
    data = parse_map(lumps, source)
    points = np.column_stack([data.vertexes["x"], data.vertexes["y"]]).astype(float)
    exits = data.linedefs[data.has_effect(EXIT)]
    ends = np.column_stack([exits["start"], exits["end"]])
    return Contents(frozenset(data.things["type"].tolist()), points[ends])


def distance_to_exit(exits: np.ndarray, x: float, y: float) -> float:
    """The straight line to the nearest point of an exit; infinite if there is none."""
    starts, spans = exits[:, 0] - (x, y), exits[:, 1] - exits[:, 0]
    along = (-(starts * spans).sum(1) / np.maximum((spans**2).sum(1), 1e-9)).clip(0, 1)
    return float(np.hypot(*(starts + along[:, None] * spans).T).min(initial=np.inf))
