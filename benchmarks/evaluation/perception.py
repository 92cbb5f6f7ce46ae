"""Scoring the perception networks on a data set's frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.agents.perception import metrics
from doom_hrl_envs.agents.perception.dataset import DISTANCE, Split
from doom_hrl_envs.core.actions import MOVE_FORWARD
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import atomic_path
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import field
from doom_hrl_envs.wrappers.perception.depth_model import depth_image
from doom_hrl_envs.wrappers.perception.detections import KIND, LEFT, SCORE
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH
from doom_hrl_envs.wrappers.perception.networks import CLASS_OF_KIND, Networks
from doom_hrl_envs.wrappers.perception.readings import Reading

FORMAT, VERSION = "stardoom-perception-score", 1
_BATCH = 16
_ZOOM, _ACROSS = 2, 4
_HIT, _MISS, _PHANTOM = (80, 255, 120), (255, 70, 70), (255, 210, 60)


def score(
    networks: Networks, data: Path, split_name: str, pictures: Path | None, quests: bool = False
) -> dict[str, Any]:
    """On the split's frames of quests, or on its others."""
    split = Split(data, split_name)
    chosen = np.flatnonzero(split.of_quests() == quests)
    if not len(chosen):
        raise InputError(f"the {split_name} split of {data} has no such frames; see --quests")
    with progress_bar("frames", len(chosen)) as bar:
        with_roles, depth_errors = [], []
        for index, reading in zip(chosen, _read(networks, split, chosen), strict=True):
            guessed = depth_image(reading.log_depth, WIDTH, HEIGHT)[None]
            depth_errors += metrics.depth_errors(guessed, split.depths(np.array([index]))).tolist()
            with_roles.append(reading)
            bar(advance=1)
    vectors, labels = split.targets["awareness"][chosen], [split.boxes[index] for index in chosen]
    readings = [_as_classes(reading, 0) for reading in with_roles]
    sure = [_as_classes(reading, networks.confidence) for reading in with_roles]
    if pictures:
        _draw_examples(split, dict(zip(chosen.tolist(), sure, strict=True)), pictures)
    precisions = metrics.average_precisions([reading.found for reading in readings], labels)
    if quests:
        precisions |= _quest_precisions(with_roles, split, chosen)
    has_enemy = np.array([layout.ENEMY in reading.found[:, KIND] for reading in sure])
    is_dashing = np.array([reading.is_blocked for reading in sure])
    is_dashing &= field(vectors, "last_action")[:, MOVE_FORWARD] > 0
    rays = np.array([reading.free for reading in sure]) - field(vectors, "free")
    absolute = {}
    if sure[0].moved is not None:  # the odometry's needs whole episodes
        moved = np.array([reading.moved for reading in sure]) - field(vectors, "moved")
        absolute["moved"] = float(abs(moved).mean())
    return {
        "format": FORMAT,
        "version": VERSION,
        "split": split_name,
        "quests": quests,
        "maps": sum(entry.get("is_quest", False) == quests for entry in split.facts["maps"]),
        "frames": len(chosen),
        "confidence": networks.confidence,
        "machine": describe_machine(),
        "ap50": precisions,
        "f1": {
            "enemy_in_view": metrics.f1(has_enemy, field(vectors, "enemy")[:, layout.PRESENT] > 0),
            "wall_dash": metrics.f1(is_dashing, vectors[:, layout.WALL_DASH] > 0),
        },
        "relative_error": {
            "depth": float(np.mean(depth_errors)),
            # A ray's entry is log2(distance / 16) / 7.
            "rays": float(abs(2 ** (7 * rays) - 1).mean()),
            "distances": _distance_error(sure, labels),
        },
        "absolute_error": absolute,
    }


def print_score(result: dict[str, Any]) -> None:
    print(f"{result['frames']:,} frames from {result['maps']} {result['split']} maps")
    for measure in ("ap50", "f1", "relative_error", "absolute_error"):
        for name, figure in result[measure].items():
            label = f"{measure} of {name}".replace("_", " ")
            print(f"  {label:<32} {'-' if figure is None else format(figure, '.3f')}")


def _read(networks: Networks, split: Split, chosen: np.ndarray) -> Iterator[Reading]:
    for start in range(0, len(chosen), _BATCH):
        indices = chosen[start : start + _BATCH]
        clues = split.targets["clues"][indices]
        yield from networks.read(list(split.frames(indices)), clues, metrics.LOWEST_CONFIDENCE)


def _as_classes(reading: Reading, confidence: float) -> Reading:
    """With the detector's classes for kinds, as a data set's boxes have them."""
    found = reading.found.copy()
    found[:, KIND] = CLASS_OF_KIND[found[:, KIND].astype(int)]
    is_kept = (found[:, KIND] >= 0) & (found[:, SCORE] >= confidence)
    return reading._replace(found=found[is_kept], distances=reading.distances[is_kept])


def _quest_precisions(readings: list[Reading], split: Split, chosen: np.ndarray) -> dict[str, Any]:
    keys = field(split.vectors(chosen), "held").astype(int) @ [1, 2, 4]
    found, labels = [one.found.copy() for one in readings], [split.things[i] for i in chosen]
    for rows, reading, held in zip(found, readings, keys, strict=True):
        rows[(rows[:, KIND] == layout.DOOR) & (reading.details & ~held > 0), KIND] = layout.LOCK
    return {
        f"{layout.KIND_NAMES[kind]}s": metrics.average_precision(found, labels, [kind], 0)
        for kind in range(layout.BARREL, len(layout.KIND_NAMES))
    }


def _distance_error(readings: list[Reading], boxes: list[np.ndarray]) -> float | None:
    errors = []
    for reading, labels in zip(readings, boxes, strict=True):
        claims = metrics.matches(reading.found, labels)
        true = labels[claims[claims >= 0], DISTANCE].clip(1)
        errors += abs(reading.distances[claims >= 0] / true - 1).tolist()
    return float(np.mean(errors)) if errors else None


def _draw_examples(split: Split, readings: dict[int, Reading], out: Path) -> None:
    """A row of frames with only hits, their estimated depth, and two rows with mistakes."""
    right: list[Any] = []
    wrong: list[Any] = []
    for index in np.random.default_rng(0).permutation(list(readings)).tolist():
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
