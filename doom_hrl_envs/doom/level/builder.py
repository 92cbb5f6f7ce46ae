"""Building a `Level` from a map. The result is kept in the cache folder."""

import functools
from pathlib import Path

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.arrays import BLOCK, FRAME, LINK, START, UNREACHED, Level
from doom_hrl_envs.doom.level.geometry import Geometry, geometry_of
from doom_hrl_envs.doom.level.map_cache import cached_arrays
from doom_hrl_envs.doom.level.outlines import find_edges, find_faces
from doom_hrl_envs.doom.level.planar import box_touches
from doom_hrl_envs.doom.level.scenarios import find_starts
from doom_hrl_envs.doom.level.structure import LINE
from doom_hrl_envs.doom.maps import things
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.rooms import Rooms, connected


@functools.lru_cache(maxsize=256)
def level_of(game_map: GameMap) -> Level:
    return cached_arrays(Level, game_map, Path(__file__), lambda one: build_level(geometry_of(one)))


def build_level(geometry: Geometry) -> Level:
    structure = geometry.structure
    lines, sectors = structure.lines, structure.sectors
    rows, columns = geometry.sector.shape
    block_rows, block_columns = (int(side * grid.CELL / BLOCK) + 1 for side in (rows, columns))
    doors = sectors["door"].max() + 1
    frame = np.array(
        [(geometry.x0, geometry.y0, rows, columns, block_rows, block_columns, doors, 0)], FRAME
    )
    frame["plan"][0, : len(geometry.legs)] = [leg.unlock for leg in geometry.legs]
    is_seam = sectors[lines["front"]] == sectors[lines["back"]]
    is_seam &= ~lines["impassable"] & ~lines["stops_monsters"] & (lines["special"] == 0)
    # Sectors that are alike now may move apart.
    is_seam &= ~geometry.moves[lines["front"]] & ~geometry.moves[lines["back"]]
    barriers = np.concatenate([lines[~is_seam], _sides_of_solids(geometry)])
    # Lines that are near on the map are read together, so they should be near in memory.
    barriers = barriers[np.lexsort((barriers["x1"], barriers["y1"] // (2 * BLOCK)))]
    level = Level(
        frame,
        barriers,
        sectors,
        *_index_by_block(barriers, geometry.x0, geometry.y0, block_rows, block_columns),
        geometry.sector.ravel(),
        np.ravel([_spread(leg.distance + np.float32(leg.later)) for leg in geometry.legs]),
        find_edges(geometry, barriers),
        find_faces(geometry),
        *_sound_zones(lines, sectors),
        np.empty(0, START),
        things.present(geometry.data.things).copy(),
        Rooms(geometry.data).of_sectors,
        np.packbits(geometry.reachable),
    )
    return level._replace(starts=find_starts(geometry, level))


def _sides_of_solids(geometry: Geometry) -> np.ndarray:
    """Each lamp, pillar or tree as four outward lines that stop a body but not a sight line."""
    solids = geometry.structure.solids
    solids = solids[solids["is_barrel"] == 0]
    sides = np.zeros((len(solids), 4), LINE)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    for index, axis in enumerate("xy"):
        places = solids[axis][:, None] + solids["radius"][:, None] * corners[:, index]
        sides[axis + "1"], sides[axis + "2"] = places[:, :-1], places[:, 1:]
    last = np.array(geometry.sector.shape) - 1
    for own, solid in zip(sides, solids, strict=True):
        cell = np.clip(geometry.cell(solid["x"], solid["y"]), 0, last)
        own["front"] = own["back"] = max(geometry.sector[tuple(cell)], 0)
    sides["impassable"], sides["door"] = True, -1
    return sides.ravel()


@kernel
def _index_by_block(
    lines: np.ndarray, x0: float, y0: float, rows: int, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    # Unsigned, so that compiled code need not allow for indices that count from the end.
    starts, entries = np.zeros(rows * columns + 1, np.uint32), []
    for row, column in np.ndindex(rows, columns):
        x, y = x0 + (column + 0.5) * BLOCK, y0 + (row + 0.5) * BLOCK
        for index in range(len(lines)):
            if box_touches(lines[index], x, y, BLOCK / 2 + 0.5):
                entries.append(np.uint32(index))
        starts[row * columns + column + 1] = len(entries)
    return starts, np.array(entries, np.uint32)


@kernel
def _spread(distance: np.ndarray) -> np.ndarray:
    """The distance field in whole units, carried on to the cells along the walls."""
    spread = np.empty(distance.shape, np.uint16)
    for row, column in np.ndindex(distance.shape):
        nearest = distance[grid.nearest_reached(distance, row, column)]
        spread[row, column] = min(nearest, UNREACHED - 1) if nearest < np.inf else UNREACHED
    return spread


def _sound_zones(lines: np.ndarray, sectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sectors between which sound always passes form a zone; links join the zones."""
    lines = lines[lines["back"] >= 0]
    front, back = sectors[lines["front"]], sectors[lines["back"]]
    has_gap = np.minimum(front["ceiling"], back["ceiling"]) > np.maximum(
        front["floor"], back["floor"]
    )
    door = np.maximum(front["door"], back["door"])
    is_link = has_gap & ((door >= 0) | lines["stops_sound"])
    free = lines[has_gap & ~is_link]
    zones = connected(len(sectors), free["front"], free["back"])
    zones = np.unique(zones, return_inverse=True)[1].astype(np.int16)
    columns = (zones[lines["front"]], zones[lines["back"]], door, lines["stops_sound"])
    links = np.unique(np.column_stack(columns)[is_link].astype(np.int16), axis=0)
    return zones, np.ascontiguousarray(links).view(LINK).ravel()
