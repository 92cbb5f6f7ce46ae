"""A quest as a graph: rooms on a grid, the passages between them, and what opens those."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from doom_hrl_envs.core.tiers import Layout
from doom_hrl_envs.doom.maps.unlocks import BLUE, RED, YELLOW

T = TypeVar("T")
Cell = tuple[int, int]
# What a room may hold, beside a key's unlock.
SWITCH, EXIT = 8, 16
_LOOP_CHANCE, _WINDOW_CHANCE = 0.2, 0.35


class Rng:
    """Built on `random()` alone, whose numbers Python promises never to change."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, things: Sequence[T]) -> list[T]:
        return sorted(things, key=lambda _: self._random())


@dataclass(eq=False)
class Room:
    """A zone is the rooms that one unlock opens. `box` is (left, bottom, right, top) in tiles."""

    cell: Cell
    zone: int
    parent: "Room | None" = None
    holds: int = 0
    box: tuple[int, int, int, int] = (0, 0, 0, 0)
    sector: int = -1

    def walk_to(self, other: "Room") -> int:
        """The number of passages between them, loops aside."""
        return len({*self._line()} ^ {*other._line()})

    def _line(self) -> list["Room"]:
        return [self, *self.parent._line()] if self.parent else [self]


@dataclass
class Plan:
    """The first room is the start's. Each later one has a passage from its parent."""

    grid: tuple[int, int]
    rooms: list[Room]
    # What opens the passage into a room.
    locks: dict[Room, int] = field(default_factory=dict)
    loops: list[tuple[Room, Room]] = field(default_factory=list)
    windows: list[tuple[Room, Room]] = field(default_factory=list)


def plan_rooms(layout: Layout, rng: Rng) -> Plan:
    """Each unlock lies in the zone before the one that it opens, so all are needed, in order."""
    needs = rng.shuffled([BLUE, YELLOW, RED])[: layout.keys] + [SWITCH] * layout.switches
    needs = rng.shuffled(needs)
    while not (rooms := _grow(layout, len(needs) + 1, rng)):
        pass
    plan = Plan(layout.grid, rooms)
    zones = [[room for room in rooms if room.zone == zone] for zone in range(len(needs) + 1)]
    for zone, opened, need in zip(zones, zones[1:], needs, strict=False):
        plan.locks[opened[0]] = need
        far = [room for room in zone if room.parent]
        max(rng.shuffled(far), key=opened[0].walk_to).holds = need
    max(rng.shuffled(zones[-1]), key=zones[-1][0].walk_to).holds = EXIT
    for index, room in enumerate(rooms):
        for other in rooms[:index]:
            if other.cell in _beside(room.cell) and other is not room.parent:
                if other.zone == room.zone and rng.chance(_LOOP_CHANCE):
                    plan.loops.append((other, room))
                elif rng.chance(_WINDOW_CHANCE):
                    plan.windows.append((other, room))
    return plan


def _grow(layout: Layout, zones: int, rng: Rng) -> list[Room]:
    """A tree of rooms, or none if a zone gets walled in."""
    columns, rows = layout.grid
    free = [(column, row) for column in range(columns) for row in range(rows)]
    rooms = [Room(free.pop(rng.between(0, len(free) - 1)), 0)]
    for number in range(1, layout.rooms):
        zone = number * zones // layout.rooms
        parents = [room for room in rooms if room.zone == zone] or rooms
        ways = [(room, cell) for room in parents for cell in _beside(room.cell) if cell in free]
        if not ways:
            return []
        parent, cell = rng.pick(ways)
        free.remove(cell)
        rooms.append(Room(cell, zone, parent))
    return rooms


def _beside(cell: Cell) -> list[Cell]:
    column, row = cell
    return [(column + 1, row), (column, row + 1), (column - 1, row), (column, row - 1)]
