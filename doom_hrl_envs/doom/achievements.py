"""An episode's achievements: their names, and what a map offers of them."""

import functools
import math
from typing import Any

import numpy as np

from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.mapdata import map_format, parse_map
from doom_hrl_envs.doom.maps.rooms import EXIT_ROOM, FIRST_ROOM, Rooms

ACHIEVEMENTS = (
    "left_first_room",
    "opened_door",
    *(f"{colour}_key" for colour in unlocks.KEY_COLOURS),
    *(f"{colour}_lock" for colour in unlocks.KEY_COLOURS),
    "pulled_switch",
    "took_weapon",
    "first_kill",
    "reached_exit_room",
    "exit",
)
NOT_YET = -1
# Sets of achievements are the bits of a number. A key's or lock's is its unlock times the first.
LEFT_FIRST_ROOM, OPENED_DOOR, FIRST_KEY, FIRST_LOCK = 1, 2, 4, 32
PULLED_SWITCH, TOOK_WEAPON, FIRST_KILL, REACHED_EXIT_ROOM, EXITED = (1 << n for n in range(8, 13))


def of_place(rooms: int, done: int) -> int:
    """Those shown by standing in `rooms`, with the unlocks `done`."""
    return (
        LEFT_FIRST_ROOM * (rooms & FIRST_ROOM == 0)
        | REACHED_EXIT_ROOM * (rooms & EXIT_ROOM != 0)
        | FIRST_KEY * (done & unlocks.ALL_KEYS)
        | PULLED_SWITCH * (done > unlocks.ALL_KEYS)
    )


def stamped(steps: tuple[int, ...], new: int, step: int) -> tuple[int, ...]:
    """The step of each achievement, once those in `new` have happened on `step`."""
    return tuple(step if new >> bit & 1 else old for bit, old in enumerate(steps))


def achievement_columns(steps: np.ndarray) -> dict[str, Any]:
    """`info["achievements"]` for a batch, from [envs, achievements]."""
    return dict(zip(ACHIEVEMENTS, steps.T, strict=True))


class MapFeatures:
    """What the engine's achievements need of a map. Only the Doom format gives rooms and doors."""

    def __init__(self, game_map: GameMap) -> None:
        self._data = self._rooms = None
        self._doors: list[tuple[int, ...]] = []
        if map_format(lumps := game_map.lumps()) != "Doom":
            return
        self._data = data = parse_map(lumps, f"map {game_map.name}")
        self._rooms = Rooms(data)
        for line in data.linedefs[np.isin(data.linedefs["special"], list(unlocks.DOORS))]:
            (x1, y1), (x2, y2) = data.vertexes[[line["start"], line["end"]]].tolist()
            self._doors.append((x1, y1, x2 - x1, y2 - y1, unlocks.DOORS[line["special"]].keys))

    def rooms_at(self, x: float, y: float) -> int:
        return self._rooms.at(x, y) if self._rooms else FIRST_ROOM

    def of_press(self, x: float, y: float, degrees: float, done: int) -> int:
        """The achievements of pressing use."""
        dx, dy = (USE_RANGE * part(math.radians(degrees)) for part in (math.cos, math.sin))
        for x1, y1, width, height, keys in self._doors:
            side, closing = (x - x1) * height - (y - y1) * width, dy * width - dx * height
            if 0 < side < closing and 0 <= (x - x1) * dy - (y - y1) * dx <= closing:
                return 0 if keys & ~done else OPENED_DOOR | FIRST_LOCK * keys
        return 0

    def offered(self, skill: int, has_monsters: bool) -> list[str]:
        """The achievements whose things or lines are on the map."""
        assert self._data is not None and self._rooms is not None
        types = set(things.present(self._data.things, skill)["type"].tolist())
        keys = sum({unlock for kind, (_, unlock) in unlocks.KEYS.items() if kind in types})
        found = LEFT_FIRST_ROOM * (not (self._rooms.of_sectors & FIRST_ROOM).all())
        found |= FIRST_KEY * keys | PULLED_SWITCH * bool(unlocks.unlocks_of_tags(self._data))
        found |= (REACHED_EXIT_ROOM | EXITED) * bool((self._rooms.of_sectors & EXIT_ROOM).any())
        found |= TOOK_WEAPON * bool(types & things.WEAPONS.keys())
        found |= FIRST_KILL * (has_monsters and bool(types & things.MONSTERS.keys()))
        for *_, needs in self._doors:
            found |= 0 if needs & ~keys else OPENED_DOOR | FIRST_LOCK * needs
        return [name for bit, name in enumerate(ACHIEVEMENTS) if found >> bit & 1]


features_of = functools.lru_cache(maxsize=256)(MapFeatures)
