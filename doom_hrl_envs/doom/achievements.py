"""An episode's achievements: their names, and what a map offers of them."""

import functools
import math
from typing import Any

import numpy as np

from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.maps import specials, things, unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.doom.maps.mapdata import NO_SIDE
from doom_hrl_envs.doom.maps.movers import has_movers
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
    """What the engine's achievements need of a map. `shown` are the unlocks that prove one."""

    def __init__(self, game_map: GameMap) -> None:
        self._data = data = data_of(game_map)
        self._rooms, self._has_movers = Rooms(data), has_movers(game_map)
        # With movers, a line that was walked over may set an unlock too.
        self.shown = unlocks.ALL_KEYS if self._has_movers else -1
        # Each line to press: its start and extent, the keys that it needs, and its achievement.
        self._tools: list[tuple[int, ...]] = []
        for line in data.linedefs[data.linedefs["special"] > 0]:
            special = data.special(int(line["special"]))
            if special and (deed := self._deed_of(line, special)):
                (x1, y1), (x2, y2) = data.vertexes[[line["start"], line["end"]]].tolist()
                self._tools.append((x1, y1, x2 - x1, y2 - y1, special.keys, deed))

    def _deed_of(self, line: np.void, special: specials.Special) -> int:
        if (
            special.trigger not in (specials.USE, specials.MANUAL)
            or special.effect == specials.EXIT
        ):
            return 0
        is_own = special.trigger == specials.MANUAL
        if self._has_movers and line["back"] != NO_SIDE:
            is_own |= (
                self._data.sectors["tag"][self._data.sidedefs["sector"][line["back"]]]
                == line["tag"]
            )
        if is_own and special.effect in (specials.DOOR, specials.OPEN):
            return OPENED_DOOR
        return PULLED_SWITCH * self._has_movers

    def rooms_at(self, x: float, y: float) -> int:
        return self._rooms.at(x, y)

    def of_press(self, x: float, y: float, degrees: float, done: int) -> int:
        """The achievements of pressing use."""
        dx, dy = (USE_RANGE * part(math.radians(degrees)) for part in (math.cos, math.sin))
        for x1, y1, width, height, keys, deed in self._tools:
            side, closing = (x - x1) * height - (y - y1) * width, dy * width - dx * height
            if 0 < side < closing and 0 <= (x - x1) * dy - (y - y1) * dx <= closing:
                return 0 if keys & ~done else deed | FIRST_LOCK * keys
        return 0

    def offered(self, skill: int, has_monsters: bool) -> list[str]:
        """The achievements whose things or lines are on the map."""
        types = set(things.present(self._data.things, skill)["type"].tolist())
        keys = sum({unlock for kind, (_, unlock) in unlocks.KEYS.items() if kind in types})
        found = LEFT_FIRST_ROOM * (not (self._rooms.of_sectors & FIRST_ROOM).all())
        found |= FIRST_KEY * keys | PULLED_SWITCH * bool(unlocks.unlocks_of_tags(self._data))
        found |= (REACHED_EXIT_ROOM | EXITED) * bool((self._rooms.of_sectors & EXIT_ROOM).any())
        found |= TOOK_WEAPON * bool(types & things.WEAPONS.keys())
        found |= FIRST_KILL * (has_monsters and bool(types & things.MONSTERS.keys()))
        for *_, needs, deed in self._tools:
            found |= 0 if needs & ~keys else deed | FIRST_LOCK * needs
        return [name for bit, name in enumerate(ACHIEVEMENTS) if found >> bit & 1]


features_of = functools.lru_cache(maxsize=256)(MapFeatures)
