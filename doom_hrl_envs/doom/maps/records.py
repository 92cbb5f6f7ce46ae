"""The records of the Doom format, in which a map of any format is held."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from doom_hrl_envs.doom.maps.specials import Special, doom_special
from doom_hrl_envs.doom.maps.wad import WadError

NO_SIDE = 0xFFFF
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
    """`actions` has the line specials of a Hexen or UDMF map that Doom has no number for."""

    things: np.ndarray
    linedefs: np.ndarray
    sidedefs: np.ndarray
    vertexes: np.ndarray
    sectors: np.ndarray
    thing_ids: np.ndarray
    actions: Mapping[int, Special]

    def special(self, number: int) -> Special | None:
        """None if it is not followed."""
        return self.actions.get(number) or doom_special(number)

    def specials(self) -> dict[int, Special | None]:
        """Those of the map's lines, by number."""
        return {n: self.special(n) for n in np.unique(self.linedefs["special"]).tolist()}

    def has_effect(self, *effects: int) -> np.ndarray:
        """A flag for each line."""
        numbers = [n for n, one in self.specials().items() if one and one.effect in effects]
        return np.isin(self.linedefs["special"], numbers)


def records(by_name: dict[str, bytes], name: str, fields: Any, source: str) -> np.ndarray:
    record = np.dtype(fields)
    data = by_name.get(name)
    if not data:
        raise WadError(f"{source} is damaged: its {name} lump is missing or empty")
    if len(data) % record.itemsize:
        raise WadError(f"{source} is damaged: its {name} lump ends inside a record")
    return np.frombuffer(data, record)
