"""The walk from every cell to a goal, with the sectors anywhere within given heights."""

import heapq
import math

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.level.grid import CELL, NEIGHBOURS
from doom_hrl_envs.doom.level.moving.ground import can_pass, patch_heights
from doom_hrl_envs.doom.level.moving.terrain import Terrain
from doom_hrl_envs.doom.level.structure import MAX_STEP

# Costs are whole numbers of these parts of a unit, so that a cost and a cell pack into one number.
_PARTS = 16


def walk_field(
    terrain: Terrain,
    heights: np.ndarray,
    goals: np.ndarray,
    links: np.ndarray,
    barred: np.ndarray,
    is_daring: bool,
    tolls: np.ndarray | None = None,
    start: int = -1,
    margin: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's cost to the nearest of the `goals`, and the next cell on the way, or itself.

    `links` are the teleporters and leaps to take, and `barred` the steps not to take. `tolls` weigh
    each cell's length. With a `start`, it ends at a cost `margin` above that cell's.
    """
    room = patch_heights(terrain.graph.patches, heights, is_daring)
    here, pad = room[links["patch"]], room[links["pad"]]
    links = links[pad[:, 0] <= here[:, 1] + MAX_STEP - links["fall"].clip(0)]
    bars = np.zeros(len(terrain.owners), np.uint8)
    for k, (rows, columns) in enumerate(NEIGHBOURS[:4]):
        is_along = barred["toward"] - barred["cell"] == rows * terrain.columns + columns
        bars[barred["cell"][is_along]] |= 1 << k
    bars[links["end"]] |= 16
    weights = np.empty(0, np.float32) if tolls is None else tolls
    ordered = links[np.argsort(links["end"], kind="stable")]
    ends = (ordered["cell"].copy(), ordered["end"].copy(), ordered["length"].copy())
    grids = (terrain.owners, terrain.columns, room, bars, weights)
    return _spread(*grids, *ends, goals.astype(np.int64), start, float(margin))


@inner
def _passes(room: np.ndarray, here: int, there: int) -> bool:
    return can_pass(
        (room[here, 0], room[here, 1], room[here, 2]),
        (room[there, 0], room[there, 1], room[there, 2]),
    )


@kernel
def _spread(
    owners: np.ndarray,
    columns: int,
    room: np.ndarray,
    bars: np.ndarray,
    tolls: np.ndarray,
    link_cells: np.ndarray,
    link_ends: np.ndarray,
    link_lengths: np.ndarray,
    goals: np.ndarray,
    start: int,
    margin: float,
) -> tuple[np.ndarray, np.ndarray]:
    costs, following = np.full(len(owners), np.inf, np.float32), np.empty(len(owners), np.int32)
    queue, limit = [np.int64(0)][:0], np.inf
    for cell in goals:
        if _passes(room, owners[cell], owners[cell]):
            costs[cell], following[cell] = 0, cell
            heapq.heappush(queue, cell)
    while queue:
        packed = heapq.heappop(queue)
        cell, cost = packed & 0xFFFFFFFF, (packed >> 32) / _PARTS
        if cost > limit:
            break
        if cost > costs[cell]:
            continue
        limit = cost + margin if cell == start else limit
        first = np.searchsorted(link_ends, cell) if bars[cell] & 16 else 0
        last = np.searchsorted(link_ends, cell, "right") if bars[cell] & 16 else 0
        for k in range(8 + last - first):
            if k < 8:
                across, along = NEIGHBOURS[k, 0] * columns, NEIGHBOURS[k, 1]
                source, length = cell - across - along, CELL * (1.0 if k < 4 else math.sqrt(2))
            else:
                source, length = np.int64(link_cells[first + k - 8]), link_lengths[first + k - 8]
            own = owners[source]
            if own < 0 or costs[source] <= cost:
                continue
            parts = (packed >> 32) + round(_PARTS * length * (tolls[source] if len(tolls) else 1))
            if parts / _PARTS >= costs[source] or not _passes(
                room, own, own if k >= 8 else owners[cell]
            ):
                continue
            if k < 4 and bars[source] >> k & 1:
                continue
            if 4 <= k < 8:
                left, right = source + across, source + along
                is_barred = (bars[source] | bars[left] | bars[right]) & 15
                if is_barred or not (
                    _passes(room, own, owners[left]) and _passes(room, own, owners[right])
                ):
                    continue
            costs[source], following[source] = parts / _PARTS, cell
            heapq.heappush(queue, parts << 32 | source)
    return costs, following
