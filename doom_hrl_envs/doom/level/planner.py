"""The keys and switches that the way to the exit needs, in order, and the walk to each."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.structure import (
    EXIT_SWITCH,
    EXIT_TRIPWIRE,
    LEVER,
    Structure,
    sectors_after,
)
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.mapdata import MapData

EXIT = 0
Cell = tuple[int, int]
# Short of a key's real reach of 36 units, so that it is taken from anywhere in a goal cell.
_KEY_REACH_CELLS = 3
_KEY_BELOW = 32.0
# Orders are tried until this many subgoals have been walked to, as their number can be huge.
_MOST_TRIES = 64


@dataclass(frozen=True)
class Leg:
    """The walk to one subgoal, with the unlocks `done` before it. Grids are as in `Geometry`."""

    unlock: int
    done: int
    floor: np.ndarray
    ceiling: np.ndarray
    goals: np.ndarray
    triggers: np.ndarray  # the lines to press or cross; none for a key
    distance: np.ndarray  # to this leg's goals
    end: Cell  # where the plan's walk meets them
    length: float
    later: float = 0.0  # the length of the legs that follow

    @property
    def name(self) -> str:
        return unlocks.name_of(self.unlock)

    def walk(self, cell: Cell, limit: int = 100_000) -> np.ndarray:
        start = grid.nearest_reached(self.distance, *cell)
        return grid.descend(self.floor, self.ceiling, self.distance, *start, limit)


class Planner:
    def __init__(
        self, data: MapData, structure: Structure, sector: np.ndarray, origin: tuple[float, float]
    ) -> None:
        self._structure, self._sector, self._origin = structure, sector, origin
        placed = things.present(data.things)
        self._keys = placed[np.isin(placed["type"], list(unlocks.KEYS))]
        needs = int(np.bitwise_or.reduce(structure.sectors["needs"]))
        self._useful = [1 << bit for bit in range(unlocks.MAX_UNLOCKS) if needs >> bit & 1]
        self.room = functools.lru_cache(maxsize=4)(self._room)
        self._tries = 0

    def plan(self) -> list[Leg]:
        """The nearest subgoal first, less those not needed. With no way out, a leg without end."""
        start = self._cell(*self._structure.start[:2])
        legs = self._search(0, start) or [self._leg(EXIT, 0, start)]
        for unlock in [leg.unlock for leg in reversed(legs[:-1])]:
            legs = self._follow([leg.unlock for leg in legs if leg.unlock != unlock], start) or legs
        lengths = [leg.length for leg in legs]
        return [replace(leg, later=sum(lengths[n + 1 :])) for n, leg in enumerate(legs)]

    def _room(self, done: int) -> tuple[np.ndarray, np.ndarray]:
        lines, solids = self._structure.lines, self._structure.solids
        sectors = sectors_after(self._structure.sectors, done)
        return grid.standing_room(lines, sectors, solids, self._sector, *self._origin)

    def _search(self, done: int, start: Cell) -> list[Leg] | None:
        """Depth first, as a drop on the way to one subgoal may cut off another."""
        self._tries += 1
        if math.isfinite((last := self._leg(EXIT, done, start)).length):
            return [last]
        choices = (self._leg(unlock, done, start) for unlock in self._useful if not unlock & done)
        # Only the order is kept, as each leg holds several grids.
        for length, unlock in sorted((leg.length, leg.unlock) for leg in choices):
            if math.isfinite(length) and self._tries < _MOST_TRIES:
                leg = self._leg(unlock, done, start)
                if rest := self._search(done | unlock, leg.end):
                    return [leg, *rest]
        return None

    def _follow(self, order: Sequence[int], start: Cell) -> list[Leg] | None:
        legs, done = [], 0
        for unlock in order:
            legs.append(leg := self._leg(unlock, done, start))
            if math.isinf(leg.length):
                return None
            done, start = done | unlock, leg.end
        return legs

    def _leg(self, unlock: int, done: int, start: Cell) -> Leg:
        lines, (floor, ceiling) = self._structure.lines, self.room(done)
        sectors = sectors_after(self._structure.sectors, done)
        chosen = np.isin(lines["kind"], (EXIT_SWITCH, EXIT_TRIPWIRE))
        if unlock != EXIT:
            doors = sectors["door"][sectors["needs"] == unlock]
            chosen = (lines["kind"] == LEVER) & np.isin(lines["door"], doors)
        goals = grid.trigger_cells(lines, chosen, sectors, floor, *self._origin)
        for key in self._keys:
            if unlocks.KEYS[key["type"]][1] == unlock:
                self._mark_key(goals, key, sectors, floor)
        distance = grid.distance_field(floor, ceiling, goals, np.ones_like(floor))
        length = float(distance[grid.nearest_reached(distance, *start)])
        leg = Leg(unlock, done, floor, ceiling, goals, lines[chosen], distance, start, length)
        row, column = leg.walk(start)[-1].tolist()
        return replace(leg, end=(row, column))

    def _mark_key(
        self, goals: np.ndarray, key: np.void, sectors: np.ndarray, floor: np.ndarray
    ) -> None:
        cell, reach = self._cell(key["x"], key["y"]), _KEY_REACH_CELLS
        if all(0 <= index < count for index, count in zip(cell, floor.shape, strict=True)):
            near = tuple(slice(max(index - reach, 0), index + reach + 1) for index in cell)
            rise = sectors["floor"][self._sector[cell]] - floor[near]
            goals[near] |= (rise >= -_KEY_BELOW) & (rise <= things.PLAYER_HEIGHT)

    def _cell(self, x: float, y: float) -> Cell:
        return grid.cell_of(*self._origin, x, y)
