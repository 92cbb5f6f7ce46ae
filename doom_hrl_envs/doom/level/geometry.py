"""A map's geometry: the plan and path distance to the exit, doors and hazards.

This is privileged knowledge, for labels, reward shaping and teachers. No default observation
holds any of it.
"""

import functools

import numpy as np

from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.level.planner import Leg, Planner
from doom_hrl_envs.doom.level.structure import DOOR, EXIT_SWITCH, EXIT_TRIPWIRE, structure_of
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.mapdata import parse_map
from doom_hrl_envs.doom.maps.wad import WadError

MAX_CELLS = 16_000_000
_BORDER = 32


class Geometry:
    """Grids are indexed [row, column]; `cell` and `centres` convert from and to map units.

    `floor` and `ceiling` have every door open. `legs` lead to the subgoals in order, the exit last.
    """

    def __init__(self, game_map: GameMap) -> None:
        self.data = parse_map(game_map.lumps(), f"map {game_map.name}")
        self.structure = structure = structure_of(self.data)
        lines, sectors = structure.lines, structure.sectors
        xs, ys = (np.concatenate([lines[axis + "1"], lines[axis + "2"]]) for axis in "xy")
        self.x0, self.y0 = (float(values.min() // CELL * CELL - _BORDER) for values in (xs, ys))
        rows = int((ys.max() + _BORDER - self.y0) / CELL)
        columns = int((xs.max() + _BORDER - self.x0) / CELL)
        if rows * columns > MAX_CELLS or len(sectors) > np.iinfo(np.int16).max:
            raise WadError(
                f"map {game_map.name} is too large for geometry: it has {rows * columns:,} cells "
                f"and {len(sectors):,} sectors, and the limits are {MAX_CELLS:,} and 32,767"
            )
        self.sector = grid.sector_grid(lines, self.x0, self.y0, rows, columns)
        # A map with a gap in its outer wall must not let a walk leave the grid.
        self.sector[[0, -1], :] = self.sector[:, [0, -1]] = -1
        planner = Planner(self.data, structure, self.sector, (self.x0, self.y0))
        self.legs = planner.plan()
        self.floor, self.ceiling = planner.room(int(np.bitwise_or.reduce(sectors["needs"])))
        self.goals = self.legs[-1].goals
        self.distance = self.legs[0].distance + np.float32(self.legs[0].later)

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


@functools.lru_cache(maxsize=32)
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
    return Geometry(game_map)
