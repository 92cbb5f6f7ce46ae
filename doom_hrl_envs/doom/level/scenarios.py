"""Where episodes can start: the map's own start, anywhere, in a scenario, or after a subgoal."""

import math

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.doom.level.arrays import START, Level, in_sight, sector_at
from doom_hrl_envs.doom.level.doors import DOOR_STATE
from doom_hrl_envs.doom.level.geometry import Geometry
from doom_hrl_envs.doom.level.planner import Leg
from doom_hrl_envs.doom.maps import things
from doom_hrl_envs.signals import layout

OWN, ANYWHERE, ATTACK, TOOL, RESOURCE, SUBGOAL = range(6)
USES = {None: OWN, "attack": ATTACK, "tool": TOOL, "resource": RESOURCE}
_ALL_SKILLS = 7
_STARTS_ANYWHERE = 128
_STARTS_PER_TARGET, _TRIES_PER_TARGET = 3, 12
# The nearest and the furthest that a scenario starts from its target.
_REACH = {ATTACK: (160, 512), TOOL: (72, 192), RESOURCE: (96, 256)}
_MAX_AIM_ERROR, _FACING_CELLS = 30.0, 12
_MONSTER_CLEARANCE = 96.0


def scenario_starts(level: Level, scenario: str | None, skill: int) -> np.ndarray:
    starts = level.starts
    suits_skill = starts["skills"] & things.skill_flag(skill) != 0
    return starts[(starts["use"] == USES[scenario]) & suits_skill]


def no_start_error(scenario: str | None) -> InputError:
    return InputError(f"none of these maps has a place to start the {scenario} scenario")


def find_starts(geometry: Geometry, level: Level) -> np.ndarray:
    """Scenario starts face their target, give or take 30 degrees, with a clear view of it."""
    rng = np.random.default_rng(0)
    starts: list[tuple] = [(*geometry.structure.start, OWN, _ALL_SKILLS, 0)]
    after_subgoals: list[tuple] = []
    # The first leg comes last, as the scenarios start on it.
    for number, leg in reversed(list(enumerate(geometry.legs))):
        if number and geometry.has_movers:
            # Only where the plan's walk ends is it known that the way leads on.
            after_subgoals.insert(0, _start_after(geometry, number, np.empty((0, 2))))
            continue
        spots, floors = _free_spots(geometry, leg, rng)
        if number:
            after_subgoals.insert(0, _start_after(geometry, number, spots))
        starts += [
            (*spot, rng.uniform(0, 360), ANYWHERE, _ALL_SKILLS, leg.done)
            for spot in spots[:_STARTS_ANYWHERE]
        ]
    shut_doors = np.zeros(max(level.frame["doors"][0], 1), DOOR_STATE)
    for use, x, y, skills in _targets(level):
        target_floor = float(level.sectors["floor"][sector_at(level, x, y)])
        apart = np.hypot(spots[:, 0] - x, spots[:, 1] - y)
        is_near = (apart >= _REACH[use][0]) & (apart <= _REACH[use][1])
        found = []
        for index in np.flatnonzero(is_near & (abs(floors - target_floor) <= 24))[
            :_TRIES_PER_TARGET
        ]:
            eye = (spots[index, 0], spots[index, 1], floors[index] + things.EYE_HEIGHT)
            if in_sight(level, shut_doors, eye, x, y, target_floor + 4, target_floor + 16):
                degrees = math.degrees(math.atan2(y - eye[1], x - eye[0]))
                degrees += rng.uniform(-_MAX_AIM_ERROR, _MAX_AIM_ERROR)
                found.append((*eye[:2], degrees % 360, use, skills, 0))
        starts += found[:_STARTS_PER_TARGET]
    return np.array(starts + after_subgoals, START)


def _start_after(geometry: Geometry, subgoals: int, spots: np.ndarray) -> tuple:
    """The free spot with the shortest walk to the last subgoal done, facing the way on."""
    before, leg = geometry.legs[subgoals - 1 : subgoals + 1]
    cells = [geometry.cell(x, y) for x, y in spots.tolist()] or [before.end]
    cell = min(cells, key=before.distance.__getitem__)
    rows, columns = leg.walk(cell, _FACING_CELLS)[-1] - cell
    # The engine takes a start's angle in eighths of a turn.
    degrees = round(math.degrees(math.atan2(rows, columns)) / 45) % 8 * 45
    return (*geometry.centres(np.array(cell)), degrees, SUBGOAL, _ALL_SKILLS, leg.done)


def _free_spots(
    geometry: Geometry, leg: Leg, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """In random order, places that lead to the exit, on a harmless floor, clear of monsters."""
    own_floor = geometry.structure.sectors["floor"][geometry.sector]
    is_free = geometry.reachable & (geometry.hazard == 0) & (geometry.floor == own_floor)
    is_free &= np.isfinite(leg.distance) | np.isinf(geometry.route_length)
    is_free &= geometry.structure.sectors["needs"][geometry.sector] == 0
    cells = rng.permutation(np.argwhere(is_free))[:6000]
    spots = geometry.centres(cells)
    monsters = things.of_types(things.present(geometry.data.things), things.MONSTERS)
    is_clear = np.ones(len(spots), bool)
    for x, y in zip(monsters["x"], monsters["y"], strict=True):
        is_clear &= np.hypot(spots[:, 0] - x, spots[:, 1] - y) > _MONSTER_CLEARANCE
    for door in geometry.doors:
        xs, ys = sorted((door["x1"], door["x2"])), sorted((door["y1"], door["y2"]))
        is_clear &= ((spots < (xs[0] - 40, ys[0] - 40)) | (spots > (xs[1] + 40, ys[1] + 40))).any(1)
    return spots[is_clear], own_floor[tuple(cells[is_clear].T)].astype(float)


def _targets(level: Level) -> list[tuple[int, float, float, int]]:
    targets = [
        (use, float(thing["x"]), float(thing["y"]), int(thing["flags"] & _ALL_SKILLS))
        for use, types in ((ATTACK, things.MONSTERS), (RESOURCE, things.RESOURCES))
        for thing in things.of_types(level.things, types)
    ]
    for face in level.faces[np.isin(level.faces["kind"], (layout.DOOR, layout.SWITCH))]:
        x1, y1, x2, y2 = face[["x1", "y1", "x2", "y2"]].item()
        out = 8 / math.hypot(x2 - x1, y2 - y1)
        x, y = (x1 + x2) / 2 + out * (y2 - y1), (y1 + y2) / 2 - out * (x2 - x1)
        targets.append((TOOL, x, y, _ALL_SKILLS))
    return targets
