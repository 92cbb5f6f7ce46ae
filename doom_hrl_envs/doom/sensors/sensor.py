"""The awareness vector and the events of one game, read from the engine and the map."""

import array
import math
import operator
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import USE
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.core.contract import EVENTS
from doom_hrl_envs.doom.engine.engine import (
    ANGLE,
    ARMOR,
    DAMAGE_DEALT,
    EYE,
    HEALTH,
    STOCKS,
    UNLOCKS,
    X,
    Y,
    Z,
)
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level, sector_at
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.live import LiveLevel
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.sensors import boxes
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES, encode, encode_quest, encode_version_2
from doom_hrl_envs.doom.sensors.percept import (
    MAX_SIGHTINGS,
    PERCEPT,
    VIEW,
    cast_rays,
    feel,
    find_gates,
    forget,
    look_from,
)
from doom_hrl_envs.doom.sensors.route import (
    ROUTE,
    begin_route,
    clear_events,
    extend_route,
    point_the_way,
)
from doom_hrl_envs.signals import layout

PRIVILEGES = ("pose", "depth", "labels", "heights")
# Corpses have other names, so they are left out with the projectiles and the player.
KIND_OF_NAME = {
    name: kind
    for kind, names in (
        (layout.ENEMY, (things.MONSTERS | things.TARGETS).values()),
        (layout.SUPPLY, things.RESOURCES.values()),
        (layout.HEALTH, (things.HEALTH | things.ARMOR).values()),
        (layout.WEAPON, things.WEAPONS.values()),
        (layout.KEY, [name for name, _ in unlocks.KEYS.values()]),
        (layout.BARREL, [things.BARREL_NAME]),
    )
    for name in names
}
_KINDS_2 = KIND_OF_NAME | dict.fromkeys(things.PROJECTILES, layout.PROJECTILE)
# For the things that a WAD defines itself. The engine sorts them by what they inherit from.
_KIND_OF_CATEGORY = {"Monster": layout.ENEMY, "Weapon": layout.WEAPON, "Key": layout.KEY}
_KIND_OF_CATEGORY |= dict.fromkeys(("Health", "Armor"), layout.HEALTH)
_KIND_OF_CATEGORY |= dict.fromkeys(("Ammo", "Powerup", "Power", "Artifact"), layout.SUPPLY)
_OTHER_ENEMY = len(layout.ENEMY_KINDS) - 1
_DETAILS = {
    name: things.KIND_OF_MONSTER.get(number, _OTHER_ENEMY)
    for number, name in things.MONSTERS.items()
}
_LABEL_COLUMNS = operator.attrgetter(
    "value", "x", "y", "width", "height", "object_position_x", "object_position_y"
)
_LABEL_SPEEDS = operator.attrgetter("object_velocity_x", "object_velocity_y")
_SAVED = ("_memory", "_doors", "_is_open", "_depth")
_VARIABLES = 25
_MEMORY = np.dtype(
    [
        ("camera", VIEW),
        ("route", ROUTE),
        ("before", "f8", (_VARIABLES,)),
        ("percept", PERCEPT),
        ("boxes", "i4", (MAX_SIGHTINGS + 1, 4)),
        ("counts", "i8", (len(COUNT_NAMES),)),
        ("vector", layout.RECORD),
        ("quest", layout.QUEST_RECORD),
        ("version_2", layout.RECORD_2),
        ("version", "i8"),
        ("events", EVENTS),
        ("is_usable", "?"),
        ("has_depth", "?"),
        ("has_exit_labels", "?"),
    ],
    align=True,
)


