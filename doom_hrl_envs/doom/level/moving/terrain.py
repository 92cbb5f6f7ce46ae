"""A map as a graph of patches, with the places from which each action is set off."""

import functools
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.level.moving import ground, leaps
from doom_hrl_envs.doom.level.moving.actions import find_actions, first_heights
from doom_hrl_envs.doom.level.moving.sites import SITE, line_sites
from doom_hrl_envs.doom.level.structure import SOLID, structure_of
from doom_hrl_envs.doom.maps import specials, things
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of

# From `cell` one steps or leaps to `toward` in the patch `pad`, and arrives at `end` in the patch
# `to`. Only a teleporter makes those differ. `action` is that of a line crossed, or -1. A leap
# falls by `fall`, and a step has -1. One that `is_hard` needs the greater speed.
EDGE = np.dtype(
    [(name, "i4") for name in ("patch", "to", "pad", "cell", "toward", "end", "action", "is_hard")]
    + [("length", "f4"), ("fall", "f4")]
)
# In units a tic, for the wary and the daring. Walking reaches 8.3, and 11.5 with a sidestep.
SPEEDS = (7.5, 10.5)
# A key's reach is 36, and the player can stand nearer to a wall than any cell's centre does.
_KEY_REACH, _BOSS_REACH = 40.0, 400.0


class Graph(NamedTuple):
    """Patch p has the edges from edge_starts[p] to edge_starts[p + 1], and likewise sites."""

    patches: np.ndarray
    edge_starts: np.ndarray
    edges: np.ndarray
    site_starts: np.ndarray
    sites: np.ndarray


