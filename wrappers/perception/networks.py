"""The networks that an env's sensors share: the vision network, or a detector and a depth model."""

import functools
import importlib.resources
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import InputError, MissingModuleError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.threads import run_together
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import RAYS
from doom_hrl_envs.wrappers.perception.depth_model import DepthModel, Estimates
from doom_hrl_envs.wrappers.perception.detections import FRAME, KIND, LEFT, RIGHT
from doom_hrl_envs.wrappers.perception.detectors import Detector, load_detector
from doom_hrl_envs.wrappers.perception.frames import INPUT_SIZE, WIDTH, letterboxed, resampled
from doom_hrl_envs.wrappers.perception.readings import Reading, hazard_distances
from doom_hrl_envs.wrappers.perception.vision_model import VisionModel

WEIGHTS = Path(__file__).parent / "weights"
# Chosen on the validation maps, for the detector of `learned-v1`.
_DETECTOR_CONFIDENCE = 0.15
# The detector's class for each kind of sighting, or -1.
CLASS_OF_KIND = np.array([*range(layout.BARREL), -1, layout.SUPPLY, layout.SWITCH, layout.DOOR, -1])


class Networks:
    """The arguments are those of `Awareness`. None stands for the shipped network."""

    def __init__(
        self,
        source: str = "learned",
        vision: Any = None,
        detector: Any = None,
        depth_model: Any = None,
        confidence: float | None = None,
    ) -> None:
        if vision is not None and (detector is not None or source == "learned-v1"):
            raise InputError("vision would go unused beside a detector, or with learned-v1")
        if source == "learned-v1":
            detector = detector or _first_detector()
        self._detector: Detector
        self._depth_model: DepthModel | None = None
        if detector is None:
            self._vision = VisionModel(_file(vision, "vision.onnx"))
            self._detector, usual = _VisionDetector(self._vision), self._vision.confidence
        else:
            self._detector, usual = load_detector(Path(detector).expanduser()), _DETECTOR_CONFIDENCE
        if detector is not None or depth_model is not None:
            self._depth_model = DepthModel(_file(depth_model, "depth.onnx"))
        self.confidence, self.cores = confidence or usual, core_count()

    def read(
        self,
        screens: Sequence[np.ndarray],
        clues: np.ndarray,
        confidence: float,
        side_by_side: bool = False,
    ) -> list[Reading]:
        """`clues` are the odometers'. With `side_by_side`, two networks run on two threads."""
        frames, depth_model = np.array([resampled(screen) for screen in screens]), self._depth_model
        if depth_model is None:
            return [self._vision.read(frame, confidence) for frame in frames]
        images = letterboxed(frames, *INPUT_SIZE)
        jobs: list[Callable[[], Any]] = [
            functools.partial(self._detector.detect, screens, images, confidence),
            functools.partial(depth_model.estimate, images, clues),
        ]
        found, estimates = run_together(jobs) if side_by_side else (job() for job in jobs)
        distances, owners = depth_model.distances(estimates, found), found[:, FRAME].copy()
        found[:, FRAME] = 0
        return [
            _joined(found[owners == place], distances[owners == place], Estimates(*own))
            for place, own in enumerate(zip(*estimates, strict=True))
        ]


class _VisionDetector:
    """The vision network's boxes, for a user's depth model."""

    def __init__(self, vision: VisionModel) -> None:
        self._vision = vision

    def detect(
        self, frames: Sequence[np.ndarray], images: np.ndarray, confidence: float
    ) -> np.ndarray:
        tables = [self._vision.read(resampled(frame), confidence).found for frame in frames]
        for place, table in enumerate(tables):
            table[:, FRAME], table[:, KIND] = place, CLASS_OF_KIND[table[:, KIND].astype(int)]
        found = np.concatenate(tables)
        return found[found[:, KIND] >= 0]


def _joined(found: np.ndarray, distances: np.ndarray, estimates: Estimates) -> Reading:
    left, right = 2 * found[:, [LEFT, RIGHT]].T.astype(float) / WIDTH - 1
    hazard = hazard_distances(estimates.hazard_logits, estimates.hazard.astype(float))
    return Reading(
        found=found,
        distances=distances,
        middles=(left + right) / 2,
        details=np.zeros(len(found), np.int64),
        log_depth=estimates.log_depth,
        free=estimates.free,
        hazard=hazard.repeat(RAYS // len(hazard)).astype(np.float32),
        gates=np.zeros(RAYS, bool),
        on_hazard=False,
        is_blocked=estimates.blocked_logits > 0,
        moved=estimates.moved,
    )


def _file(given: Any, shipped: str) -> Path:
    return WEIGHTS / shipped if given is None else Path(given).expanduser()


def _first_detector() -> Path:
    try:
        return Path(str(importlib.resources.files("stardoom_yolo") / "detector.onnx"))
    except ModuleNotFoundError:
        raise MissingModuleError(
            "learned-v1 needs a detector whose weights are under the AGPL 3.0, and so come apart: "
            "pip install ./yolo-weights"
        ) from None
