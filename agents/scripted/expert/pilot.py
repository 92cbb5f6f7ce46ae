"""The expert's way through a map with movers: the plan, and a field to the next thing to do."""

import copy
import functools
import math
from collections import Counter
from typing import Any

import numpy as np

from doom_hrl_envs.agents.scripted.expert.driving import Field
from doom_hrl_envs.agents.scripted.expert.tracker import Tracker
from doom_hrl_envs.doom.level.grid import NEIGHBOURS
from doom_hrl_envs.doom.level.moving import plans, search
from doom_hrl_envs.doom.level.moving.fields import walk_field
from doom_hrl_envs.doom.level.moving.ground import patch_heights
from doom_hrl_envs.doom.level.moving.plans import Walks
from doom_hrl_envs.doom.level.moving.terrain import Terrain
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.doom.maps import specials

_WALL_TOLL, _DROP_TOLL, _BARREL_TOLL, _TOLL_PER_DAMAGE = 0.6, 1.5, 6.0, 0.8
# In units of route.
_MARGIN, _SETBACK = 900.0, 400.0
_BEYOND_LINE, _ITEM_REACH, _STALL_TOLL = 24.0, 48.0, 10.0
_FIRST_PAUSE_TICS = 70
NO_ACTION = -1


class Pilot:
    """`field` leads to where `action` is set off, or else to the `errand`; it is None with no way.

    `order` has the plan's remaining actions. `errand` is a place to go to first, and its cells.
    """

    def __init__(self, terrain: Terrain, tracker: Tracker) -> None:
        self._tracker, self._rows = tracker, terrain.actions.rows
        # Cells and edges grow dearer where the engine has refused them.
        self._tolls = _tolls_of(terrain).copy()
        self.terrain = copy.copy(terrain)
        self.terrain.graph = terrain.graph._replace(edges=terrain.graph.edges.copy())
        self.order: list[int] = []
        self.errand: tuple[tuple[float, float], np.ndarray] | None = None
        self.field: Field | None = None
        self.action, self.is_daring, self.to_go = NO_ACTION, False, math.inf
        self._path = np.empty(0, search.LABEL)
        self._news = self._changes = -1
        self._next_try, self._pause = 0, _FIRST_PAUSE_TICS
        self._failures = Counter[int]()
        # The cells from which a press has done nothing.
        self._is_in_vain = np.zeros(len(terrain.owners), bool)

    def update(self, cell: int) -> None:
        tracker = self._tracker
        is_lost = self.field is None or self.field.costs[cell] == np.inf
        if tracker.news == self._news and not is_lost:
            return
        if self.field is None and tracker.tic < self._next_try:
            return
        self._news = tracker.news
        for number in tracker.done:
            self.order = self.order[1:] if self.order[:1] == [number] else self.order
        tracker.done.clear()
        state = tracker.state(cell)
        if self._changes != tracker.changes or not self._aim(state):
            self._changes = tracker.changes
            if (
                not self.order
                or plans.follow(self.terrain, state, self.order, self.is_daring) is None
            ):
                plan = plans.find_plan(self.terrain, state)
                self.order = [
                    step.action for step in plan.steps if step.is_needed or step is plan.steps[-1]
                ]
                self.is_daring = plan.is_daring
            if not self._aim(state):
                self._next_try, self._pause = tracker.tic + self._pause, 2 * self._pause

    def keep_off(self, x: float, y: float) -> None:
        self._tolls[self.terrain.cells_near(x, y, _ITEM_REACH)] += _STALL_TOLL

    def rethink(self) -> None:
        self._news = -1

    def walks(self, cell: int, goal: int = search.NO_GOAL) -> Walks:
        return Walks(self.terrain, self._tracker.state(cell), goal, self.is_daring)

    def cost_from(self, cell: int) -> float:
        """Of the walk to the plan's next action."""
        if not self.order:
            return math.inf
        walks = self.walks(cell, self.order[0])
        label = walks.of_actions[self.order[0]]
        return float(walks.labels["cost"][label]) if label >= 0 else math.inf

    def note_stall(self, cell: int) -> None:
        """Make the next few moves dearer. An action that keeps failing is given up."""
        if self.field is not None and self.field.costs[cell] < np.inf:
            for _ in range(3):
                cell = self.field.following[cell]
            x, y = self.terrain.place_of(cell)
            near = self.terrain.cells_near(x, y, 16)
            self._tolls[near] += _STALL_TOLL
            self._is_in_vain[near] |= self.field.costs[cell] == 0
        edges = self._path["edge"][self._path["edge"] >= 0]
        self.terrain.graph.edges["length"][edges[:3]] += _SETBACK
        if self.action != NO_ACTION and len(edges) <= 2:
            self._failures[self.action] += 1
            if self._failures[self.action] % 6 == 0 and not self._rows["repeats"][self.action]:
                self._tracker.give_up(self.action)
        self.errand = None
        self.rethink()

    def _aim(self, state: plans.State) -> bool:
        while len(self.order) > 1 and not self._tracker.is_live[self.order[0]]:
            self.order = self.order[1:]
        self.field, label = None, -1
        if self.errand is not None:
            walks = Walks(self.terrain, state, search.EVERYWHERE, self.is_daring)
            labels = walks.of_patches[self.terrain.owners[self.errand[1]]]
            label = min(labels[labels >= 0], key=walks.labels["cost"].__getitem__, default=-1)
        if label < 0 and self.order:
            self.errand = None
            walks = Walks(self.terrain, state, self.order[0], self.is_daring)
            label = walks.of_actions[self.order[0]]
        if label < 0:
            return False
        path = walks.path(label)
        self.to_go = float(path["cost"][-1])
        events = np.flatnonzero(path["action"] >= 0)
        self._path = path = path[: events[0] + 1] if len(events) else path
        self.action = int(path["action"][-1])
        self.field = self._field(state, path)
        if self.field.costs[state.cell] == np.inf:
            self.field = None
        return self.field is not None

    def _field(self, state: plans.State, path: np.ndarray) -> Field:
        terrain, last, rows = self.terrain, path[-1], self._rows
        links, lines, edges = terrain.links, terrain.structure.lines, terrain.graph.edges
        is_shunned = self._tracker.is_live & (rows["trigger"] == specials.WALK)
        is_shunned &= rows["effect"] > specials.LIFT
        aim: Any
        if self.action == NO_ACTION:
            assert self.errand is not None
            (aim, goals), crossed, pull = self.errand, lines[:0], 0.7
            goals = goals[terrain.owners[goals] == last["patch"]]
        elif last["edge"] >= 0:
            edge = edges[last["edge"]]
            own = links[(links["action"] == self.action) & (links["patch"] == edge["patch"])]
            own = own[own["pad"] == edge["pad"]]
            goals, crossed, pull = own["cell"], lines[rows["line"][[self.action]]], 0.7
            aim = _beyond(crossed[0], terrain.place_of(goals))
            is_shunned &= (rows["group"] != rows["group"][self.action]) | (
                rows["tag"] != rows["tag"][self.action]
            )
        else:
            site, sites = terrain.graph.sites[last["site"]], terrain.sites
            sites = sites[(sites["action"] == self.action) & (sites["near"] == site["near"])]
            goals = sites["cell"][terrain.owners[sites["cell"]] == last["patch"]]
            if self._is_in_vain[goals].any() and not self._is_in_vain[sites["cell"]].all():
                goals = sites["cell"][~self._is_in_vain[sites["cell"]]]
            is_key = rows["trigger"][self.action] == specials.TAKE
            aim = rows[["x", "y"]][self.action].item() if is_key else terrain.place_of(goals[0])
            crossed, pull = lines[:0], 0.7 * is_key
        taken = edges[path["edge"][path["edge"] >= 0]]
        taken = taken[taken["fall"] >= 0]
        is_leap = np.isin(links["patch"], taken["patch"]) & np.isin(links["to"], taken["to"])
        is_leap &= (links["fall"] >= 0) & (links["is_hard"] <= self.is_daring)
        is_held = (path["held"][1:] >= 0).any() or len(path) < 3
        # Two lines may lie between the same two cells, so that one cannot always be kept off.
        is_teleporter = is_shunned & (rows["effect"] == specials.TELEPORT)
        tries = [
            (state.moving if is_held else state.heights, is_shunned),
            (state.moving, is_teleporter),
        ]
        for heights, is_shunned in tries:
            barred = links[np.append(is_shunned, False)[links["action"]]]
            ways = (goals, links[is_leap], barred, self.is_daring, self._tolls, state.cell, _MARGIN)
            costs, following = walk_field(terrain, heights, *ways)
            if costs[state.cell] < np.inf:
                break
        shunned = lines[rows["line"][is_shunned]]
        both_ways = lines[rows["line"][is_shunned & (rows["effect"] != specials.TELEPORT)]]
        both_ways[["x1", "y1", "x2", "y2"]] = both_ways[["x2", "y2", "x1", "y1"]].copy()
        room = patch_heights(terrain.graph.patches, state.moving, True)
        ends = (crossed, np.concatenate([shunned, both_ways]), (float(aim[0]), float(aim[1])), pull)
        return Field(costs, following, terrain.owners, room, *ends)


