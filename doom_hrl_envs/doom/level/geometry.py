"""A map's geometry: the plan and path distance to the exit, doors and hazards.

This is privileged knowledge, for labels, reward shaping and teachers. No default observation
holds any of it.
"""

import dataclasses
import functools

import numpy as np

from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.level.moving.courses import course_of
from doom_hrl_envs.doom.level.moving.legs import Legs
from doom_hrl_envs.doom.level.moving.terrain import terrain_of
from doom_hrl_envs.doom.level.planner import Leg, Planner
from doom_hrl_envs.doom.level.structure import DOOR, EXIT_SWITCH, EXIT_TRIPWIRE, structure_of
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.doom.maps.movers import has_movers


class Geometry:
    """Grids are indexed [row, column]; `cell` and `centres` convert from and to map units.

    `floor` and `ceiling` have every door open, and every lift down.
    `legs` lead to the subgoals in order, the exit last.
    """

    def __init__(self, game_map: GameMap) -> None:
        self.data, self.has_movers = data_of(game_map), has_movers(game_map)
        if self.has_movers:
            self._follow_movers(game_map)
        else:
            self.structure = structure = structure_of(self.data)
            self.x0, self.y0, self.sector = grid.lay_grid(structure.lines, game_map.name)
            planner = Planner(self.data, structure, self.sector, (self.x0, self.y0))
            self.legs, self.moves = planner.plan(), np.zeros(len(structure.sectors), bool)
            all_unlocks = int(np.bitwise_or.reduce(structure.sectors["needs"]))
            self.floor, self.ceiling = planner.room(all_unlocks)
        self.goals = self.legs[-1].goals
        self.distance = self.legs[0].distance + np.float32(self.legs[0].later)

    def _follow_movers(self, game_map: GameMap) -> None:
        terrain, found = terrain_of(game_map), Legs(game_map)
        self.x0, self.y0, self.sector = terrain.x0, terrain.y0, terrain.sector
        structure = structure_of(self.data, course_of(game_map).tags())
        solids = np.concatenate([structure.solids, terrain.low_hanging_bodies()])
        self.structure = dataclasses.replace(structure, solids=solids)
        self.legs, self.floor, self.ceiling = found.legs, found.floor, found.ceiling
        self.reachable, self.moves = found.reachable, terrain.moves

    @property
    def subgoals(self) -> list[tuple[str, float, float]]:
        """Each one's name, and the place from which the plan reaches it."""
        places = [self.centres(np.array(leg.end)).tolist() for leg in self.legs]
        return [(leg.name, x, y) for leg, (x, y) in zip(self.legs, places, strict=True)]

    @property
    def doors(self) -> np.ndarray:
        """The lines that open a door when used, with fields `x1`, `y1`, `x2` and `y2`."""
        return self.structure.lines[self.structure.lines["kind"] == DOOR]

    @property
    def exits(self) -> np.ndarray:
        """The lines that end the map, in the same form as `doors`."""
        lines = self.structure.lines
        return lines[np.isin(lines["kind"], (EXIT_SWITCH, EXIT_TRIPWIRE))]

    @property
    def hazard(self) -> np.ndarray:
        """The damage that each cell's floor deals every 32 tics."""
        return np.where(self.sector >= 0, self.structure.sectors["damage"][self.sector], 0)

    @functools.cached_property
    def reachable(self) -> np.ndarray:
        """Whether the player can walk from the start to each cell."""
        fits = np.where(np.isnan(self.floor), np.float32(np.inf), np.float32(0))
        start = grid.nearest_reached(fits, *self.cell(*self.structure.start[:2]))
        return grid.flood(self.floor, self.ceiling, *start)

    @property
    def route_length(self) -> float:
        """The walk from the start by way of the subgoals; infinite if there is none."""
        return self.path_distance(*self.structure.start[:2])

    def path_distance(self, x: float, y: float) -> float:
        """The walk from a point to the exit, with no key yet: through doors, never up a ledge."""
        return float(self.distance[grid.nearest_reached(self.distance, *self.cell(x, y))])

    def path(
        self, x: float, y: float, field: np.ndarray | None = None, limit: int = 100_000
    ) -> np.ndarray:
        """The points, [n, 2], of the walk to the exit or down another `field_to`."""
        if field is None:
            walks = [self.legs[0].walk(self.cell(x, y), limit)]
            for leg in self.legs[1:]:
                walks.append(leg.walk(tuple(walks[-1][-1]), limit))
            return self.centres(np.concatenate(walks)[:limit])
        row, column = grid.nearest_reached(field, *self.cell(x, y))
        return self.centres(grid.descend(self.floor, self.ceiling, field, row, column, limit))

    def field_to(
        self, goals: np.ndarray, toll: np.ndarray | None = None, leg: Leg | None = None
    ) -> np.ndarray:
        """Each cell's path cost to the nearest goal cell. `toll` weights the length walked.

        With a `leg`, the doors that cannot yet be opened on it are shut.
        """
        floor, ceiling = (leg.floor, leg.ceiling) if leg else (self.floor, self.ceiling)
        toll = np.ones_like(self.floor) if toll is None else toll.astype(np.float32)
        return grid.distance_field(floor, ceiling, goals & ~np.isnan(floor), toll)

    def cell(self, x: float, y: float) -> tuple[int, int]:
        return grid.cell_of(self.x0, self.y0, x, y)

    def centres(self, cells: np.ndarray) -> np.ndarray:
        return (cells[..., ::-1] + 0.5) * CELL + (self.x0, self.y0)


def geometry_of(game_map: GameMap) -> Geometry:
    """A map's walkable ground and its route to the exit. Privileged, and cached.

    Args:
        game_map: One of an env's `maps`.

    Returns:
        Its geometry. Lengths are in map units.

    Example:
        >>> from doom_hrl_envs.doom.maps import shipped_maps
        >>> bool(geometry_of(shipped_maps("level1")[0]).route_length > 500)
        True
    """
    return (_large if has_movers(game_map) else _small)(game_map)


# A real level's legs can take hundreds of megabytes.
_small, _large = (functools.lru_cache(maxsize=size)(Geometry) for size in (32, 2))