class Sensor:
    """After `read`, the attributes describe that state. They are overwritten by the next one."""

    def __init__(self, depth: bool, exit_labels: bool, version: int = 1) -> None:
        self._memory = np.zeros(1, _MEMORY)
        self._memory["has_depth"], self._memory["has_exit_labels"] = depth, exit_labels
        self._memory["camera"]["handed"] = 1
        self._memory["version"] = self._version = version
        self._state: GameState | None = None
        self._make_views()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._make_views()

    def _make_views(self) -> None:
        self.vector = self._memory["vector"].view(np.float32)
        self.quest = self._memory["quest"].view(np.float32)
        self.version_2 = self._memory["version_2"].view(np.float32)
        self.counts = self._memory["counts"][0]
        self.events = self._memory["events"]
        self.path_distance = self._memory["route"]["distance"]

    def read(self, now: GameState) -> None:
        before, self._state = self._state, now
        if (tics := now.tics_since(before)) == 0:
            self.events.fill(0)
            return
        if tics is None:
            level = self._enter(now)
            count = len(self._live.doors) if self._live else level.frame["doors"][0]
            self._doors = np.zeros(count, doors.DOOR_STATE)
            self._is_open = np.zeros(len(self._doors), bool)
        if self._live and now.heights is not None:
            if self._live.follow(now.heights):
                self._level = tuple(self._live.level)
            self._doors[:] = self._live.doors
        state, kinds = now.engine_state, _KINDS_2 if self._version == 2 else KIND_OF_NAME
        self._depth = state.depth_buffer
        # One flat array, as each argument of a compiled call has a price.
        numbers = [*now.variables, *now.status()[:4], *now.buttons]
        numbers[UNLOCKS] = now.unlocks
        for label in state.labels:
            kind = kinds.get(name := label.object_name)
            if kind is None and now.game_map.file:
                kind = _KIND_OF_CATEGORY.get(label.object_category)
            # A projectile keeps its name while it bursts.
            if kind is not None and (kind != layout.PROJECTILE or any(_LABEL_SPEEDS(label))):
                numbers += (
                    kind,
                    _DETAILS.get(name, _OTHER_ENEMY * (kind == layout.ENEMY)),
                    *_LABEL_COLUMNS(label),
                )
        self.vector.fill(0)
        if now.needed is not None or self._version == 2:
            self.quest.fill(0)
            self.version_2.fill(0)
        _read(
            self._memory,
            self._level,
            self._doors,
            self._is_open,
            np.frombuffer(array.array("d", numbers)),
            state.labels_buffer,
            self._depth,
            tics or 0,
            now.outcome == "exit",
        )

    @property
    def path_direction(self) -> np.ndarray:
        if self._state:
            _point(self._memory, self._level)
        return self._memory["route"]["direction"][0].copy()

    def depth_image(self) -> np.ndarray:
        return self._depth

    def saved(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name).copy() for name in _SAVED}

    def restore(self, saved: dict[str, np.ndarray], now: GameState) -> None:
        self._enter(now)
        self.__setstate__({name: saved[name].copy() for name in _SAVED} | {"_state": now})
        self.events.fill(0)

    def _enter(self, now: GameState) -> Level:
        level = level_of(now.game_map)
        self._live = None if now.heights is None else LiveLevel(now.game_map)
        # numba recognises a plain tuple's type much faster than a named one's.
        self._level = tuple(level)
        return level

    def sightings(self, roles: bool = True) -> np.ndarray:
        """Rows of (kind, left, top, right, bottom, distance); the box in pixels, as for a slice.

        Without `roles`, a key is a supply, a lever is a switch and a lock is a door.
        """
        memory = self._memory[0]
        seen = memory["percept"]["sightings"][: memory["percept"]["count"]]
        kinds = np.maximum(seen["kind"], seen["role"] * roles)
        rows = np.column_stack([kinds, memory["boxes"][: len(seen)], seen["distance"]])
        hidden = [layout.BARREL] if memory["has_exit_labels"] else [layout.BARREL, layout.SIGN]
        return rows[~np.isin(seen["kind"], hidden)].astype(np.float32)

    def things(self) -> np.ndarray:
        """All sightings, barrels too, with two more columns: the screen position and the detail."""
        memory = self._memory[0]
        seen = memory["percept"]["sightings"][: memory["percept"]["count"]]
        columns = [np.maximum(seen["kind"], seen["role"]), memory["boxes"][: len(seen)]]
        columns += [seen["distance"], (seen["left"] + seen["right"]) / 2, seen["detail"]]
        return np.column_stack(columns).astype(np.float32)


