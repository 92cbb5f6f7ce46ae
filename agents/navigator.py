"""The expert's routes: away from walls and hurting floors, to the exit or to an item."""

import functools
import math

import numpy as np

from doom_hrl_envs.compiled import kernel
from doom_hrl_envs.doom import grid
from doom_hrl_envs.doom.geometry import geometry_of
from doom_hrl_envs.doom.maps import GameMap
from doom_hrl_envs.doom.planar import crossing, narrow_view
from doom_hrl_envs.doom.structure import MAX_STEP
from doom_hrl_envs.doom.things import PLAYER_HEIGHT

Point = tuple[float, float]
Spot = tuple[float, float, float]
_EDGE_TOLL, _HAZARD_TOLL = 1.0, 5.0
_LOOKAHEAD_CELLS = 24


class Navigator:
    def __init__(self, game_map: GameMap) -> None:
        self.geometry = geometry = geometry_of(game_map)
        floor = geometry.floor
        is_edge = np.zeros(floor.shape, bool)
        for shift in grid.NEIGHBOURS:
            is_edge |= ~(abs(np.roll(floor, shift, (0, 1)) - floor) <= MAX_STEP)
        is_near_edge = np.any([np.roll(is_edge, s, (0, 1)) for s in grid.NEIGHBOURS], axis=0)
        self._is_hazard = geometry.hazard > 0
        self._toll = 1 + _EDGE_TOLL * is_edge + _EDGE_TOLL * is_near_edge
        self._toll += _HAZARD_TOLL * self._is_hazard
        self.to_exit = geometry.field_to(geometry.goals, self._toll)
        self.to_item = functools.lru_cache(maxsize=24)(self._to_item)

    def cost(self, field: np.ndarray, place: Point) -> float:
        return float(field[grid.nearest_reached(field, *self.geometry.cell(*place))])

    def waypoint(self, field: np.ndarray, place: Point) -> tuple[np.ndarray, np.ndarray]:
        """The furthest point of the coming path that a straight walk reaches, and that path."""
        geometry = self.geometry
        start = grid.nearest_reached(field, *geometry.cell(*place))
        cells = grid.descend(geometry.floor, geometry.ceiling, field, *start, _LOOKAHEAD_CELLS)
        path = geometry.centres(cells)
        return path[_last_in_line(geometry.floor, self._is_hazard, cells)], path

    def is_safe(self, place: Point, there: Point) -> bool:
        """Whether a short walk ends on a level floor that does not hurt."""
        floor = self.geometry.floor
        here = grid.nearest_reached(self.to_exit, *self.geometry.cell(*place))
        cell = tuple(np.clip(self.geometry.cell(*there), 0, np.array(floor.shape) - 1))
        return bool(abs(floor[cell] - floor[here]) <= MAX_STEP and not self._is_hazard[cell])

    def has_shot(self, eye: Spot, feet: Spot, open_doors: list[int]) -> bool:
        """Whether any of a body standing at `feet` shows. `open_doors` are sector numbers."""
        structure = self.geometry.structure
        is_open = structure.sectors["door"] < 0
        is_open[open_doors] = True
        return _has_shot(structure.lines, structure.sectors, is_open, eye, feet)

    def _to_item(self, row: int, column: int) -> np.ndarray:
        goals = np.zeros(self._toll.shape, bool)
        goals[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = True
        # An item on a pedestal is out of reach from the floor beside it.
        own_floor = self.geometry.structure.sectors["floor"][self.geometry.sector[row, column]]
        goals &= np.isfinite(self.to_exit) & (abs(self.geometry.floor - own_floor) <= MAX_STEP)
        return self.geometry.field_to(goals, self._toll)


@kernel
def _last_in_line(floor: np.ndarray, is_hazard: np.ndarray, cells: np.ndarray) -> int:
    row, column = cells[0]
    for index in range(len(cells) - 1, 2, -1):
        height, samples = floor[row, column], 2 * index
        for sample in range(1, samples + 1):
            r = math.floor(row + 0.5 + (cells[index, 0] - row) * sample / samples)
            c = math.floor(column + 0.5 + (cells[index, 1] - column) * sample / samples)
            on_path = cells[sample // 2, 0], cells[sample // 2, 1]
            falls_off = floor[r, c] < floor[on_path] - MAX_STEP
            if not floor[r, c] <= height + MAX_STEP or falls_off:
                break
            if is_hazard[r, c] and not is_hazard[on_path]:
                break
            height = floor[r, c]
        else:
            return index
    return min(2, len(cells) - 1)


@kernel
def _has_shot(
    lines: np.ndarray, sectors: np.ndarray, is_open: np.ndarray, eye: Spot, feet: Spot
) -> bool:
    low, high = feet[2] - eye[2], feet[2] + PLAYER_HEIGHT - eye[2]
    for line in lines:
        t = crossing(line, eye[0], eye[1], feet[0] - eye[0], feet[1] - eye[1])
        if 0 < t < 1:
            if line.back < 0 or not (is_open[line.front] and is_open[line.back]):
                return False
            front, back = sectors[line.front], sectors[line.back]
            bottom, top = max(front.floor, back.floor), min(front.ceiling, back.ceiling)
            low, high = narrow_view(low, high, bottom, top, eye[2], t)
    return high > low


@functools.lru_cache(maxsize=16)
def navigator_of(game_map: GameMap) -> Navigator:
    return Navigator(game_map)
