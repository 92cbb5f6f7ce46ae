"""Training images pieced together from crops around small things.

Most of a frame is bare wall and floor. A mosaic shows a detector several times as many of the
things that it finds hardest, for the same work.
"""

import functools
import os

import numpy as np

from doom_hrl_envs.agents.perception.dataset import Split
from doom_hrl_envs.signals.layout import ENEMY
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, KIND, LEFT, RIGHT, TOP
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH

_ROWS, _COLUMNS = 3, 2
_TILE = np.array([WIDTH // _COLUMNS, HEIGHT // _ROWS])
_LARGEST_THING, _ENEMY_WEIGHT = 32, 2
_MIN_PIXELS = 2
# Reading a frame anew for each crop would take a quarter of the training time.
_SHARE_OF_MEMORY = 0.35


class Mosaics:
    def __init__(self, split: Split) -> None:
        self._split = split
        room = _SHARE_OF_MEMORY * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        self.frame = functools.lru_cache(int(room / (3 * WIDTH * HEIGHT)))(split.frame)
        boxes, owners = split.boxes_in(np.arange(len(split)))
        sizes = boxes[:, RIGHT : BOTTOM + 1] - boxes[:, LEFT : TOP + 1]
        weights = np.where(boxes[:, KIND] == ENEMY, _ENEMY_WEIGHT, 1)
        weights *= sizes.max(1) <= _LARGEST_THING
        self._things, self._owners = boxes.repeat(weights, 0), owners.repeat(weights)

    def __bool__(self) -> bool:
        return len(self._things) > 0

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A frame and its boxes."""
        frame, labels = np.empty((HEIGHT, WIDTH, 3), np.uint8), []
        for row, column in np.ndindex(_ROWS, _COLUMNS):
            tile, boxes = self._tile(rng)
            left, top = corner = _TILE * (column, row)
            frame[top : top + _TILE[1], left : left + _TILE[0]] = tile
            boxes[:, LEFT : BOTTOM + 1] += np.tile(corner, 2)
            labels.append(boxes)
        return frame, np.concatenate(labels)

    def _tile(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A crop that holds a random small thing whole, mirrored half of the time."""
        choice = rng.integers(len(self._things))
        thing, index = self._things[choice].astype(int), int(self._owners[choice])
        lowest = np.maximum(thing[RIGHT : BOTTOM + 1] - _TILE, 0)
        highest = np.minimum(thing[LEFT : TOP + 1], (WIDTH, HEIGHT) - _TILE)
        left, top = corner = rng.integers(lowest, highest, endpoint=True)
        tile = self.frame(index)[top : top + _TILE[1], left : left + _TILE[0]]
        boxes = self._split.boxes[index].copy()
        sides = boxes[:, LEFT : BOTTOM + 1]
        sides[:] = (sides - np.tile(corner, 2)).clip(0, np.tile(_TILE, 2))
        if rng.random() < 0.5:
            tile, boxes[:, [LEFT, RIGHT]] = tile[:, ::-1], _TILE[0] - boxes[:, [RIGHT, LEFT]]
        return tile, boxes[(sides[:, 2:] - sides[:, :2]).prod(1) >= _MIN_PIXELS]
