"""A data set of engine-labelled frames, in ultralytics' format, with more targets beside it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_json, write_atomically, write_json
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, CLASSES, KIND, LEFT, RIGHT, TOP
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH
from doom_hrl_envs.wrappers.perception.odometry import CLUES

FORMAT, VERSION = "stardoom-frames", 2
MANIFEST = "manifest.json"
# Our names for the splits, and ultralytics'.
FOLDERS = {"train": "train", "validation": "val", "test": "test"}
TARGET = np.dtype(
    [("name", "S24"), ("boxes", "i4"), ("awareness", "f4", layout.SIZE), ("clues", "f4", CLUES)]
)
_MORE = np.dtype([("things", "i4"), ("awareness", "f4", layout.SIZE_2 - layout.SIZE)])
# A label has a detection's columns, with the distance in map units in place of the score.
DISTANCE = BOTTOM + 1
# A thing's row goes on with its screen position and its detail, and its kind may be a role.
MIDDLE, DETAIL = DISTANCE + 1, DISTANCE + 2
# Compressing the frames would take longer than playing them.
_SUFFIXES = {"images": "bmp", "depth": "png"}


class Sample(NamedTuple):
    frame: np.ndarray
    depth: np.ndarray
    boxes: np.ndarray
    things: np.ndarray
    awareness: np.ndarray  # of version 2
    clues: np.ndarray


class SplitWriter:
    def __init__(self, root: Path, split: str) -> None:
        self._root, self._folder = root, FOLDERS[split]
        self._targets: list[tuple[Any, ...]] = []
        self._boxes = [np.zeros((0, DISTANCE + 1), np.float32)]
        self._things, self._more = [np.zeros((0, DETAIL + 1), np.float32)], list[Any]()
        for part in ("images", "labels", "depth"):
            (root / part / self._folder).mkdir(parents=True)

    def add(self, map_number: int, sample: Sample) -> None:
        name = f"{map_number:04}-{len(self._targets):07}"
        for part, picture in (("images", sample.frame), ("depth", sample.depth)):
            path = self._root / part / self._folder / f"{name}.{_SUFFIXES[part]}"
            Image.fromarray(picture).save(path, compress_level=1)
        lines = [
            f"{kind:.0f} " + " ".join(f"{share:.6f}" for share in shares) + "\n"
            for kind, shares in zip(sample.boxes[:, KIND], centred(sample.boxes), strict=True)
        ]
        (self._root / "labels" / self._folder / f"{name}.txt").write_text("".join(lines))
        first, more = np.split(sample.awareness, [layout.SIZE])
        self._targets.append((name, len(sample.boxes), first, sample.clues))
        self._more.append((len(sample.things), more))
        self._boxes.append(sample.boxes)
        self._things.append(sample.things)

    def finish(self) -> int:
        """Returns the number of frames."""
        (self._root / "targets").mkdir(exist_ok=True)
        np.savez(
            self._root / "targets" / f"{self._folder}.npz",
            frames=np.array(self._targets, TARGET),
            boxes=np.concatenate(self._boxes),
            more=np.array(self._more, _MORE),
            things=np.concatenate(self._things),
        )
        return len(self._targets)


def centred(boxes: np.ndarray, margin: int = 0) -> np.ndarray:
    """Centre and size as shares of the frame, with `margin` rows added above and below it."""
    first, last = boxes[:, LEFT : TOP + 1], boxes[:, RIGHT : BOTTOM + 1]
    size = np.array([WIDTH, HEIGHT + 2 * margin], np.float32)
    return np.hstack(
        [((first + last) / 2 + np.array([0, margin], np.float32)) / size, (last - first) / size]
    )


def write_manifest(root: Path, facts: dict[str, Any]) -> None:
    """Written last, so that a folder without one is known to be unfinished."""
    lines = [f"{FOLDERS[split]}: images/{FOLDERS[split]}" for split in facts["splits"]]
    lines.append(f"names: {json.dumps(CLASSES)}")
    write_atomically(root / "data.yaml", "".join(f"{line}\n" for line in lines).encode())
    header = {"format": FORMAT, "version": VERSION, "awareness_version": layout.VERSION}
    write_json(root / MANIFEST, header | facts)


class Split:
    """One split of a finished data set. Pictures stay on disk.

    Only one of version 2 has `things`, and the fields of awareness version 2 in `vectors`.
    """

    def __init__(self, root: Path, split: str) -> None:
        if not (root / MANIFEST).is_file():
            raise FileNotFoundError(
                f"{root} is no finished data set, as it has no {MANIFEST}; "
                "make one with `stardoom perception collect`"
            )
        manifest = read_json(root / MANIFEST, FORMAT, VERSION)
        layout.check_version(manifest.get("awareness_version"), root)
        if split not in manifest["splits"]:
            raise InputError(f"{root} has no {split} split")
        self.facts, self.has_things = manifest["splits"][split], manifest["version"] >= 2
        self._root, self._folder = root, FOLDERS[split]
        path = root / "targets" / f"{self._folder}.npz"
        try:
            with np.load(path) as stored:
                self.targets, boxes = stored["frames"], stored["boxes"]
                if self.has_things:
                    self._more, things = stored["more"], stored["things"]
                    self.things = np.split(things, np.cumsum(self._more["things"])[:-1])
        except Exception as error:  # a damaged zip fails in many ways
            raise InputError(f"{path} is missing or damaged: {error}") from None
        self.boxes = np.split(boxes, np.cumsum(self.targets["boxes"])[:-1])

    def vectors(self, indices: np.ndarray) -> np.ndarray:
        return np.hstack([self.targets["awareness"][indices], self._more["awareness"][indices]])

    def of_quests(self) -> np.ndarray:
        """Whether each frame is of a quest."""
        is_quest = np.array([entry.get("is_quest", False) for entry in self.facts["maps"]])
        return is_quest[[int(name.partition(b"-")[0]) for name in self.targets["name"]]]

    def __len__(self) -> int:
        return len(self.targets)

    def frame(self, index: int) -> np.ndarray:
        return self._read("images", index)

    def frames(self, indices: np.ndarray) -> np.ndarray:
        return np.stack([self.frame(index) for index in indices.tolist()])

    def depths(self, indices: np.ndarray) -> np.ndarray:
        return np.stack([self._read("depth", index) for index in indices.tolist()])

    def boxes_in(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All boxes of these frames, and each one's place in `indices`."""
        owners = np.repeat(np.arange(len(indices)), self.targets["boxes"][indices])
        return np.concatenate([self.boxes[index] for index in indices.tolist()]), owners

    def _read(self, part: str, index: int) -> np.ndarray:
        name = self.targets["name"][index].decode()
        path = self._root / part / self._folder / f"{name}.{_SUFFIXES[part]}"
        try:
            with Image.open(path) as picture:
                return np.asarray(picture)
        except OSError as error:
            raise InputError(f"{path} is missing or damaged: {error}") from None
