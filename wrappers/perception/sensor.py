"""The awareness vector from frames, status and buttons. Nothing here sees a position or a map."""

import copy
import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import MOVE_FORWARD, USE
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.core.contract import EVENTS
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.threads import run_together
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES, encode
from doom_hrl_envs.doom.sensors.percept import (
    FAR,
    PERCEPT,
    add_body,
    add_sighting,
    forget,
    note_buttons,
)
from doom_hrl_envs.doom.sensors.route import ROUTE, clear_events, visit
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import HALF_NEAR, RANGES, RAYS
from doom_hrl_envs.wrappers.perception.depth_model import DepthModel, Estimates, depth_image
from doom_hrl_envs.wrappers.perception.detections import FRAME, KIND, LEFT, RIGHT
from doom_hrl_envs.wrappers.perception.detectors import load_detector
from doom_hrl_envs.wrappers.perception.frames import INPUT_SIZE, WIDTH, letterboxed, resampled
from doom_hrl_envs.wrappers.perception.odometry import ODOMETER, read_odometer
from doom_hrl_envs.wrappers.perception.tool_filter import (
    TOOL_TIMERS,
    drop_false_tools,
    reset_timers,
)

# A door that was pressed this recently is taken to be on its way up.
_DOOR_TICS = 70
_MEMORY = np.dtype(
    [
        ("x", "f8"),  # by dead reckoning, from where the episode began
        ("y", "f8"),
        ("route", ROUTE),
        ("percept", PERCEPT),
        ("counts", "i8", (len(COUNT_NAMES),)),
        ("vector", layout.RECORD),
        ("events", EVENTS),
        ("tool_timers", TOOL_TIMERS),
        ("is_usable", "?"),
        ("has_depth", "?"),
        ("has_exit_labels", "?"),
    ],
    align=True,
)


class LearnedSensor:
    """One env's side of `Perception`, with the attributes of the engine's `Sensor`."""

    def __init__(self, depth: bool, exit_labels: bool) -> None:
        self._memory, self.odometer = np.zeros(1, _MEMORY), np.zeros(1, ODOMETER)
        self._memory["has_depth"], self._memory["has_exit_labels"] = depth, exit_labels
        self.state: GameState | None = None

    @property
    def vector(self) -> np.ndarray:
        return self._memory["vector"].view(np.float32)

    @property
    def quest(self) -> np.ndarray:
        """The detector knows no keys, levers or locks, so only the keys held are filled in."""
        record = np.zeros(1, layout.QUEST_RECORD)
        record["held"] = self._status[4:]
        return record.view(np.float32)

    @property
    def counts(self) -> np.ndarray:
        return self._memory["counts"][0]

    @property
    def events(self) -> np.ndarray:
        return self._memory["events"]

    def depth_image(self) -> np.ndarray:
        return depth_image(self._log_depth, *self._size)

    def sightings(self) -> np.ndarray:
        is_own = self._found[:, FRAME] == self._place
        if not self._memory["has_exit_labels"][0]:
            is_own &= self._found[:, KIND] != layout.SIGN
        rows = self._found[is_own, :FRAME]
        rows[:, LEFT:-1] *= self._size[0] / WIDTH
        rows[:, -1] = self._distances[is_own]
        return rows

    def saved(self) -> dict[str, Any]:
        return copy.deepcopy({name: part for name, part in vars(self).items() if name != "state"})

    def restore(self, saved: dict[str, Any], now: GameState) -> None:
        vars(self).update(copy.deepcopy(saved), state=now)
        self.events.fill(0)

    def follow(self, now: GameState) -> np.ndarray:
        """Take in a step, and return its frame at the networks' size."""
        before, self.state = self.state, now
        self._tics = now.tics_since(before) or 0
        self._buttons, self._size = np.array(now.buttons, np.int8), now.screen.shape[1::-1]
        self._status = np.array(now.status(), np.float32)
        # Copied, since whoever gets the observation may draw on it.
        frame = resampled(now.screen).copy()
        read_odometer(
            self.odometer, self._frame if self._tics else frame, frame, self._buttons, self._tics
        )
        self._frame: np.ndarray = frame
        return frame

    def conclude(
        self, found: np.ndarray, distances: np.ndarray, estimates: Estimates, place: int
    ) -> None:
        """`place` is this sensor's in the batch that the others describe."""
        self._found, self._distances = found, distances
        self._log_depth, self._place = estimates.log_depth[place], place
        self.vector.fill(0)
        step = (self.odometer, self._status, self._buttons, self._tics)
        _conclude(self._memory, *step, place, found, distances, *estimates[1:-1])


