"""How well detections and depth estimates agree with the engine's labels."""

from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.doom.sensors.boxes import DEPTH_OFFSET, UNITS_PER_LEVEL
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, KIND, SCORE, TOP, overlap

# Average precision needs the doubtful detections too.
LOWEST_CONFIDENCE = 0.005
_RESOURCES = (layout.HEALTH, layout.WEAPON, layout.SUPPLY)
# name -> (kinds, least height in pixels)
GROUPS = {
    "enemies_6px": ((layout.ENEMY,), 6),
    "enemies": ((layout.ENEMY,), 0),
    "resources": (_RESOURCES, 0),
    "doors": ((layout.DOOR,), 0),
    "signs": ((layout.SIGN,), 0),
    "switches": ((layout.SWITCH,), 0),
}


def average_precision(
    found: Sequence[np.ndarray], truth: Sequence[np.ndarray], kinds: Sequence[int], min_height: int
) -> float | None:
    """AP at an overlap of 0.5, from each frame's boxes; None if there is nothing to find.

    As in COCO's size classes, a lower true box counts neither way, and nor does a lower detection
    that matches nothing.
    """
    scores, hits, wanted = [], [], 0
    for detections, labels in zip(found, truth, strict=True):
        detections, labels = (b[np.isin(b[:, KIND], kinds)] for b in (detections, labels))
        counts = labels[:, BOTTOM] - labels[:, TOP] >= min_height
        wanted += counts.sum()
        for box, match in zip(detections, matches(detections, labels), strict=True):
            if counts[match] if match >= 0 else box[BOTTOM] - box[TOP] >= min_height:
                scores.append(box[SCORE])
                hits.append(match >= 0)
    if not wanted:
        return None
    ranked = np.array(hits, bool)[np.argsort(-np.array(scores), kind="stable")]
    precision = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][ranked].sum() / wanted)


def matches(detections: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The label that each detection claims, or -1. The surest claims first."""
    claims, free = np.full(len(detections), -1), list(range(len(labels)))
    for index in np.argsort(-detections[:, SCORE], kind="stable"):
        shares = [overlap(detections[index], labels[label]) for label in free]
        if shares and max(shares) >= 0.5:
            claims[index] = free.pop(int(np.argmax(shares)))
    return claims


def average_precisions(
    found: Sequence[np.ndarray], truth: Sequence[np.ndarray]
) -> dict[str, float]:
    scores = {name: average_precision(found, truth, *group) for name, group in GROUPS.items()}
    return {name: figure for name, figure in scores.items() if figure is not None}


def f1(guessed: np.ndarray, true: np.ndarray) -> float:
    return float(2 * (guessed & true).sum() / max(guessed.sum() + true.sum(), 1))


def depth_errors(guessed: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each frame's mean relative error, from depth images. Level 0 is the player's weapon."""
    true, is_world = levels * UNITS_PER_LEVEL + DEPTH_OFFSET, levels > 0
    errors = abs(guessed * UNITS_PER_LEVEL + DEPTH_OFFSET - true) / true
    return (errors * is_world).sum((1, 2)) / np.maximum(is_world.sum((1, 2)), 1)
