"""The expert's routes: away from walls and hurting floors, to a subgoal or to an item."""

import functools
import math
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.arrays import Level, cell_at
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.doom.maps.map_sets import GameMap

_EDGE_TOLL, _HAZARD_TOLL = 0.7, 4.0
_LOOKAHEAD_CELLS = 16
# Per cell: the cost of the way on, and the offset in cells of the point to walk at.
SIGNPOST = np.dtype([("cost", "f4"), ("rows", "i2"), ("columns", "i2")])


class Route(NamedTuple):
    """A way to the next subgoal, by way of an item if `first` is not `onward`.

    `exits` are the lines that reach the subgoal. The fields from `unlock` on serve trials that run
    past it: they describe the next leg, and the cost of all that follows each of the two.
    """

    first: np.ndarray
    onward: np.ndarray
    exits: np.ndarray
    # What is left to do once `first` has been walked.
    cost_after_first: float
    unlock: int
    next_posts: np.ndarray
    next_exits: np.ndarray
    later: float
    next_later: float


class Routes:
    """Those of one leg of the map's plan."""

    def __init__(self, game_map: GameMap, number: int) -> None:
        self.geometry = geometry = geometry_of(game_map)
        self._leg = leg = geometry.legs[number]
        floor = leg.floor
        is_edge = np.zeros(floor.shape, bool)
        for shift in grid.NEIGHBOURS:
            is_edge |= ~(abs(np.roll(floor, shift, (0, 1)) - floor) <= MAX_STEP)
        is_near_edge = np.any([np.roll(is_edge, s, (0, 1)) for s in grid.NEIGHBOURS], axis=0)
        self._is_hazard = geometry.hazard > 0
        self._toll = 1 + _EDGE_TOLL * is_edge + _EDGE_TOLL * is_near_edge
        self._toll += _HAZARD_TOLL * self._is_hazard
        self.to_goal = geometry.field_to(leg.goals, self._toll, leg)
        onward = self._signposts(self.to_goal)
        beyond: tuple = (onward, leg.triggers, 0.0, 0.0)
        if leg.unlock:
            following = routes_of(game_map, number + 1)
            route = following.direct
            later = float(following.to_goal[grid.nearest_reached(following.to_goal, *leg.end)])
            beyond = (route.onward, route.exits, later + route.later, route.later)
        self.direct: Route = Route(onward, onward, leg.triggers, 0.0, leg.unlock, *beyond)
        self.to_item = functools.lru_cache(maxsize=16)(self._to_item)

    def cost(self, field: np.ndarray, x: float, y: float) -> float:
        return float(field[grid.nearest_reached(field, *self.geometry.cell(x, y))])

    def by_way_of(self, x: float, y: float, worth: float) -> Route:
        first = self._signposts(self.to_item(x, y))
        return self.direct._replace(
            first=first, cost_after_first=self.cost(self.to_goal, x, y) + worth
        )

    def _to_item(self, x: float, y: float) -> np.ndarray:
        geometry = self.geometry
        row, column = geometry.cell(x, y)
        goals = np.zeros(self._toll.shape, bool)
        goals[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = True
        # An item on a pedestal is out of reach from the floor beside it.
        own_floor = geometry.structure.sectors["floor"][geometry.sector[row, column]]
        goals &= np.isfinite(self.to_goal) & (abs(geometry.floor - own_floor) <= MAX_STEP)
        return geometry.field_to(goals, self._toll, self._leg)

    def _signposts(self, field: np.ndarray) -> np.ndarray:
        posts = np.zeros(field.shape, SIGNPOST)
        _put_up(posts, field, self._leg.floor, self._leg.ceiling, self._is_hazard)
        return posts.ravel()


@functools.lru_cache(maxsize=32)
def routes_of(game_map: GameMap, leg: int) -> Routes:
    return Routes(game_map, leg)


@inner
def cost_at(level: Level, posts: np.ndarray, x: float, y: float) -> float:
    return posts[cell_at(level.frame[0], x, y)].cost


@inner
def waypoint(level: Level, posts: np.ndarray, x: float, y: float) -> tuple[float, float]:
    post = posts[cell_at(level.frame[0], x, y)]
    column, row = math.floor(x / grid.CELL) + post.columns, math.floor(y / grid.CELL) + post.rows
    return (column + 0.5) * grid.CELL, (row + 0.5) * grid.CELL


@kernel
def _put_up(
    posts: np.ndarray,
    field: np.ndarray,
    floor: np.ndarray,
    ceiling: np.ndarray,
    is_hazard: np.ndarray,
) -> None:
    rows, columns = field.shape
    following = np.empty((rows, columns, 2), np.int32)
    reached = np.argwhere(field < np.inf)
    for row, column in reached:
        following[row, column] = grid.descend(floor, ceiling, field, row, column, 2)[-1]
    path = np.empty((_LOOKAHEAD_CELLS + 1, 2), np.int64)
    for row, column in reached:
        path[0, 0], path[0, 1] = row, column
        for index in range(_LOOKAHEAD_CELLS):
            for axis in range(2):
                path[index + 1, axis] = following[path[index, 0], path[index, 1], axis]
        last, post = _last_in_line(floor, is_hazard, path), posts[row, column]
        post.cost = field[row, column]
        post.rows, post.columns = path[last, 0] - row, path[last, 1] - column
    # The player can stand nearer to a wall than any cell's centre does.
    for row, column in np.argwhere(field == np.inf):
        r, c = grid.nearest_reached(field, row, column)
        post, near = posts[row, column], posts[r, c]
        post.cost = field[r, c]
        post.rows, post.columns = near.rows + r - row, near.columns + c - column


@inner
def _last_in_line(floor: np.ndarray, is_hazard: np.ndarray, path: np.ndarray) -> int:
    """The furthest cell of a path that a straight walk from its first one reaches."""
    row, column = path[0, 0], path[0, 1]
    for index in range(len(path) - 1, 2, -2):
        height, samples = floor[row, column], 2 * index
        for sample in range(1, samples + 1):
            r = int(row + 0.5 + (path[index, 0] - row) * sample / samples)
            c = int(column + 0.5 + (path[index, 1] - column) * sample / samples)
            on_path = path[sample // 2, 0], path[sample // 2, 1]
            falls_off = floor[r, c] < floor[on_path] - MAX_STEP
            if not floor[r, c] <= height + MAX_STEP or falls_off:
                break
            if is_hazard[r, c] and not is_hazard[on_path]:
                break
            height = floor[r, c]
        else:
            return index
    return 2
