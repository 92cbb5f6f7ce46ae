"""Detectors: an ONNX file in ultralytics' layout, or one of ultralytics' own `.pt` files."""

import ast
import os
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Protocol

import numpy as np
from PIL import Image

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_limited
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.wrappers.perception import detections
from doom_hrl_envs.wrappers.perception.frames import (
    HEIGHT,
    INPUT_SIZE,
    MAX_MODEL_BYTES,
    WIDTH,
    letterboxed,
    resampled,
)

FORMAT, VERSION = "stardoom-detector", 1


class Detector(Protocol):
    def detect(
        self, frames: Sequence[np.ndarray], images: np.ndarray, confidence: float
    ) -> np.ndarray:
        """Detections in a 160x120 frame's pixels. `images` are the frames at `INPUT_SIZE`."""
        ...


def load_detector(path: Path) -> Detector:
    suffix = checks.one_of(f"the ending of {path.name!r}", path.suffix.lower(), (".onnx", ".pt"))
    return OnnxDetector(path) if suffix == ".onnx" else TorchDetector(path)


def import_ultralytics(purpose: str) -> ModuleType:
    """Left to itself, it goes to the network as soon as it is imported."""
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
    os.environ.setdefault("YOLO_VERBOSE", "false")
    with checks.needs_extra("perception", purpose):
        import ultralytics

    return ultralytics


class OnnxDetector:
    def __init__(self, path: Path) -> None:
        self._model = model = OnnxModel.read(path, "detector", MAX_MODEL_BYTES)
        if "format" in model.metadata:
            model.check_format(FORMAT, VERSION)
        try:
            ((self._input, shape),) = model.inputs.items()
            names, size = (ast.literal_eval(model.metadata[key]) for key in ("names", "imgsz"))
            classes = [names[index] for index in range(len(names))]
            self._size = (int(size[0]), int(size[1]))
        except (KeyError, ValueError, SyntaxError, TypeError, IndexError):
            raise InputError(
                f"{path} is no detector: it needs one input, and the metadata `names` and `imgsz` "
                "that ultralytics' export writes"
            ) from None
        if model.metadata.get("task", "detect") != "detect":
            raise InputError(f"{path} is a model for {model.metadata['task']!r}, not a detector")
        self._kinds = detections.kinds_of(classes, path)
        self._fixed_batch = shape[0] if isinstance(shape[0], int) else None
        self._check_layout(len(classes))

    def _check_layout(self, classes: int) -> None:
        """RT-DETR's rows have the shape of YOLO's, but hold centres as shares of the image."""
        metadata = self._model.metadata
        makers_words = f"{metadata.get('head')} {metadata.get('description')}".lower()
        is_detr = "rtdetr" in makers_words.partition(" trained on ")[0].replace("-", "")
        found = self._run(np.zeros((1, 3, *self._size), np.float32))
        is_read = found.ndim == 3 and (found.shape[2] == 6 or found.shape[1] == 4 + classes)
        if is_detr or not is_read:
            raise InputError(
                f"{self._model.path} has an output layout that cannot be read "
                f"({'RT-DETR' if is_detr else f'shape {found.shape}'}); a detector must give "
                f"YOLO's [batch, {4 + classes}, anchors], or rows of corners, score and class"
            )

    def detect(
        self, frames: Sequence[np.ndarray], images: np.ndarray, confidence: float
    ) -> np.ndarray:
        height, width = self._size
        zoom = min(width / WIDTH, height / HEIGHT)
        columns, rows = round(WIDTH * zoom), round(HEIGHT * zoom)
        if self._size != INPUT_SIZE:
            scaled = np.stack([_scaled(frame, columns, rows) for frame in frames])
            images = letterboxed(scaled, height, width)
        found = detections.decode(self._run(images), self._kinds, confidence)
        left, top = (width - columns) // 2, (height - rows) // 2
        return detections.fit_to_frame(found, left, top, zoom, WIDTH, HEIGHT)

    def _run(self, images: np.ndarray) -> np.ndarray:
        if (size := self._fixed_batch) is None:
            return self._model.run({self._input: images})[0]
        parts = (images[start : start + size] for start in range(0, len(images), size))
        filled = (np.resize(part, (size, *images.shape[1:])) for part in parts)
        outputs = [self._model.run({self._input: part})[0] for part in filled]
        return np.concatenate(outputs)[: len(images)]


class TorchDetector:
    """Such a file is a pickle, which can run code as it loads."""

    def __init__(self, path: Path) -> None:
        self.__setstate__(path)

    def __getstate__(self) -> Path:
        return self._path

    def __setstate__(self, path: Path) -> None:
        # Given the name of a missing file, ultralytics would try to download it.
        read_limited(path, "detector", MAX_MODEL_BYTES)
        self._path, ultralytics = path.absolute(), import_ultralytics("a .pt detector")
        try:
            self._model = ultralytics.YOLO(self._path, task="detect")
        except Exception as error:  # a damaged pickle fails in many ways
            raise InputError(f"{path} is not an ultralytics model: {error}") from None
        self._kinds = detections.kinds_of(list(self._model.names.values()), path)

    def detect(
        self, frames: Sequence[np.ndarray], images: np.ndarray, confidence: float
    ) -> np.ndarray:
        in_bgr = [np.ascontiguousarray(frame[..., ::-1]) for frame in frames]
        results = self._model.predict(in_bgr, conf=confidence, verbose=False)
        rows = [result.boxes.data.cpu().numpy() for result in results]
        found = detections.from_rows(rows, self._kinds, confidence)
        return detections.fit_to_frame(found, 0, 0, frames[0].shape[1] / WIDTH, WIDTH, HEIGHT)


def _scaled(frame: np.ndarray, width: int, height: int) -> np.ndarray:
    if width <= frame.shape[1]:
        return resampled(frame, width, height)
    return np.asarray(Image.fromarray(frame).resize((width, height), Image.Resampling.BILINEAR))