@inner
def _read(
    memories: np.ndarray,
    arrays: tuple,
    shadow_doors: np.ndarray,
    is_open: np.ndarray,
    numbers: np.ndarray,
    owners: np.ndarray,
    depth: np.ndarray,
    tics: int,
    has_left: bool,
) -> None:
    """`tics` is 0 for a player who has just appeared.

    The engine does not report its doors cheaply, so `shadow_doors` follows the player's presses.
    """
    memory, level = memories[0], Level(*arrays)
    percept, view, events = memory.percept, memory.camera, memory.events
    now, buttons = numbers[:_VARIABLES], numbers[_VARIABLES + 4 : _VARIABLES + 11]
    angle, done = math.radians(now[ANGLE]), int(now[UNLOCKS])
    clear_events(events)
    look_from(view, now[X], now[Y], now[EYE], angle)
    if tics == 0:
        forget(percept)
        doors.shut_all(level, shadow_doors)
        doors.follow_unlocks(shadow_doors, done)
        doors.finish_remote(shadow_doors)
        begin_route(memory.route, level, now[X], now[Y], done)
    else:
        if buttons[USE] and not percept.buttons[USE]:
            _follow_press(memory, level, shadow_doors, now, tics)
        doors.follow_unlocks(shadow_doors, done)
        for door in shadow_doors:
            for _ in range(tics):
                doors.move_door(door)
        _note_events(memory, level, now, has_left and buttons[USE] > 0)
        percept.damage = max(-events.health_change, 0)
        feel(percept, view, memory.before[X], memory.before[Y], buttons, tics)
    for index in range(_VARIABLES):
        memory.before[index] = now[index]
    for index in range(4):
        percept.status[index] = numbers[_VARIABLES + index]
        memory.counts[index] = 0

    percept.count = 0
    for door_number, door in enumerate(shadow_doors):
        is_open[door_number] = doors.is_remote(door) and door.gap > door.clear
    for start in range(_VARIABLES + 11, len(numbers), boxes.LABEL_SIZE):
        boxes.sight_label(percept, memory.boxes, view, numbers[start:], owners, depth)
    for face in level.faces:
        if not doors.is_spent(face, shadow_doors):
            boxes.sight_face(percept, memory.boxes, view, face, depth, level, shadow_doors, is_open)
    cast_rays(percept, view, level.edges, is_open)
    if memory.version == 2:
        find_gates(percept, view, level.edges, shadow_doors, is_open)
        sector = level.sectors[sector_at(level, now[X], now[Y])]
        percept.on_hazard = sector.damage > 0 and now[Z] <= sector.floor
        encode_version_2(percept, memory.version_2, memory.has_depth)
    encode(percept, memory.vector, memory.counts, memory.has_depth, memory.has_exit_labels)
    encode_quest(percept, done, memory.quest, memory.has_depth)

    line = doors.line_to_use(level, shadow_doors, now[X], now[Y], angle)
    door_number = doors.door_behind(level, line)
    # A monster may have opened it.
    looks_open = door_number >= 0 and is_open[door_number]
    memory.is_usable = doors.would_open(level, shadow_doors, line) and not looks_open


@inner
def _point(memories: np.ndarray, arrays: tuple) -> None:
    point_the_way(memories[0].route, Level(*arrays), memories[0].camera)


@inner
def _follow_press(
    memory: Any, level: Level, shadow_doors: np.ndarray, now: np.ndarray, tics: int
) -> None:
    before = memory.before
    # The press acts in the step's first tic, after that tic's turn and before its movement.
    turned = (now[ANGLE] - before[ANGLE] + 180) % 360 - 180
    angle = math.radians(before[ANGLE] + turned / tics)
    line = doors.line_to_use(level, shadow_doors, before[X], before[Y], angle)
    door = doors.door_behind(level, line)
    if door >= 0 and not doors.is_remote(shadow_doors[door]):
        memory.events.used = doors.would_open(level, shadow_doors, line)
        doors.press(shadow_doors[door])


@inner
def _note_events(memory: Any, level: Level, now: np.ndarray, has_used_exit: bool) -> None:
    events, before = memory.events, memory.before
    events.stepped, events.usable = True, memory.is_usable
    done = int(now[UNLOCKS])
    new_unlocks = done & ~int(before[UNLOCKS])
    events.used |= has_used_exit or new_unlocks > unlocks.ALL_KEYS
    events.progress, events.new_ground = extend_route(memory.route, level, now[X], now[Y], done)
    events.health_change = max(now[HEALTH], 0) - before[HEALTH]
    events.damage_dealt = now[DAMAGE_DEALT] - before[DAMAGE_DEALT]
    events.picked_up = now[HEALTH] > before[HEALTH] or now[ARMOR] > before[ARMOR]
    events.picked_up |= new_unlocks & unlocks.ALL_KEYS > 0
    for index in range(STOCKS, _VARIABLES):
        events.picked_up |= now[index] > before[index]
