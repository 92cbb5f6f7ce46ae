"""Gaps that a walking player's momentum carries it over."""

import math

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.doom.level.grid import CELL, NEIGHBOURS
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT

_MOST_CELLS = 30


@kernel
def find_leaps(
    owners: np.ndarray, patches: np.ndarray, room: np.ndarray, columns: int, speed: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each leap's first and last cell, and how far the player has fallen on reaching the last.

    `room` has the patches' first heights. A leap may end on a moving floor at any height.
    """
    starts, ends, falls = [0][:0], [0][:0], [0.0][:0]
    for cell in range(len(owners)):
        if owners[cell] < 0:
            continue
        floor = room[owners[cell], 0]
        for k in range(8):
            offset = NEIGHBOURS[k, 0] * columns + NEIGHBOURS[k, 1]
            first = owners[cell + offset]
            if first < 0 or first == owners[cell] or room[first, 0] >= floor:
                continue
            behind = owners[cell - offset]
            if behind < 0 or abs(room[behind, 0] - floor) > MAX_STEP:
                continue
            stride, lowest = CELL * (1.0 if k < 4 else math.sqrt(2)), room[first, 0]
            for count in range(1, _MOST_CELLS):
                owner = owners[cell + count * offset]
                tics = (count - 0.5) * stride / speed
                fall = tics * (tics + 1) / 2
                if owner < 0 or room[owner, 2] < floor - fall + PLAYER_HEIGHT:
                    break
                ground = room[owner, 0]
                if ground > lowest + MAX_STEP:
                    if ground <= floor - fall + MAX_STEP or patches[owner].movers[0] >= 0:
                        starts.append(cell)
                        ends.append(cell + count * offset)
                        falls.append(fall)
                    break
                if ground >= floor - fall:
                    break
                lowest = ground
    return np.array(starts), np.array(ends), np.array(falls)