def _beyond(line: np.void, places: np.ndarray) -> np.ndarray:
    """A point across the line from the middle of these places."""
    start, end = np.array(line.item()[:4]).reshape(2, 2)
    normal, middle = (end - start)[::-1] * (1, -1) / math.dist(start, end), places.mean(axis=0)
    return middle - _BEYOND_LINE * normal * (1 if (middle - start) @ normal > 0 else -1)


@functools.lru_cache(maxsize=8)
def _tolls_of(terrain: Terrain) -> np.ndarray:
    """Each cell's cost for a unit of length: more on hurting floors, and by walls and drops."""
    patches, owners = terrain.graph.patches, terrain.owners.reshape(terrain.sector.shape)
    floor = patch_heights(patches, terrain.heights, True)[:, 0][owners]
    own = 1 + _TOLL_PER_DAMAGE * patches["damage"] + _BARREL_TOLL * patches["has_barrel"]
    tolls = np.append(own, 1).astype(np.float32)[owners]
    by_wall, by_drop = np.zeros((2, *floor.shape), bool)
    for shift in NEIGHBOURS:
        beside = np.roll(floor, shift, (0, 1))
        by_wall |= beside > floor + MAX_STEP
        by_drop |= beside < floor - MAX_STEP
    for is_near, toll in ((by_wall, _WALL_TOLL), (by_drop, _DROP_TOLL)):
        tolls += toll * is_near
        tolls += toll * np.any([np.roll(is_near, shift, (0, 1)) for shift in NEIGHBOURS], axis=0)
    return tolls.ravel()