class Terrain:
    """`owners` has each cell's patch. `sites` and `links` have an entry for every such cell."""

    def __init__(self, game_map: GameMap) -> None:
        self.data = data = data_of(game_map)
        self.structure = structure = structure_of(data, {})
        self.x0, self.y0, self.sector = grid.lay_grid(structure.lines, game_map.name)
        self.columns, origin = self.sector.shape[1], (self.x0, self.y0)
        self.actions = find_actions(game_map, self.sector_at)
        self.heights, rows = first_heights(data), self.actions.rows
        self._sectors = sectors = structure.sectors.copy()
        sectors["shut_floor"], sectors["shut_ceiling"] = self.heights[:, 1:].T
        self.moves = np.isin(np.arange(len(sectors)), self.actions.targets["sector"])
        walked = np.flatnonzero(rows["trigger"] == specials.WALK)
        crossings = ground.find_crossings(
            structure.lines[rows["line"][walked]], walked, *origin, *self.sector.shape
        )
        cells = ground.describe_cells(
            structure.lines, sectors, self.moves, self._bodies(), self.sector, *origin
        )
        self.owners, patches = ground.find_patches(cells, crossings, self.columns, *origin)
        room = ground.patch_heights(patches, self.heights, True)
        floors = np.append(room[:-1, 0], np.float32("nan"))[self.owners].reshape(self.sector.shape)
        self.sites = self._sites(floors)
        self.links = np.concatenate([self._crossed(crossings), self._leaps(patches, room)])
        edges = self._edges(patches)
        owners = self.owners[self.sites["cell"]]
        keys = np.column_stack([owners, *(self.sites[name] for name in ("action", "near", "far"))])
        kept = np.unique(keys, axis=0, return_index=True)[1]
        bounds = np.arange(len(patches) + 1)
        starts = np.searchsorted(edges["patch"], bounds), np.searchsorted(owners[kept], bounds)
        self.graph = Graph(patches, starts[0], edges, starts[1], self.sites[kept])

    def sector_at(self, x: float, y: float) -> int:
        return int(self.sector.flat[self.cell_at(x, y)])

    def cell_at(self, x: float, y: float) -> int:
        (row, column), (rows, columns) = grid.cell_of(self.x0, self.y0, x, y), self.sector.shape
        return min(max(row, 0), rows - 1) * columns + min(max(column, 0), columns - 1)

    def place_of(self, cell: int | np.ndarray) -> np.ndarray:
        row, column = np.divmod(cell, self.columns)
        return (np.stack([column, row], axis=-1) + 0.5) * CELL + (self.x0, self.y0)

    def cells_near(self, x: float, y: float, reach: float) -> np.ndarray:
        """Those of any patch within a square, the nearest first."""
        span = np.arange(-int(reach / CELL) - 1, int(reach / CELL) + 2)
        cells = (self.cell_at(x, y) + span[:, None] * self.columns + span).ravel()
        cells = cells[(cells >= 0) & (cells < len(self.owners))]
        offsets = self.place_of(cells) - (x, y)
        is_kept = (self.owners[cells] >= 0) & (abs(offsets).max(axis=1) <= reach)
        return cells[is_kept][np.argsort(np.hypot(*offsets[is_kept].T), kind="stable")]

    def low_hanging_bodies(self) -> np.ndarray:
        """Those that the player cannot pass under, in the form of `structure.solids`."""
        rows = []
        for x, y, radius, height, hangs, _ in self._bodies().tolist():
            floor, _, ceiling = self.heights[self.sector_at(x, y)]
            rows += [(x, y, radius, 0)] * bool(
                hangs and ceiling - height - floor < things.PLAYER_HEIGHT
            )
        return np.array(rows, SOLID)

    def _bodies(self) -> np.ndarray:
        rows = [
            (x, y, *things.SIZES[kind], kind in things.HANGING_BODIES, kind == things.BARREL)
            for x, y, _, kind, _ in things.present(self.data.things).tolist()
            if kind in things.SIZES
        ]
        return np.array(rows, ground.BODY)

    def _sites(self, floors: np.ndarray) -> np.ndarray:
        lines, rows, found = self.structure.lines, self.actions.rows, [np.empty(0, SITE)]
        is_pressed = np.isin(rows["trigger"], (specials.USE, specials.MANUAL))
        takes_press = np.isin(
            np.arange(len(lines)), rows["line"][is_pressed & (rows["repeats"] > 0)]
        )
        fixed = (lines, takes_press, self._sectors, self.moves, floors, (self.x0, self.y0))
        for number, action in enumerate(rows):
            trigger, gates = action["trigger"], list[Any]((-1, -1))
            if trigger == specials.WALK or action["effect"] == specials.CRUSHER:
                continue
            if trigger == specials.TAKE:
                cells = self.cells_near(action["x"], action["y"], _KEY_REACH)
            elif trigger == specials.ENTER:
                cells = np.flatnonzero(
                    (self.sector.ravel() == action["sector"]) & (self.owners >= 0)
                )
            elif trigger == specials.KILL:
                placed = things.present(self.data.things)
                bosses = placed[placed["type"] == action["thing"]][["x", "y"]].tolist()[:8]
                cells = np.concatenate([self.cells_near(x, y, _BOSS_REACH) for x, y in bosses])
            else:
                cells, *gates = line_sites(*fixed, action["line"], trigger == specials.SHOOT).T
            found.append(sites := np.empty(len(cells), SITE))
            sites["cell"], sites["action"], (sites["near"], sites["far"]) = cells, number, gates
        return np.concatenate(found)

    def _crossed(self, crossings: np.ndarray) -> np.ndarray:
        links = self._steps(crossings["cell"], crossings["to"])
        links["action"], actions = crossings["action"], self.actions.rows[crossings["action"]]
        teleports = actions["effect"] == specials.TELEPORT
        for number in np.unique(links["action"][teleports]):
            x, y = self.actions.rows[["x", "y"]][number].item()
            cells = self.cells_near(x, y, 24)
            links["end"][links["action"] == number] = cells[0] if len(cells) else 0
        is_kept = (links["patch"] >= 0) & (links["to"] >= 0)
        is_kept &= ~teleports | (crossings["is_from_front"] > 0)
        links["to"] = self.owners[links["end"]]
        # A step that crosses a teleporter's line ends there, whatever else it crosses.
        is_kept &= teleports | ~np.isin(_keys(links), _keys(links[teleports & is_kept]))
        return links[is_kept]

    def _leaps(self, patches: np.ndarray, room: np.ndarray) -> np.ndarray:
        found = []
        for is_hard, speed in enumerate(SPEEDS):
            starts, ends, falls = leaps.find_leaps(self.owners, patches, room, self.columns, speed)
            found.append(links := self._steps(starts, ends))
            links["fall"], links["is_hard"] = falls, is_hard
            links["length"] = np.hypot(*(self.place_of(ends) - self.place_of(starts)).T)
        return np.concatenate(found)

    def _steps(self, cells: np.ndarray, ends: np.ndarray) -> np.ndarray:
        edges = np.zeros(len(cells), EDGE)
        edges["patch"], edges["to"] = self.owners[cells], self.owners[ends]
        edges["cell"], edges["toward"], edges["end"] = cells, ends, ends
        edges["pad"], edges["action"], edges["length"], edges["fall"] = edges["to"], -1, CELL, -1
        return edges

    def _edges(self, patches: np.ndarray) -> np.ndarray:
        parts = []
        for offset in (1, self.columns):
            first, second = self.owners[:-offset], self.owners[offset:]
            cells = np.flatnonzero((first != second) & (first >= 0) & (second >= 0))
            parts += [self._steps(cells, cells + offset), self._steps(cells + offset, cells)]
        steps = np.concatenate(parts)
        edges = np.concatenate([steps[~np.isin(_keys(steps), _keys(self.links))], self.links])
        edges = edges[edges["to"] >= 0]
        kinds = np.where(edges["fall"] < 0, edges["action"] + 3, edges["is_hard"])
        keys = (edges["patch"].astype(np.int64) * len(patches) + edges["to"]) << 17 | kinds
        # Of the leaps between two patches, the shortest is kept.
        order = np.argsort(edges["fall"], kind="stable")
        edges = edges[order[np.unique(keys[order], return_index=True)[1]]]
        here, there = patches[edges["patch"]], patches[edges["to"]]
        lengths = np.maximum(np.hypot(here["x"] - there["x"], here["y"] - there["y"]), CELL)
        edges["length"] = np.where(edges["end"] == edges["toward"], lengths, 8 * CELL)
        return edges


def _keys(edges: np.ndarray) -> np.ndarray:
    return edges["cell"].astype(np.int64) << 32 | edges["toward"]


terrain_of = functools.lru_cache(maxsize=8)(Terrain)
