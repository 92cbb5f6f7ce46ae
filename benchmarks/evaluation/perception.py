"""Scoring the perception networks on a data set's frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.agents.perception import metrics
from doom_hrl_envs.agents.perception.dataset import DISTANCE, Split
from doom_hrl_envs.core.actions import MOVE_FORWARD
from doom_hrl_envs.core.files import atomic_path
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import field
from doom_hrl_envs.wrappers.perception.depth_model import depth_image
from doom_hrl_envs.wrappers.perception.detections import FRAME, KIND, LEFT, SCORE
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, INPUT_SIZE, WIDTH, letterboxed
from doom_hrl_envs.wrappers.perception.sensor import Perception

FORMAT, VERSION = "stardoom-perception-score", 1
_BATCH = 16
_ZOOM, _ACROSS = 2, 4
_HIT, _MISS, _PHANTOM = (80, 255, 120), (255, 70, 70), (255, 210, 60)


class Reading(NamedTuple):
    """What the networks made of one frame. `distances` are of the `found` boxes."""

    found: np.ndarray
    distances: np.ndarray
    log_depth: np.ndarray
    free: np.ndarray
    moved: np.ndarray
    is_blocked: bool


def score(
    perception: Perception, data: Path, split_name: str, pictures: Path | None
) -> dict[str, Any]:
    split = Split(data, split_name)
    with progress_bar("frames", len(split)) as bar:
        readings, depth_errors = [], []
        for index, reading in enumerate(_read(perception, split)):
            guessed = depth_image(reading.log_depth, WIDTH, HEIGHT)[None]
            depth_errors += metrics.depth_errors(guessed, split.depths(np.array([index]))).tolist()
            readings.append(reading)
            bar(advance=1)
    vectors = split.targets["awareness"]
    is_sure = [reading.found[:, SCORE] >= perception.confidence for reading in readings]
    sure = [
        r._replace(found=r.found[s], distances=r.distances[s])
        for r, s in zip(readings, is_sure, strict=True)
    ]
    if pictures:
        _draw_examples(split, sure, pictures)
    has_enemy = np.array([layout.ENEMY in reading.found[:, KIND] for reading in sure])
    is_dashing = np.array([reading.is_blocked for reading in sure])
    is_dashing &= field(vectors, "last_action")[:, MOVE_FORWARD] > 0
    rays = np.array([reading.free for reading in sure]) - field(vectors, "free")
    moved = np.array([reading.moved for reading in sure]) - field(vectors, "moved")
    return {
        "format": FORMAT,
        "version": VERSION,
        "split": split_name,
        "maps": len(split.facts["maps"]),
        "frames": len(split),
        "confidence": perception.confidence,
        "machine": describe_machine(),
        "ap50": metrics.average_precisions([reading.found for reading in readings], split.boxes),
        "f1": {
            "enemy_in_view": metrics.f1(has_enemy, field(vectors, "enemy")[:, layout.PRESENT] > 0),
            "wall_dash": metrics.f1(is_dashing, vectors[:, layout.WALL_DASH] > 0),
        },
        "relative_error": {
            "depth": float(np.mean(depth_errors)),
            # A ray's entry is log2(distance / 16) / 7.
            "rays": float(abs(2 ** (7 * rays) - 1).mean()),
            "distances": _distance_error(sure, split),
        },
        "absolute_error": {"moved": float(abs(moved).mean())},
    }


def print_score(result: dict[str, Any]) -> None:
    print(f"{result['frames']:,} frames from {result['maps']} {result['split']} maps")
    for measure in ("ap50", "f1", "relative_error", "absolute_error"):
        for name, figure in result[measure].items():
            label = f"{measure} of {name}".replace("_", " ")
            print(f"  {label:<32} {'-' if figure is None else format(figure, '.3f')}")


def _read(perception: Perception, split: Split) -> Iterator[Reading]:
    for start in range(0, len(split), _BATCH):
        indices = np.arange(start, min(start + _BATCH, len(split)))
        frames = split.frames(indices)
        images = letterboxed(frames, *INPUT_SIZE)
        found = perception.detector.detect(list(frames), images, metrics.LOWEST_CONFIDENCE)
        guess = perception.depth_model.estimate(images, split.targets["clues"][indices])
        distances = perception.depth_model.distances(guess, found)
        for place in range(len(indices)):
            is_own = found[:, FRAME] == place
            yield Reading(
                found[is_own],
                distances[is_own],
                guess.log_depth[place],
                guess.free[place],
                guess.moved[place],
                guess.blocked_logits[place] > 0,
            )


def _distance_error(readings: list[Reading], split: Split) -> float | None:
    errors = []
    for reading, labels in zip(readings, split.boxes, strict=True):
        claims = metrics.matches(reading.found, labels)
        true = labels[claims[claims >= 0], DISTANCE].clip(1)
        errors += abs(reading.distances[claims >= 0] / true - 1).tolist()
    return float(np.mean(errors)) if errors else None


def _draw_examples(split: Split, readings: list[Reading], out: Path) -> None:
    """A row of frames with only hits, their estimated depth, and two rows with mistakes."""
    right: list[Any] = []
    wrong: list[Any] = []
    for index in np.random.default_rng(0).permutation(len(split)).tolist():
        found, labels = readings[index].found, split.boxes[index]
        claims = metrics.matches(found, labels)
        boxes = [
            (box, _HIT if claim >= 0 else _PHANTOM)
            for box, claim in zip(found, claims, strict=True)
        ]
        boxes += [(labels[missed], _MISS) for missed in set(range(len(labels))) - set(claims)]
        if len(labels) > 1:
            (right if all(colour == _HIT for _, colour in boxes) else wrong).append((index, boxes))
    sheet = Image.new("RGB", (_ACROSS * _ZOOM * WIDTH, 4 * _ZOOM * HEIGHT))
    size = (_ZOOM * WIDTH, _ZOOM * HEIGHT)
    for place, (index, boxes) in [
        *enumerate(right[:_ACROSS]),
        *enumerate(wrong[: 2 * _ACROSS], 2 * _ACROSS),
    ]:
        frame = Image.fromarray(split.frame(index))
        frame = frame.resize(size, Image.Resampling.NEAREST)
        for box, colour in boxes:
            sides = _ZOOM * box[LEFT:SCORE] + [-2, -2, 1, 1]
            ImageDraw.Draw(frame).rectangle(sides.tolist(), outline=colour)
        left, top = place % _ACROSS * size[0], place // _ACROSS * size[1]
        sheet.paste(frame, (left, top))
        if place < _ACROSS:
            nearness = 255 - 28 * np.sqrt(
                depth_image(readings[index].log_depth, *size).astype(float)
            )
            sheet.paste(Image.fromarray(nearness.clip(0).astype(np.uint8)), (left, size[1]))
    with atomic_path(out) as scratch:
        sheet.save(scratch, quality=88)