class Perception:
    """The two networks, shared by all of an env's sensors. None stands for the shipped one."""

    def __init__(self, detector: Any, depth_model: Any, confidence: float) -> None:
        self.detector = load_detector(_file(detector, "detector.onnx"))
        self.depth_model = DepthModel(_file(depth_model, "depth.onnx"))
        self.confidence, self._cores = confidence, core_count()

    def read(self, sensors: Sequence[LearnedSensor], states: Sequence[GameState]) -> None:
        """The frames that are new go through the networks, in one batch per core."""
        fresh = []
        for sensor, now in zip(sensors, states, strict=True):
            if now.tics_since(sensor.state) == 0:
                sensor.events.fill(0)
            else:
                fresh.append((sensor, now))
        shares = min(self._cores, len(fresh))
        has_spare_core = shares == 1 < self._cores
        batches = (fresh[first::shares] for first in range(shares))
        run_together([functools.partial(self._read, batch, has_spare_core) for batch in batches])

    def _read(self, batch: list[tuple[LearnedSensor, GameState]], side_by_side: bool) -> None:
        images = letterboxed(np.array([sensor.follow(now) for sensor, now in batch]), *INPUT_SIZE)
        clues = np.concatenate([sensor.odometer["clues"] for sensor, _ in batch])
        jobs: list[Callable[[], Any]] = [
            lambda: self.detector.detect([now.screen for _, now in batch], images, self.confidence),
            lambda: self.depth_model.estimate(images, clues),
        ]
        found, estimates = run_together(jobs) if side_by_side else (job() for job in jobs)
        distances = self.depth_model.distances(estimates, found)
        for place, (sensor, _) in enumerate(batch):
            sensor.conclude(found, distances, estimates, place)


def _file(given: Any, shipped: str) -> Path:
    return (
        Path(__file__).parent / "weights" / shipped if given is None else Path(given).expanduser()
    )


@inner
def _conclude(
    memories: np.ndarray,
    odometers: np.ndarray,
    status: np.ndarray,
    buttons: np.ndarray,
    tics: int,
    place: int,
    found: np.ndarray,
    distances: np.ndarray,
    free: np.ndarray,
    hazard_logits: np.ndarray,
    hazard: np.ndarray,
    moved: np.ndarray,
    blocked_logits: np.ndarray,
) -> None:
    """`tics` is 0 for a player who has just appeared."""
    memory = memories[0]
    percept = memory.percept
    is_pressed = buttons[USE] > percept.buttons[USE]
    clear_events(memory.events)
    if tics == 0:
        _appear(memory)
    else:
        percept.moved[0], percept.moved[1] = 12 * moved[place, 0], 12 * moved[place, 1]
        _guess_events(memory, odometers[0].heading, status, buttons, tics)
        percept.damage = max(-memory.events.health_change, 0)
        note_buttons(percept, buttons, tics)
    for index in range(4):
        percept.status[index], memory.counts[index] = status[index], 0
    for ray in range(RAYS):
        column = ray * hazard.shape[1] // RAYS
        near = min(max(hazard[place, column], 0.06), 1.0)
        percept.free[ray] = 16 * 2 ** (7 * free[place, ray])
        percept.hazard[ray] = (
            HALF_NEAR / near - HALF_NEAR if hazard_logits[place, column] > 0 else FAR
        )
    percept.count, memory.is_usable = 0, False
    is_blocked = memory.has_depth and blocked_logits[place] > 0
    is_wall = drop_false_tools(
        memory.tool_timers, found, distances, place, tics, is_pressed, is_blocked
    )
    for index in range(len(found)):
        if found[index, FRAME] == place:
            _sight(memory, found[index], distances[index])
    encode(percept, memory.vector, memory.counts, memory.has_depth, memory.has_exit_labels)
    is_blocked = is_blocked or (is_wall and memory.has_depth)
    memory.vector.wall_dash[0] = is_blocked and percept.buttons[MOVE_FORWARD] > 0


@inner
def _appear(memory: Any) -> None:
    forget(memory.percept)
    reset_timers(memory.tool_timers)
    memory.x = memory.y = 0
    for index in range(len(memory.route.visited)):
        memory.route.visited[index] = 0
    visit(memory.route, 0.0, 0.0)


@inner
def _sight(memory: Any, box: np.ndarray, distance: float) -> None:
    kind, percept = int(box[KIND]), memory.percept
    left, right = 2 * box[LEFT] / WIDTH - 1, 2 * box[RIGHT] / WIDTH - 1
    distance = min(distance, RANGES[kind] - 1)
    if kind < layout.DOOR:
        slope = (left + right) / 2
        ahead = distance / math.hypot(1, slope)
        add_body(percept, kind, ahead, ahead * slope, 0)
        return
    add_sighting(percept, kind, left, right, distance)
    is_shut = kind == layout.SWITCH or (kind == layout.DOOR and percept.since_use > _DOOR_TICS)
    memory.is_usable |= is_shut and left <= 0 <= right and distance <= USE_RANGE


@inner
def _guess_events(
    memory: Any, heading: float, status: np.ndarray, buttons: np.ndarray, tics: int
) -> None:
    """All but the progress and the damage dealt, which a player cannot tell."""
    events, percept = memory.events, memory.percept
    events.stepped, events.usable = True, memory.is_usable
    events.used = memory.is_usable and buttons[USE] > percept.buttons[USE]
    events.health_change = status[0] - percept.status[0]
    has_reloaded = status[2] > percept.status[2] and status[3] == percept.status[3]
    events.picked_up = events.health_change > 0 or status[1] > percept.status[1] or has_reloaded
    forward, rightward = percept.moved[0] * tics, percept.moved[1] * tics
    memory.x += forward * math.cos(heading) + rightward * math.sin(heading)
    memory.y += forward * math.sin(heading) - rightward * math.cos(heading)
    events.new_ground = visit(memory.route, memory.x, memory.y)
