"""What the single and the vector `Awareness` share: their options, spaces, checks and sensors."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from doom_hrl_envs import checks
from doom_hrl_envs.doom.game import Game, Moment
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.sensor import PRIVILEGES, Sensor
from doom_hrl_envs.wrappers.stack import observation_keys, single_observation_space

SOURCES = ("engine", "learned")
# Chosen on the validation maps, for the shipped detector.
CONFIDENCE = 0.15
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
    confidence: float
    privileged: bool

    def __post_init__(self) -> None:
        checks.one_of("source", self.source, SOURCES)
        for name in ("depth", "exit_labels", "depth_image", "screen", "overlay", "privileged"):
            checks.one_of(name, getattr(self, name), (True, False))
        checks.number("confidence", self.confidence, 0.001, 1)
        if self.depth_image and not self.depth:
            raise ValueError("depth_image=True needs depth=True")
        for name in ("detector", "depth_model"):
            given = getattr(self, name)
            if given is not None and not isinstance(given, str | os.PathLike):
                raise TypeError(f"{name} must be the path of a file; got {given!r}")
            if given is not None and self.source != "learned":
                raise ValueError(f"{name} needs source='learned'")

    def observation_space(self, env: Any) -> spaces.Dict:
        """One env's space inside the wrapper. Refuses an env that it cannot wrap."""
        if "awareness" in observation_keys(env):
            raise TypeError(
                "this env already observes awareness, so leave Awareness out; the sketch takes "
                "depth and exit_labels as its own arguments"
            )
        if not (hasattr(env.unwrapped, "game") or hasattr(env.unwrapped, "games")):
            raise TypeError(
                f"Awareness needs a Doom env from gym.make or gym.make_vec; got {env.unwrapped}"
            )
        if not observation_keys(env):
            raise TypeError("Awareness needs the env's Dict observation; put it inside PixelView")
        width, height = env.unwrapped.rules.resolution
        if 3 * width != 4 * height:
            raise ValueError(f"Awareness needs a 4:3 resolution; got {(width, height)}")
        parts = dict(single_observation_space(env).spaces)
        parts["awareness"] = layout.space(env.unwrapped.rules.is_quest)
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
    """A sensor for each game, of either source. `witnesses` are those that know the events."""

    def __init__(self, sensing: Sensing, games: Sequence[Game]) -> None:
        self._perception: Any = None
        self._is_quest = games[0].rules.is_quest
        self._engine_sensors: list[Sensor] = []
        if sensing.source == "engine" or sensing.privileged:
            self._engine_sensors = [Sensor(sensing.depth, sensing.exit_labels) for _ in games]
        self.sensors: list[Any] = self._engine_sensors
        if sensing.source == "learned":
            # Imported late, as engine awareness starts faster without it.
            from doom_hrl_envs.wrappers.perception import sensor

            self._perception = sensor.Perception(
                sensing.detector, sensing.depth_model, sensing.confidence
            )
            self.sensors = [sensor.LearnedSensor(sensing.depth, sensing.exit_labels) for _ in games]
        self.witnesses: list[Any] = self._engine_sensors or self.sensors
        for game in games if self._engine_sensors else ():
            game.request(*PRIVILEGES)

    def read(self, moments: Sequence[Moment]) -> None:
        """A sensor whose moment is the same as before only clears its events."""
        for sensor, now in zip(self._engine_sensors, moments):  # noqa: B905
            sensor.read(now)
        if self._perception:
            self._perception.read(self.sensors, moments)

    def vector(self, slot: int) -> np.ndarray:
        """A new array."""
        sensor = self.sensors[slot]
        return (
            np.concatenate([sensor.vector, sensor.quest])
            if self._is_quest
            else sensor.vector.copy()
        )

    def guides(self) -> list[Sensor]:
        """The sensors that know the way to the exit."""
        if not self._engine_sensors:
            raise AttributeError("with source='learned', the path is known only if privileged=True")
        return self._engine_sensors


def boxes_of(sensor: Any) -> list[Box]:
    rows = sensor.sightings()[:, :5].round().astype(int).tolist()
    return [(layout.KIND_NAMES[row[0]], row[1], row[2], row[3], row[4]) for row in rows]
