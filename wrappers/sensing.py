"""What the single and the vector `Awareness` share: their options, spaces, checks and sensors."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.arrays import UNREACHED
from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps, warn_of_gaps
from doom_hrl_envs.doom.sensors.sensor import PRIVILEGES, Sensor
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.wrappers.offers import DoomEngine, DoomGame, find, require
from doom_hrl_envs.wrappers.stack import observation_keys, require_arrays, single_observation_space

# The last has the first networks, so that scores from them can be repeated.
SOURCES = ("engine", "learned", "learned-v1")
Box = tuple[str, int, int, int, int]
ModelFile = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Sensing:
    source: str
    depth: bool
    exit_labels: bool
    depth_image: bool
    screen: bool
    overlay: bool
    detector: ModelFile
    depth_model: ModelFile
    confidence: float | None
    privileged: bool
    version: int
    vision: ModelFile = None

    def __post_init__(self) -> None:
        checks.one_of("source", self.source, SOURCES)
        for name in ("depth", "exit_labels", "depth_image", "screen", "overlay", "privileged"):
            checks.one_of(name, getattr(self, name), (True, False))
        checks.one_of("version", self.version, layout.VERSIONS)
        if self.confidence is not None:
            checks.number("confidence", self.confidence, 0.001, 1)
        if self.depth_image and not self.depth:
            raise InputError("depth_image=True needs depth=True")
        for name in ("vision", "detector", "depth_model"):
            given = getattr(self, name)
            if given is not None and not isinstance(given, str | os.PathLike):
                raise UsageError(f"{name} must be the path of a file; got {given!r}")
            if given is not None and self.source == "engine":
                raise InputError(f"{name} needs source='learned'")
        has_detector = self.detector is not None or self.source == "learned-v1"
        if self.version == 2 and (has_detector or self.depth_model is not None):
            raise InputError("a detector or a depth model, and so learned-v1, knows only version 1")

    def observation_space(self, env: Any) -> spaces.Dict:
        """One env's space inside the wrapper. Refuses an env that it cannot wrap."""
        if "awareness" in observation_keys(env):
            raise UsageError(
                "this env already observes awareness, so leave Awareness out; the sketch takes "
                "depth and exit_labels as its own arguments"
            )
        require_arrays(env, "Awareness")
        if find(env, DoomEngine) is None:
            raise UsageError(
                f"Awareness needs a Doom env from gym.make or gym.make_vec; got {env.unwrapped}"
            )
        if not observation_keys(env):
            raise UsageError("Awareness needs the env's Dict observation; put it inside PixelView")
        settings = require(env, DoomGame, "Awareness").settings
        width, height = settings.resolution
        if 3 * width != 4 * height:
            raise InputError(f"Awareness needs a 4:3 resolution; got {(width, height)}")
        parts = dict(single_observation_space(env).spaces)
        parts["awareness"] = layout.space(settings.is_quest, self.version)
        if self.depth_image:
            parts["depth"] = spaces.Box(0, 255, (height, width, 1), np.uint8)
        if not self.screen:
            parts.pop("screen", None)
        return spaces.Dict(parts)

    def observation(self, inner: dict[str, Any], vectors: np.ndarray, depth: Any) -> dict[str, Any]:
        """One observation or a batch. `depth` is used only with `depth_image`."""
        observation = inner | {"awareness": vectors}
        if self.depth_image:
            observation["depth"] = np.array(depth)[..., None]
        if not self.screen:
            observation.pop("screen", None)
        return observation

    def depth_of(self, sensor: Any) -> np.ndarray | None:
        return sensor.depth_image() if self.depth_image else None


class Senses:
    """A sensor for each game, of either source. `event_sources` are those that know the events."""

    def __init__(self, sensing: Sensing, env: Any, count: int) -> None:
        settings = require(env, DoomGame, "Awareness").settings
        self._read_frames: Callable[..., None] | None = None
        self._size, games = layout.size(settings.is_quest, sensing.version), range(count)
        self._tally: Tally | None = None
        self._routeless: set[str] = set()
        self._engine_sensors: list[Sensor] = []
        if sensing.source == "engine" or sensing.privileged:
            self._engine_sensors = [
                Sensor(sensing.depth, sensing.exit_labels, sensing.version) for _ in games
            ]
        self.sensors: list[Any] = self._engine_sensors
        if sensing.source != "engine":
            # Imported late, as engine awareness starts faster without it.
            from doom_hrl_envs.wrappers.perception import networks, sensor

            files = (sensing.vision, sensing.detector, sensing.depth_model)
            shared = networks.Networks(sensing.source, *files, sensing.confidence)
            self._read_frames = functools.partial(sensor.read_all, shared)
            self.sensors = [sensor.LearnedSensor(sensing.depth, sensing.exit_labels) for _ in games]
        self.event_sources: list[Any] = self._engine_sensors or self.sensors
        if self._engine_sensors:
            warn_of_gaps("awareness and routes leave", settings.maps, geometry_gaps)
            require(env, DoomEngine, "Awareness").request_privileges(*PRIVILEGES)

    def get_tally(self) -> Tally:
        if self._tally is None:
            self._tally = Tally(len(self.sensors), self._size)
            self._tally.routeless = self._routeless
        return self._tally

    def note(self, vectors: np.ndarray, events: np.ndarray | None = None) -> None:
        """Keep the tally, if a wrapper reads it. `events` come with a step."""
        if self._tally and events is not None:
            self._tally.add_step(vectors, events)
        elif self._tally:
            self._tally.see(vectors)

    def read(self, states: Sequence[GameState]) -> None:
        """A sensor whose state is the same as before only clears its events."""
        for sensor, now in zip(self._engine_sensors, states):  # noqa: B905
            sensor.read(now)
            if now.game_map.file and sensor.path_distance[0] == UNREACHED:
                self._routeless.add(now.game_map.name)
        if self._read_frames:
            self._read_frames(self.sensors, states)

    def vector(self, slot: int, is_true: bool = False) -> np.ndarray:
        """A new array. With `is_true` it is the engine's, whatever the source."""
        sensor = (self.guides() if is_true else self.sensors)[slot]
        if self._size == layout.SIZE:
            return sensor.vector.copy()
        more = [sensor.version_2] if self._size == layout.SIZE_2 else []
        return np.concatenate([sensor.vector, sensor.quest, *more])

    def saved(self, slot: int) -> list[Any]:
        return [sensors[slot].saved() for sensors in self._all_sensors()]

    def restore(self, saved: list[Any], states: Sequence[GameState]) -> None:
        for slot, (parts, now) in enumerate(zip(saved, states, strict=True)):
            for sensors, part in zip(self._all_sensors(), parts, strict=True):
                sensors[slot].restore(part, now)

    def _all_sensors(self) -> list[list[Any]]:
        is_one = self.event_sources is self.sensors
        return [self.sensors] if is_one else [self.sensors, self.event_sources]

    def guides(self) -> list[Sensor]:
        """The sensors that know the way to the exit."""
        if not self._engine_sensors:
            raise AttributeError(
                "with source='learned', the truth is known only if privileged=True"
            )
        return self._engine_sensors


def boxes_of(sensor: Any) -> list[Box]:
    rows = sensor.sightings()[:, :5].round().astype(int).tolist()
    return [(layout.KIND_NAMES[row[0]], row[1], row[2], row[3], row[4]) for row in rows]
