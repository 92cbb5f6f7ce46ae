"""The awareness vector from frames, status and buttons. Nothing here sees a position or a map."""

import copy
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import MOVE_FORWARD, USE
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.core.contract import EVENTS
from doom_hrl_envs.core.threads import run_together
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES, encode, encode_quest, encode_version_2
from doom_hrl_envs.doom.sensors.percept import (
    PERCEPT,
    add_body,
    add_sighting,
    forget,
    note_buttons,
)
from doom_hrl_envs.doom.sensors.route import ROUTE, clear_events, visit
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import RANGES, RAYS
from doom_hrl_envs.wrappers.perception.alignment import contrast
from doom_hrl_envs.wrappers.perception.depth_model import depth_image
from doom_hrl_envs.wrappers.perception.detections import FRAME, KIND, LEFT, RIGHT
from doom_hrl_envs.wrappers.perception.frames import WIDTH, resampled
from doom_hrl_envs.wrappers.perception.networks import CLASS_OF_KIND, Networks
from doom_hrl_envs.wrappers.perception.odometry import ODOMETER, read_odometer
from doom_hrl_envs.wrappers.perception.readings import Reading
from doom_hrl_envs.wrappers.perception.tool_filter import (
    TOOL_TIMERS,
    drop_false_tools,
    reset_timers,
)
from doom_hrl_envs.wrappers.perception.tracking import EYE, track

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
_MORE = np.dtype([("quest", layout.QUEST_RECORD), ("version_2", layout.RECORD_2)])


class LearnedSensor:
    """One env's awareness from pixels, with the attributes of the engine's `Sensor`."""

    def __init__(self, depth: bool, exit_labels: bool) -> None:
        self._memory, self.odometer = np.zeros(1, _MEMORY), np.zeros(1, ODOMETER)
        self._memory["has_depth"], self._memory["has_exit_labels"] = depth, exit_labels
        self._more, self._eye = np.zeros(1, _MORE), np.zeros(1, EYE)
        self.state: GameState | None = None
        self._contrast: np.ndarray | None = None

    @property
    def vector(self) -> np.ndarray:
        return self._memory["vector"].view(np.float32)

    @property
    def quest(self) -> np.ndarray:
        return self._more["quest"].view(np.float32)

    @property
    def version_2(self) -> np.ndarray:
        return self._more["version_2"].view(np.float32)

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
        is_own &= CLASS_OF_KIND[self._found[:, KIND].astype(int)] >= 0
        if not self._memory["has_exit_labels"][0]:
            is_own &= self._found[:, KIND] != layout.SIGN
        rows = self._found[is_own, :FRAME]
        rows[:, LEFT:-1] *= self._size[0] / WIDTH
        rows[:, -1] = self._distances[is_own]
        return rows

    def saved(self) -> dict[str, Any]:
        left_out = ("state", "_contrast", "_frame_before")
        return copy.deepcopy({key: part for key, part in vars(self).items() if key not in left_out})

    def restore(self, saved: dict[str, Any], now: GameState) -> None:
        # A state from before the vision network lacks these two.
        blank = {"_more": np.zeros(1, _MORE), "_eye": np.zeros(1, EYE)}
        blank["_eye"]["free"] = 1
        blank["_more"]["quest"]["held"][0, : len(saved["_status"][4:])] = saved["_status"][4:]
        vars(self).update(blank | copy.deepcopy(saved), state=now, _contrast=None)
        self.events.fill(0)

    def follow(self, now: GameState) -> None:
        """Take in a step, up to what the networks make of its frame."""
        before, self.state = self.state, now
        self._tics = now.tics_since(before) or 0
        self._buttons, self._size = np.array(now.buttons, np.int8), now.screen.shape[1::-1]
        self._status = np.array(now.status(), np.float32)
        # Copied, since whoever gets the observation may draw on it.
        frame, heading = resampled(now.screen).copy(), self.odometer["heading"].item()
        self._frame_before: np.ndarray = self._frame if self._tics else frame
        read_odometer(self.odometer, self._frame_before, frame, self._buttons, self._tics)
        self._frame: np.ndarray = frame
        self._turned = self.odometer["heading"].item() - heading

    def conclude(self, reading: Reading) -> None:
        self._found, self._distances = reading.found, reading.distances
        self._log_depth, self._place = reading.log_depth, 0
        moved = self._tracked(reading.free) if reading.moved is None else reading.moved
        self.vector.fill(0)
        self._more.view(np.float32).fill(0)
        step = (self.odometer, self._status, self._buttons, self._tics, moved)
        things = (reading.found, reading.distances, reading.middles, reading.details)
        ground = (reading.free, reading.hazard, reading.gates, reading.on_hazard)
        _conclude(self._memory, self._more, *step, *things, *ground, reading.is_blocked)

    def _tracked(self, free: np.ndarray) -> np.ndarray:
        before = contrast(self._frame_before) if self._contrast is None else self._contrast
        self._contrast = contrast(self._frame)
        is_hurt = self._status[0] < self._memory["percept"]["status"][0, 0]
        frames = (before, self._contrast, self._log_depth, free)
        return track(self.odometer, self._eye, *frames, self._turned, self._tics, is_hurt)


