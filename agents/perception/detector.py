"""`stardoom train detector`: one of ultralytics' YOLO models, with ultralytics' loss.

The loop is ours, as ultralytics' own saves pickles and leaves out the CPU's fastest memory layout.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from doom_hrl_envs.agents.perception import metrics
from doom_hrl_envs.agents.perception.dataset import Split, centred
from doom_hrl_envs.agents.perception.mosaics import Mosaics
from doom_hrl_envs.agents.perception.supervised import (
    VALIDATION_BATCH,
    FittingConfig,
    Losses,
    Subject,
    fit,
    images_of,
)
from doom_hrl_envs.agents.rl.devices import tensor_for
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.onnx_export import onnx_bytes
from doom_hrl_envs.agents.training.run import checkpoint_in, load_weights
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.wrappers.perception import detections, detectors
from doom_hrl_envs.wrappers.perception.detections import CLASSES, FRAME, KIND
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, INPUT_SIZE, MARGIN, WIDTH

ALGORITHM = "detector"
_OWN_MODEL = "stardoom-yolo.yaml"
# ultralytics' defaults are 7.5 and 0.5; here, finding a thing matters more than a tight box.
_LOSS_GAINS = {"box": 5.0, "cls": 1.0}
_LATE, _LATE_MOSAIC_SHARE = 0.85, 0.4


class DetectorConfig(FittingConfig):
    model: str = _OWN_MODEL
    mosaic: float = setting(0.6, 0, 1)


class Yolo(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        detectors.import_ultralytics("training a detector")
        from ultralytics.cfg import get_cfg
        from ultralytics.nn.tasks import DetectionModel

        name = str(Path(__file__).parent / "data" / model) if model == _OWN_MODEL else model
        name += "" if Path(name).suffix else ".yaml"
        if Path(name).suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"setting model must name an ultralytics YAML file; got {model!r}")
        try:
            self.yolo = DetectionModel(name, nc=len(CLASSES), verbose=False)
        except FileNotFoundError:
            raise InputError(
                f"there is no model {model!r}; give a YAML file, or a name that ultralytics "
                "knows, such as yolov3, yolov3-tiny or yolo11n"
            ) from None
        if type(self.yolo.model[-1]).__name__ not in ("Detect", "v10Detect"):
            raise InputError(f"model {model!r} is not a YOLO detector")
        self.yolo.args = get_cfg(overrides=_LOSS_GAINS)

    def forward(self, images: torch.Tensor) -> Any:
        # Most frames are dark, and the root spreads their few levels out.
        outputs = self.yolo(images.sqrt())
        return outputs if self.training else outputs[0]


def _losses(config: DetectorConfig, split: Split) -> Losses:
    mosaics = Mosaics(split)

    def losses(network: Yolo, indices: np.ndarray, progress: float) -> dict[str, torch.Tensor]:
        rng = np.random.default_rng([round(progress * 2**32), *indices])
        # The end of a run is mostly whole frames, as play will be.
        share = config.mosaic * bool(mosaics) * (1 if progress < _LATE else _LATE_MOSAIC_SHARE)
        whole = indices[round(share * len(indices)) :].tolist()
        samples = [(mosaics.frame(index), split.boxes[index]) for index in whole]
        samples += [mosaics.draw(rng) for _ in range(len(indices) - len(whole))]
        frames, labels = zip(*samples, strict=True)
        boxes, owners = np.concatenate(labels), np.arange(len(labels)).repeat([*map(len, labels)])
        columns = {"cls": boxes[:, KIND], "bboxes": centred(boxes, MARGIN), "batch_idx": owners}
        batch = {name: tensor_for(network, part).float() for name, part in columns.items()}
        parts, _ = network.yolo.loss(batch, network(images_of(np.stack(frames), network)))
        return dict(zip(("box", "class", "sides"), parts / len(indices), strict=True))

    return losses


def _score(network: Yolo, split: Split, indices: np.ndarray) -> dict[str, float]:
    found = []
    for start in range(0, len(indices), VALIDATION_BATCH):
        outputs = network(images_of(split.frames(indices[start:][:VALIDATION_BATCH]), network))
        boxes = detections.decode(
            outputs.contiguous().cpu().numpy(), np.arange(len(CLASSES)), metrics.LOWEST_CONFIDENCE
        )
        boxes = detections.fit_to_frame(boxes, 0, MARGIN, 1.0, WIDTH, HEIGHT)
        found += [boxes[boxes[:, FRAME] == frame] for frame in range(len(outputs))]
    scores = metrics.average_precisions(found, [split.boxes[index] for index in indices])
    return scores | {"merit": sum(scores.values()) / max(len(scores), 1)}


_SUBJECT = Subject(ALGORITHM, DetectorConfig, lambda config: Yolo(config.model), _losses, _score)
train = functools.partial(fit, _SUBJECT)


def export(source: Path, out: Path) -> None:
    config: Mapping[str, Any] = load_checkpoint(checkpoint_in(source), ALGORITHM).state["config"]
    network = Yolo(config["model"])
    load_weights(network, source, ALGORITHM)
    network.eval()
    images = torch.zeros(2, 3, *INPUT_SIZE)
    # Or the head would compare the batch's shape with its last, and so fix the batch's size.
    network.yolo.model[-1].dynamic = True
    metadata = {"format": detectors.FORMAT, "version": detectors.VERSION, "task": "detect"}
    metadata |= {"names": dict(enumerate(CLASSES)), "imgsz": list(INPUT_SIZE)}
    write_atomically(out, onnx_bytes(network, {"images": (images, "batch")}, ["output0"], metadata))
