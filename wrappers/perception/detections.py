"""From a YOLO's raw output to boxes."""

from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.doom.sensors.percept import MAX_SIGHTINGS
from doom_hrl_envs.signals import layout

CLASSES = layout.KIND_NAMES[: layout.BARREL]
# A detection's columns. FRAME is its frame's place in the batch.
KIND, LEFT, TOP, RIGHT, BOTTOM, SCORE, FRAME = range(7)
IGNORED = -1
_KIND_OF_NAME = {name: kind for kind, name in enumerate(CLASSES)} | {
    "monster": layout.ENEMY,
    "resource": layout.SUPPLY,
    "exit": layout.SIGN,
}
# One item must not count as two kinds of resource.
_FAMILIES = np.array([0, 1, 1, 1, 2, 3, 4])
_MAX_OVERLAP = 0.45


def kinds_of(names: Sequence[str], source: object) -> np.ndarray:
    """Our kind for each of a detector's classes, or IGNORED."""
    kinds = np.array([_KIND_OF_NAME.get(str(name).strip().lower(), IGNORED) for name in names])
    if not (kinds != IGNORED).any():
        raise InputError(f"{source} has no class named any of {', '.join(_KIND_OF_NAME)}")
    return kinds


@inner
def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The intersection of two boxes over their union."""
    width = min(first[RIGHT], second[RIGHT]) - max(first[LEFT], second[LEFT])
    height = min(first[BOTTOM], second[BOTTOM]) - max(first[TOP], second[TOP])
    if width <= 0 or height <= 0:
        return 0.0
    areas = (first[RIGHT] - first[LEFT]) * (first[BOTTOM] - first[TOP])
    areas += (second[RIGHT] - second[LEFT]) * (second[BOTTOM] - second[TOP])
    return width * height / (areas - width * height)


def decode(outputs: np.ndarray, kinds: np.ndarray, confidence: float) -> np.ndarray:
    """Detections from a batch of outputs. Newer models give finished rows instead of anchors."""
    if outputs.shape[2] == 6:
        return from_rows(list(outputs), kinds, confidence)
    scores = outputs[:, 4:].reshape(len(outputs), -1)
    # Sorted here, as numba takes seconds to compile a sort.
    frames, entries = np.nonzero(scores >= np.float64(confidence))
    order = np.lexsort((-scores[frames, entries], frames))
    kept = np.empty((len(outputs) * MAX_SIGHTINGS + 1, FRAME + 1), np.float32)
    return kept[: _from_anchors(outputs, kinds, frames[order], entries[order], kept)]


@inner
def _from_anchors(
    outputs: np.ndarray,
    kinds: np.ndarray,
    frames: np.ndarray,
    entries: np.ndarray,
    kept: np.ndarray,
) -> int:
    """Keep those entries of [N, 4 + classes, anchors] that overlap no surer one, and count them."""
    count = first = 0
    for place in range(len(entries)):
        frame, (number, anchor) = frames[place], divmod(entries[place], outputs.shape[2])
        first = first if frame == frames[place - 1] else count
        if kinds[number] == IGNORED or count - first == MAX_SIGHTINGS:
            continue
        box, output = kept[count], outputs[frame]
        box[KIND], box[SCORE], box[FRAME] = kinds[number], output[4 + number, anchor], frame
        for axis in range(2):
            box[LEFT + axis] = output[axis, anchor] - output[2 + axis, anchor] / 2
            box[RIGHT + axis] = output[axis, anchor] + output[2 + axis, anchor] / 2
        is_new = True
        for other in range(first, count):
            is_kin = _FAMILIES[int(kept[other, KIND])] == _FAMILIES[kinds[number]]
            is_new = is_new and not (is_kin and overlap(box, kept[other]) > _MAX_OVERLAP)
        count += is_new
    return count


def from_rows(frames: Sequence[np.ndarray], kinds: np.ndarray, confidence: float) -> np.ndarray:
    """Detections from each frame's finished rows of (left, top, right, bottom, score, class)."""
    tables = []
    for frame, rows in enumerate(frames):
        own = kinds[rows[:, 5].astype(int)]
        table = np.column_stack([own, rows[:, :5], np.full(len(rows), frame)])
        tables.append(table[(own != IGNORED) & (rows[:, 4] >= confidence)][:MAX_SIGHTINGS])
    return np.concatenate(tables).astype(np.float32)


@kernel
def fit_to_frame(
    found: np.ndarray, left: float, top: float, zoom: float, width: int, height: int
) -> np.ndarray:
    """Undo a letterbox, and snap the boxes to the frame's pixels, as the engine's labels are.

    A box that lay outside the frame is dropped.
    """
    count = 0
    for box in found:
        for column in (LEFT, RIGHT):
            box[column] = min(max((box[column] - left) / zoom, 0), width)
        for column in (TOP, BOTTOM):
            box[column] = min(max((box[column] - top) / zoom, 0), height)
        if box[LEFT] < box[RIGHT] and box[TOP] < box[BOTTOM]:
            for first, last in ((LEFT, RIGHT), (TOP, BOTTOM)):
                middle = np.floor((box[first] + box[last]) / 2)
                box[first] = min(np.rint(box[first]), middle)
                box[last] = max(np.rint(box[last]), box[first] + 1)
            for column in range(len(box)):
                found[count, column] = box[column]
            count += 1
    return found[:count]
