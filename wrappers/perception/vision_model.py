"""The exported vision network, and its cells as a list of things."""

from pathlib import Path

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.doom.sensors.percept import MAX_SIGHTINGS
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception import outputs
from doom_hrl_envs.wrappers.perception.detections import (
    BOTTOM,
    FRAME,
    KIND,
    LEFT,
    RIGHT,
    SCORE,
    TOP,
    overlap,
)
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, MAX_MODEL_BYTES, WIDTH
from doom_hrl_envs.wrappers.perception.outputs import CELL, COLUMNS, ROWS
from doom_hrl_envs.wrappers.perception.readings import Reading, hazard_distances

_MAX_OVERLAP = 0.4
_FIRST_KINDS = np.array([family[0] for family in outputs.FAMILIES])
_ITEM_KINDS = np.array(outputs.FAMILIES[outputs.ITEMS])


class VisionModel:
    # Chosen on the validation maps.
    confidence = 0.4

    def __init__(self, path: Path) -> None:
        self._model = OnnxModel.read(path, "vision network", MAX_MODEL_BYTES)
        self._model.check_format(outputs.FORMAT, outputs.VERSION)

    def read(self, frame: np.ndarray, confidence: float) -> Reading:
        """One frame at a time: a batch is no faster, and could change the last bits."""
        (cells,), (rays,), (whole,) = self._model.run({"frames": frame[None]})
        return Reading(
            *things_in(cells, confidence),
            log_depth=cells[outputs.DEPTH] + outputs.LOG_USUAL_DISTANCE,
            free=rays[outputs.FREE],
            hazard=hazard_distances(rays[outputs.HAS_HAZARD], rays[outputs.HAZARD_NEARNESS]),
            gates=rays[outputs.IS_GATE] > 0,
            on_hazard=whole[outputs.ON_HAZARD] > 0,
            is_blocked=whole[outputs.IS_BLOCKED] > 0,
        )


def things_in(
    cells: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first four parts of a `Reading`, with the surest thing first."""
    scores = 0.5 + 0.5 * np.tanh(cells[: outputs.BODY] / 2)
    places = np.flatnonzero(scores >= confidence)
    # Sorted here, as numba takes seconds to compile a sort.
    places = places[np.argsort(-scores.ravel()[places], kind="stable")]
    found, more = np.zeros((MAX_SIGHTINGS, FRAME + 1), np.float32), np.zeros((3, MAX_SIGHTINGS))
    count = _pick(cells, scores, places, found, more)
    distances, middles, details = more[:, :count]
    return found[:count], distances.astype(np.float32), middles.copy(), details.astype(np.int64)


@kernel
def _pick(
    cells: np.ndarray, scores: np.ndarray, places: np.ndarray, found: np.ndarray, more: np.ndarray
) -> int:
    """A thing is a peak of its family's scores that overlaps no surer one of that family."""
    count, families = 0, np.zeros(MAX_SIGHTINGS, np.int64)
    for place in places:
        family, row, column = place // (ROWS * COLUMNS), place // COLUMNS % ROWS, place % COLUMNS
        around = scores[family, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        if count == MAX_SIGHTINGS or scores[family, row, column] < around.max():
            continue
        own = _averaged(cells, scores[family], row, column, family >= outputs.DOORS)
        box, (left, top, right, bottom, middle, ahead) = found[count], own
        box[LEFT], box[RIGHT] = _snapped(left, right, WIDTH)
        box[TOP], box[BOTTOM] = _snapped(top, bottom, HEIGHT)
        is_new = True
        for other in range(count):
            is_new &= families[other] != family or overlap(box, found[other]) <= _MAX_OVERLAP
        if is_new:
            slope = min(max(2 * middle / WIDTH - 1, -1.0), 1.0)
            box[KIND], detail = _kind_and_detail(cells[:, row, column], family)
            box[SCORE], families[count] = scores[family, row, column], family
            more[0, count] = outputs.USUAL_DISTANCE * np.exp(ahead) * np.hypot(1.0, slope)
            more[1, count], more[2, count] = slope, detail
            count += 1
    return count


@kernel
def _averaged(
    cells: np.ndarray, scores: np.ndarray, row: int, column: int, is_face: bool
) -> np.ndarray:
    """A box, its middle and its distance, as a peak and its nearly as sure neighbours give them."""
    sums, total, first = np.zeros(outputs.MEASURES), 0.0, outputs.FACE if is_face else outputs.BODY
    for down in range(max(row - 1, 0), min(row + 2, ROWS)):
        for across in range(max(column - 1, 0), min(column + 2, COLUMNS)):
            weight = max(scores[down, across] - 0.7 * scores[row, column], 0.0)
            total += weight
            for index, sign in enumerate((-1, -1, 1, 1, 1)):
                origin = (down if index % 2 else across) + 0.5
                sums[index] += (
                    weight * CELL * (origin + sign * np.sinh(cells[first + index, down, across]))
                )
            sums[-1] += weight * cells[first + outputs.MEASURES - 1, down, across]
    return sums / total


@inner
def _snapped(first: float, last: float, size: int) -> tuple[float, float]:
    """To whole pixels within the frame, as the engine's labels are."""
    start = min(max(min(np.rint(first), np.floor((first + last) / 2)), 0.0), size - 1.0)
    return start, min(max(np.rint(last), start + 1), size)


@kernel
def _kind_and_detail(cell: np.ndarray, family: int) -> tuple[int, int]:
    if family == outputs.ENEMIES:
        return layout.ENEMY, int(cell[outputs.ENEMY_KIND : outputs.ITEM_KIND].argmax())
    if family == outputs.ITEMS:
        return _ITEM_KINDS[cell[outputs.ITEM_KIND : outputs.LOCK_KEYS].argmax()], 0
    if family == outputs.SWITCHES and cell[outputs.IS_LEVER] > 0:
        return layout.LEVER, 0
    keys = 0
    for bit in range(outputs.KEYS * (family == outputs.DOORS)):
        keys |= int(cell[outputs.LOCK_KEYS + bit] > 0) << bit
    return _FIRST_KINDS[family], keys
