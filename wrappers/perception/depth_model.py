"""The exported depth model."""

import base64
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.doom.sensors.boxes import DEPTH_OFFSET, UNITS_PER_LEVEL
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, FRAME
from doom_hrl_envs.wrappers.perception.frames import MAX_MODEL_BYTES

FORMAT, VERSION = "stardoom-depth-model", 1
# ONNX Runtime rounds a lone row differently from one among others, so this always goes along.
_SPARE_BOX = np.zeros((1, FRAME + 1), np.float32)


class Estimates(NamedTuple):
    """The model's outputs, as arrays or as tensors."""

    log_depth: Any  # [N, 30, 40], of map units
    free: Any  # [N, 24]; this, `hazard` and `moved` are on the vector's scales
    hazard_logits: Any  # [N, 8]
    hazard: Any  # [N, 8], where there is any
    moved: Any  # [N, 2]
    blocked_logits: Any  # [N]: whether walking forward here is a wall dash
    cells: Any  # [N, 320, 32]: features across the frame, for the ranger


class DepthModel:
    """Only its small ranger needs the boxes. That is a second graph, in the file's metadata, so
    that the first can run beside the detector."""

    def __init__(self, path: Path) -> None:
        self._model = OnnxModel.read(path, "depth model", MAX_MODEL_BYTES)
        self._model.check_format(FORMAT, VERSION)
        layout.check_version(self._model.metadata.get("awareness_version"), path)
        self._ranger = OnnxModel(path, base64.b64decode(self._model.metadata.get("ranger", "")))

    def estimate(self, images: np.ndarray, clues: np.ndarray) -> Estimates:
        return Estimates(*self._model.run({"images": images, "clues": clues}))

    def distances(self, estimates: Estimates, found: np.ndarray) -> np.ndarray:
        if not len(found):
            return np.zeros(0, np.float32)
        padded = np.concatenate([found, _SPARE_BOX])
        boxes, owners = padded[:, : BOTTOM + 1], padded[:, FRAME].astype(np.int64)
        return self._ranger.run({"cells": estimates.cells, "boxes": boxes, "owners": owners})[0][
            :-1
        ]


def depth_image(log_depth: np.ndarray, width: int, height: int) -> np.ndarray:
    """One frame's estimate, in the levels of the engine's depth buffer."""
    smooth = Image.fromarray(log_depth).resize((width, height), Image.Resampling.BILINEAR)
    levels = (np.exp(np.asarray(smooth)) - DEPTH_OFFSET) / UNITS_PER_LEVEL
    return levels.round().clip(0, 255).astype(np.uint8)
