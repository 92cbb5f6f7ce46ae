"""What the vision network's cells are to give for a frame's things."""

import math
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.agents.perception.dataset import DISTANCE, MIDDLE
from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, KIND, LEFT, RIGHT, TOP
from doom_hrl_envs.wrappers.perception.frames import WIDTH
from doom_hrl_envs.wrappers.perception.outputs import (
    CELL,
    COLUMNS,
    DOORS,
    FAMILIES,
    ROWS,
    USUAL_DISTANCE,
)

_KINDS = range(len(layout.KIND_NAMES))
FAMILY_OF_KIND = np.array([[kind in family for family in FAMILIES].index(True) for kind in _KINDS])
PLACE_IN_FAMILY = np.array([FAMILIES[FAMILY_OF_KIND[kind]].index(kind) for kind in _KINDS])
# A score falls off from a box's middle, with a deviation of this share of its size.
_SPREAD = 0.18
# A cell with a lower score need not know the thing's measures.
_LEAST_SCORE = 0.3


class CellTargets(NamedTuple):
    """The first two are [N, families, rows, columns]. The rest has a row for each taught cell."""

    scores: np.ndarray
    score_weights: np.ndarray
    places: tuple[np.ndarray, ...]  # frame, row and column
    things: np.ndarray
    measures: np.ndarray
    weights: np.ndarray  # each thing's add up to 1


def mirrored(things: np.ndarray) -> np.ndarray:
    flipped = things.copy()
    flipped[:, [LEFT, RIGHT]] = WIDTH - things[:, [RIGHT, LEFT]]
    flipped[:, MIDDLE] *= -1
    return flipped


def cell_targets(frames: list[np.ndarray]) -> CellTargets:
    """From each frame's things."""
    things, counts = np.concatenate(frames), [len(own) for own in frames]
    scores = np.zeros((len(frames), len(FAMILIES), ROWS, COLUMNS), np.float32)
    score_weights, claims = np.ones_like(scores), np.zeros_like(scores[:, :2])
    owners = np.full(claims.shape, -1)
    _paint(things, np.arange(len(frames)).repeat(counts), scores, score_weights, claims, owners)
    frame, _, row, column = taught = np.nonzero(owners >= 0)
    own, weights = things[owners[taught]], claims[taught]
    weights /= np.bincount(owners[taught], weights)[owners[taught]]
    x, y = CELL * (column + 0.5), CELL * (row + 0.5)
    pixels = [x - own[:, LEFT], y - own[:, TOP], own[:, RIGHT] - x, own[:, BOTTOM] - y]
    pixels.append((own[:, MIDDLE] + 1) * WIDTH / 2 - x)
    ahead = own[:, DISTANCE].clip(4) / np.hypot(1, own[:, MIDDLE])
    measures = np.stack([*np.arcsinh(np.array(pixels) / CELL), np.log(ahead / USUAL_DISTANCE)], 1)
    return CellTargets(
        scores, score_weights, (frame, row, column), own, measures.astype(np.float32), weights
    )


@kernel
def _paint(
    things: np.ndarray,
    frames: np.ndarray,
    scores: np.ndarray,
    score_weights: np.ndarray,
    claims: np.ndarray,
    owners: np.ndarray,
) -> None:
    """A cell is taught one body and one face. Where boxes overlap, the smaller has the edge."""
    for index, thing in enumerate(things):
        frame, family = frames[index], FAMILY_OF_KIND[int(thing[KIND])]
        group = int(family >= DOORS)
        across, down = _fall_off(thing[LEFT], thing[RIGHT]), _fall_off(thing[TOP], thing[BOTTOM])
        # Or one door would count as much as a hundred distant monsters.
        weight = min(1.5 / math.sqrt(across.sum() * down.sum()), 1.0)
        for row in range(ROWS):
            for column in range(COLUMNS):
                score = down[row] * across[column]
                if score > max(scores[frame, family, row, column], 0.02):
                    scores[frame, family, row, column] = score
                    score_weights[frame, family, row, column] = weight
                if score > _LEAST_SCORE and score * weight > claims[frame, group, row, column]:
                    claims[frame, group, row, column] = score * weight
                    owners[frame, group, row, column] = index


@kernel
def _fall_off(first: float, last: float) -> np.ndarray:
    """By cell along one axis. It is 1 in the cell that holds the middle."""
    scores, deviation = np.empty(COLUMNS), max(_SPREAD * (last - first), 1.0)
    for cell in range(COLUMNS):
        off = max(abs(CELL * (cell + 0.5) - (first + last) / 2) - CELL / 2, 0.0)
        scores[cell] = math.exp(-0.5 * (off / deviation) ** 2)
    return scores