def read_all(
    networks: Networks, sensors: Sequence[LearnedSensor], states: Sequence[GameState]
) -> None:
    """The frames that are new go through the networks, in one batch per core."""
    fresh = []
    for sensor, now in zip(sensors, states, strict=True):
        if now.tics_since(sensor.state) == 0:
            sensor.events.fill(0)
        else:
            fresh.append((sensor, now))
    shares = min(networks.cores, len(fresh))
    has_spare_core = shares == 1 < networks.cores
    batches = (fresh[first::shares] for first in range(shares))
    run_together([functools.partial(_read, networks, batch, has_spare_core) for batch in batches])


def _read(
    networks: Networks, batch: list[tuple[LearnedSensor, GameState]], side_by_side: bool
) -> None:
    for sensor, now in batch:
        sensor.follow(now)
    clues = np.concatenate([sensor.odometer["clues"] for sensor, _ in batch])
    screens = [now.screen for _, now in batch]
    readings = networks.read(screens, clues, networks.confidence, side_by_side)
    for (sensor, _), reading in zip(batch, readings, strict=True):
        sensor.conclude(reading)


@inner
def _conclude(
    memories: np.ndarray,
    more: np.ndarray,
    odometers: np.ndarray,
    status: np.ndarray,
    buttons: np.ndarray,
    tics: int,
    moved: np.ndarray,
    found: np.ndarray,
    distances: np.ndarray,
    middles: np.ndarray,
    details: np.ndarray,
    free: np.ndarray,
    hazard: np.ndarray,
    gates: np.ndarray,
    on_hazard: bool,
    looks_blocked: bool,
) -> None:
    """`tics` is 0 for a player who has just appeared."""
    memory = memories[0]
    percept = memory.percept
    is_pressed = buttons[USE] > percept.buttons[USE]
    clear_events(memory.events)
    if tics == 0:
        _appear(memory)
    else:
        percept.moved[0], percept.moved[1] = 12 * moved[0], 12 * moved[1]
        _guess_events(memory, odometers[0].heading, status, buttons, tics)
        percept.damage = max(-memory.events.health_change, 0)
        note_buttons(percept, buttons, tics)
    for index in range(4):
        percept.status[index], memory.counts[index] = status[index], 0
    for ray in range(RAYS):
        percept.free[ray] = 16 * 2 ** (7 * free[ray])
        percept.hazard[ray], percept.gates[ray] = hazard[ray], gates[ray]
    percept.count, percept.on_hazard, memory.is_usable = 0, on_hazard, False
    held = _find_locks(found, details, status)
    is_blocked = memory.has_depth and looks_blocked
    is_wall = drop_false_tools(memory.tool_timers, found, distances, tics, is_pressed, is_blocked)
    # The rays already end at barrels, so these are sighted only once the rays are encoded.
    for is_barrel in (False, True):
        for index in range(len(found)):
            if (
                found[index, FRAME] == 0
                and (CLASS_OF_KIND[int(found[index, KIND])] < 0) == is_barrel
            ):
                _sight(memory, found[index], distances[index], middles[index], details[index])
        if not is_barrel:
            encode(percept, memory.vector, memory.counts, memory.has_depth, memory.has_exit_labels)
    encode_quest(percept, held, more[0].quest, memory.has_depth)
    encode_version_2(percept, more[0].version_2, memory.has_depth)
    is_blocked = is_blocked or (is_wall and memory.has_depth)
    memory.vector.wall_dash[0] = is_blocked and percept.buttons[MOVE_FORWARD] > 0


@inner
def _find_locks(found: np.ndarray, details: np.ndarray, status: np.ndarray) -> int:
    """A door is a lock while a key of its is not held, which only a quest's status tells."""
    held = 0
    for bit in range(len(status) - 4):
        held |= int(status[4 + bit]) << bit
    for index in range(len(found)):
        if found[index, KIND] == layout.DOOR:
            details[index] &= ~held * (len(status) > 4)
            found[index, KIND] = layout.LOCK if details[index] else layout.DOOR
    return held


@inner
def _appear(memory: Any) -> None:
    forget(memory.percept)
    reset_timers(memory.tool_timers)
    memory.x = memory.y = 0
    for index in range(len(memory.route.visited)):
        memory.route.visited[index] = 0
    visit(memory.route, 0.0, 0.0)


@inner
def _sight(memory: Any, box: np.ndarray, distance: float, middle: float, detail: int) -> None:
    role, percept = int(box[KIND]), memory.percept
    kind = layout.BARREL if CLASS_OF_KIND[role] < 0 else CLASS_OF_KIND[role]
    left, right = 2 * box[LEFT] / WIDTH - 1, 2 * box[RIGHT] / WIDTH - 1
    distance = min(distance, RANGES[kind] - 1)
    if not layout.DOOR <= kind <= layout.SIGN:
        ahead = distance / math.hypot(1, middle)
        add_body(percept, role, ahead, ahead * middle, detail)
        return
    if add_sighting(percept, kind, left, right, distance) and role != kind:
        seen = percept.sightings[percept.count - 1]
        seen.role, seen.detail = role, detail
    is_shut = kind == layout.SWITCH or (role == layout.DOOR and percept.since_use > _DOOR_TICS)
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
