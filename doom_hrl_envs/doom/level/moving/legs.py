"""A plan's legs as distance fields, in the form that `Geometry` has them."""

import functools
import itertools
from dataclasses import dataclass, replace

import numpy as np

from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.moving import search
from doom_hrl_envs.doom.level.moving.courses import course_of, plan_of
from doom_hrl_envs.doom.level.moving.fields import walk_field
from doom_hrl_envs.doom.level.moving.ground import patch_heights
from doom_hrl_envs.doom.level.moving.plans import State, Step, Walks, first_state, widest
from doom_hrl_envs.doom.level.moving.terrain import Terrain, terrain_of
from doom_hrl_envs.doom.level.planner import EXIT, Cell, Leg
from doom_hrl_envs.doom.maps import specials
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT


@dataclass(frozen=True)
class LinkedLeg(Leg):
    """Its walk may teleport or leap, so each cell names the `following` one."""

    following: np.ndarray | None = None

    def walk(self, cell: Cell, limit: int = 100_000) -> np.ndarray:
        assert self.following is not None
        start, columns = grid.nearest_reached(self.distance, *cell), self.distance.shape[1]
        cells = [start[0] * columns + start[1]]
        while 0 < self.distance.flat[cells[-1]] < np.inf and len(cells) < limit:
            cells.append(int(self.following[cells[-1]]))
        return np.column_stack(np.divmod(cells, columns))


class Legs:
    """`floor` and `ceiling` are the lowest and highest that any leg has."""

    def __init__(self, game_map: GameMap) -> None:
        self._terrain = terrain = terrain_of(game_map)
        self._plan = plan = plan_of(game_map)
        subgoals = course_of(game_map).subgoals[["unlock", "step"]].tolist()
        bounds = [0, *(step + 1 for _, step in subgoals), len(plan.steps)]
        states = [first_state(terrain), *(step.state for step in plan.steps)]
        spans = list(itertools.pairwise(bounds))
        ranges = [self._heights(states[first : max(last, 1)]) for first, last in spans]
        room = patch_heights(terrain.graph.patches, functools.reduce(widest, ranges), True)
        room[room[:, 2] - room[:, 0] < PLAYER_HEIGHT, 0] = np.nan
        owners = terrain.owners.reshape(terrain.sector.shape)
        self.floor, self.ceiling = room[:, 0][owners], room[:, 2][owners]
        self.reachable = np.append(plan.is_reached, False)[owners]
        legs, done = [], 0
        unlocks = [*(unlock for unlock, _ in subgoals), EXIT]
        for unlock, (first, last), heights in zip(unlocks, spans, ranges, strict=True):
            step = plan.steps[last - 1] if last else None
            legs.append(self._leg(unlock, done, heights, states[first], step))
            done |= unlock
        lengths = [leg.length for leg in legs]
        self.legs: list[Leg] = [
            replace(leg, later=sum(lengths[n + 1 :])) for n, leg in enumerate(legs)
        ]

    def _heights(self, states: list[State | None]) -> np.ndarray:
        """All that the states have, with every door and lift that can be worked from them."""
        terrain, found = self._terrain, []
        for state in filter(None, states):
            walks = Walks(terrain, state, search.NO_GOAL, self._plan.is_daring)
            is_passing = (walks.of_actions >= 0) & (terrain.actions.rows["effect"] <= specials.LIFT)
            found.append(walks.widened(state.moving, np.flatnonzero(is_passing).tolist()))
        return functools.reduce(widest, found or [terrain.heights])

    def _leg(
        self, unlock: int, done: int, heights: np.ndarray, start: State | None, last: Step | None
    ) -> LinkedLeg:
        terrain, is_daring, shape = self._terrain, self._plan.is_daring, self.floor.shape
        goals, links = np.zeros(shape, bool), terrain.links
        if last:
            goals.flat[_goal_cells(terrain, last)] = True
        teleports = links["end"] != links["toward"]
        is_taken = teleports | ((links["fall"] >= 0) & (links["is_hard"] <= is_daring))
        costs, following = walk_field(
            terrain, heights, np.flatnonzero(goals), links[is_taken], links[teleports], is_daring
        )
        length = float(costs[start.cell]) if start else np.inf
        end = divmod(last.state.cell if last else start.cell if start else 0, shape[1])
        triggers, grids = terrain.structure.lines[:0], (self.floor, self.ceiling, goals)
        return LinkedLeg(
            unlock, done, *grids, triggers, costs.reshape(shape), end, length, 0.0, following
        )


def _goal_cells(terrain: Terrain, step: Step) -> np.ndarray:
    cells = terrain.sites["cell"][terrain.sites["action"] == step.action]
    cells = cells[terrain.owners[cells] == terrain.owners[step.state.cell]]
    return np.append(cells, terrain.links["end"][terrain.links["action"] == step.action])
