"""The exported depth model."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from doom_hrl_envs.onnx_models import OnnxModel
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.boxes import DEPTH_OFFSET, UNITS_PER_LEVEL
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, FRAME
from doom_hrl_envs.wrappers.perception.frames import MAX_MODEL_BYTES

FORMAT, VERSION = "stardoom-depth-model", 1
# ONNX Runtime rounds a lone row differently from one among others, so two always go along.
_SPARE_BOXES = np.zeros((2, FRAME + 1), np.float32)


class Estimates(NamedTuple):
    """The model's outputs, as arrays or as tensors."""

    log_depth: Any  # [N, 30, 40], of map units
    free: Any  # [N, 24]; this, `hazard` and `moved` are on the vector's scales
    hazard_logits: Any  # [N, 8]
    hazard: Any  # [N, 8], where there is any
    moved: Any  # [N, 2]
    blocked_logits: Any  # [N]: whether walking forward here is a wall dash
    log_distances: Any  # [boxes]


class DepthModel:
    def __init__(self, path: Path) -> None:
        self._model = OnnxModel(path, "depth model", MAX_MODEL_BYTES)
        self._model.check_format(FORMAT, VERSION)
        layout.check_version(self._model.metadata.get("awareness_version"), path)

    def estimate(self, images: np.ndarray, clues: np.ndarray, found: np.ndarray) -> Estimates:
        padded = np.concatenate([found, _SPARE_BOXES])
        boxes, owners = padded[:, : BOTTOM + 1], padded[:, FRAME].astype(np.int64)
        *parts, log_distances = self._model.run(
            {"images": images, "clues": clues, "boxes": boxes, "owners": owners}
        )
        return Estimates._make([*parts, log_distances[: len(found)]])


def depth_image(log_depth: np.ndarray, width: int, height: int) -> np.ndarray:
    """One frame's estimate, in the levels of the engine's depth buffer."""
    smooth = Image.fromarray(log_depth).resize((width, height), Image.Resampling.BILINEAR)
    levels = (np.exp(np.asarray(smooth)) - DEPTH_OFFSET) / UNITS_PER_LEVEL
    return levels.round().clip(0, 255).astype(np.uint8)
