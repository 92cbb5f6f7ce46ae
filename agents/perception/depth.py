"""`stardoom train depth`: the depth model, with its wall-dash classifier."""

import base64
import functools
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from doom_hrl_envs.agents.perception.dataset import DISTANCE, Split
from doom_hrl_envs.agents.perception.depth_network import DepthNetwork
from doom_hrl_envs.agents.perception.supervised import (
    VALIDATION_BATCH,
    FittingConfig,
    Losses,
    Subject,
    fit,
    images_of,
)
from doom_hrl_envs.agents.rl.devices import tensor_for
from doom_hrl_envs.agents.training.onnx_export import onnx_bytes
from doom_hrl_envs.agents.training.run import load_weights
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.doom.sensors.boxes import DEPTH_OFFSET, UNITS_PER_LEVEL
from doom_hrl_envs.doom.sensors.encoder import WALL_DASH_DISTANCE
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import NEARNESS, RAYS, TOOL_NEARNESS, field
from doom_hrl_envs.wrappers.perception import depth_model
from doom_hrl_envs.wrappers.perception.depth_model import Estimates
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, LEFT
from doom_hrl_envs.wrappers.perception.frames import INPUT_SIZE
from doom_hrl_envs.wrappers.perception.odometry import CLUES

ALGORITHM = "depth"
_WEIGHTS = {"depth": 1, "free": 6, "hazard": 1, "moved": 2, "dash": 1, "distances": 0.5}
_PIXELS_PER_ESTIMATE = 4
# A detector's boxes are less exact than the engine's, by about this many pixels.
_BOX_JITTER = 0.4


def is_blocked(vectors: np.ndarray) -> np.ndarray:
    """Where walking forward is a wall dash, whether or not the player did so."""
    ahead = field(vectors, "free")[:, RAYS // 2 - 1 : RAYS // 2 + 1].max(1)
    tool = np.maximum(field(vectors, "door"), field(vectors, "switch"))[:, NEARNESS]
    return (16 * 2 ** (7 * ahead) < WALL_DASH_DISTANCE) & (tool < TOOL_NEARNESS)


def _errors(network: DepthNetwork, split: Split, indices: np.ndarray) -> dict[str, torch.Tensor]:
    on_device = functools.partial(tensor_for, network)
    targets, (boxes, owners) = split.targets[indices], split.boxes_in(indices)
    vectors, sides = targets["awareness"], boxes[:, LEFT : BOTTOM + 1]
    sides += np.random.default_rng(indices).uniform(-_BOX_JITTER, _BOX_JITTER, sides.shape)
    images = images_of(split.frames(indices), network)
    estimates: Estimates = network(images, on_device(targets["clues"]))
    distances = network.ranger(estimates.cells, on_device(boxes), on_device(owners))
    free, hazard, moved = (on_device(field(vectors, name)) for name in ("free", "hazard", "moved"))
    hazard_error = logistic(estimates.hazard_logits, hazard > 0)
    hazard_error += 4 * ((estimates.hazard - hazard).abs() * (hazard > 0)).mean()
    distance_errors = (distances / on_device(boxes[:, DISTANCE]).clamp(min=1)).log()
    return {
        "depth": depth_error(estimates.log_depth, on_device(split.depths(indices))),
        "free": (estimates.free - free).abs().mean(),
        "hazard": hazard_error,
        "moved": (estimates.moved - moved).abs().mean(),
        "dash": logistic(estimates.blocked_logits, on_device(is_blocked(vectors))),
        "distances": distance_errors.abs().sum() / max(len(boxes), 1),
    }


def logistic(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth.float())


def depth_error(log_depth: torch.Tensor, levels: torch.Tensor) -> torch.Tensor:
    """The mean error of the logarithm. Level 0 is the player's weapon, and is left out."""
    is_world = (levels > 0).float()
    logs = (levels * UNITS_PER_LEVEL + DEPTH_OFFSET).log() * is_world
    share, summed = (functional.avg_pool2d(part, _PIXELS_PER_ESTIMATE) for part in (is_world, logs))
    return (log_depth * share - summed).abs().mean()


def _losses(_: FittingConfig, split: Split) -> Losses:
    return lambda network, indices, _: {
        name: _WEIGHTS[name] * error for name, error in _errors(network, split, indices).items()
    }


def _score(network: DepthNetwork, split: Split, indices: np.ndarray) -> dict[str, float]:
    batches = np.array_split(indices, -(-len(indices) // VALIDATION_BATCH))
    errors = [_errors(network, split, batch) for batch in batches]
    scores = {name: float(np.mean([e[name].item() for e in errors])) for name in _WEIGHTS}
    return scores | {"merit": -sum(_WEIGHTS[name] * scores[name] for name in _WEIGHTS)}


_SUBJECT = Subject(ALGORITHM, FittingConfig, lambda _: DepthNetwork(), _losses, _score)
train = functools.partial(fit, _SUBJECT)


def export(source: Path, out: Path) -> None:
    network = DepthNetwork()
    load_weights(network, source, ALGORITHM)
    images, clues = torch.zeros(2, 3, *INPUT_SIZE), torch.zeros(2, CLUES)
    with torch.no_grad():
        cells = network.eval()(images, clues).cells.contiguous()
    boxes = {
        "cells": (cells, "batch"),
        "boxes": (torch.ones(3, BOTTOM + 1), "count"),
        "owners": (torch.zeros(3, dtype=torch.int64), "count"),
    }
    metadata = {
        "format": depth_model.FORMAT,
        "version": depth_model.VERSION,
        "awareness_version": layout.VERSION,
        "ranger": base64.b64encode(onnx_bytes(network.ranger, boxes, ["distances"], {})).decode(),
    }
    inputs = {"images": (images, "batch"), "clues": (clues, "batch")}
    write_atomically(out, onnx_bytes(network, inputs, Estimates._fields, metadata))
