"""An order of keys, switches and lines that leads to the exit."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.level.moving import search
from doom_hrl_envs.doom.level.moving.actions import HIGH, LOW, TOP, effects
from doom_hrl_envs.doom.level.moving.ground import patch_heights
from doom_hrl_envs.doom.level.moving.terrain import SPEEDS, Terrain
from doom_hrl_envs.doom.maps import specials
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT

# States are tried until there have been this many, as their number can be huge.
_MOST_STATES = 300
_MOST_CROSSINGS = 40


class State(NamedTuple):
    """The map at rest, and the player's cell.

    For `left` units of walking, sectors in motion have the wider heights in `moving`.
    """

    heights: np.ndarray
    moving: np.ndarray
    left: float
    keys: int
    is_used: np.ndarray
    cell: int


class Step(NamedTuple):
    """An action that changes the map for good, and the state that it leaves.

    One that is not needed only lies on the way.
    """

    action: int
    state: State
    is_needed: bool = False


class Walks:
    """The cheapest walks from a state. See `search.search`."""

    def __init__(self, terrain: Terrain, state: State, goal: int, is_daring: bool) -> None:
        self._terrain, self._state, self._is_daring = terrain, state, is_daring
        actions, patch = terrain.actions, terrain.owners[state.cell]
        results, self.is_live = effects(actions, state.heights, state.keys, state.is_used)
        early = np.flatnonzero((state.moving != state.heights).any(axis=1)).astype(np.int32)
        self.rows = rows = np.zeros(len(actions.rows) + 1, actions.rows.dtype)
        self.moved = np.concatenate([actions.targets["sector"], early])
        self.results = np.concatenate([results, state.moving[early]])
        rows[:-1], rows["group"][-1] = actions.rows, -1
        rows["first"][-1], rows["last"][-1] = len(results), len(self.moved)
        arrays = (terrain.graph, rows, self.moved, self.results, self.is_live, state.heights)
        self.labels, self.of_actions, self.of_patches = search.search(
            *arrays, patch, float(state.left), goal, is_daring
        )

    def path(self, label: int) -> np.ndarray:
        """The labels of a walk, from its start."""
        numbers, parents = [label], self.labels["parent"]
        while parents[numbers[-1]] >= 0:
            numbers.append(parents[numbers[-1]])
        return self.labels[numbers[::-1]]

    def widened(self, heights: np.ndarray, numbers: Sequence[int]) -> np.ndarray:
        """`heights`, with all that these actions would reach as well."""
        wide = heights.copy()
        for number in numbers:
            span = slice(self.rows["first"][number], self.rows["last"][number] * (number >= 0))
            sectors = self.moved[span]
            wide[sectors] = widest(wide[sectors], self.results[span])
        return wide

    def step(self, label: np.void) -> Step:
        """Set off a label's action."""
        terrain, before, number = self._terrain, self._state, int(label["action"])
        action, span = self.rows[number], terrain.actions.span(number)
        heights, is_used, sectors = before.heights.copy(), before.is_used.copy(), self.moved[span]
        is_used[number], graph = not action["repeats"], terrain.graph
        cell = graph.edges["end"][label["edge"]]
        cell = cell if label["edge"] >= 0 else graph.sites["cell"][label["site"]]
        moving = self.widened(heights, [label["held"], label["also"]])
        left = max(label["left"], label["also_left"])
        heights[sectors] = moving[sectors] = self.results[span]
        low, _, top = patch_heights(graph.patches[label["patch"] :][:1], moving, True)[0]
        if self._is_daring or top - low < PLAYER_HEIGHT:
            # The player may also use the sectors while they move.
            moving[sectors] = widest(heights[sectors], before.heights[sectors])
            tics = search.travel_tics(action, self.moved, self.results, before.heights)
            left = SPEEDS[0] * tics * self._is_daring
        keys = before.keys | int(action["amount"]) * (action["effect"] == specials.KEY)
        return Step(number, State(heights, moving, left, int(keys), is_used, int(cell)))


def widest(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    wide = np.maximum(first, second)
    wide[:, LOW] = np.minimum(first[:, LOW], second[:, LOW])
    return wide


def is_lasting(rows: np.ndarray) -> np.ndarray:
    return (rows["effect"] > specials.LIFT) & (rows["effect"] != specials.TELEPORT)


class Plan(NamedTuple):
    """With no way out, `steps` is empty. `is_reached` flags the patches that were got to.

    A daring plan may shoot barrels away, hurry over moving floors, and sidestep for speed.
    """

    steps: list[Step]
    is_daring: bool
    is_reached: np.ndarray
    keys: int


def first_state(terrain: Terrain) -> State | None:
    """None if the player does not fit at the start."""
    cells = terrain.cells_near(*terrain.structure.start[:2], 24)
    is_used = np.zeros(len(terrain.actions.rows), bool)
    if not len(cells):
        return None
    return State(terrain.heights, terrain.heights, 0.0, 0, is_used, int(cells[0]))


def find_plan(terrain: Terrain, state: State) -> Plan:
    """The nearest action first, less those that are not needed."""
    plan = _explore(terrain, state, False)
    plan = plan if plan.steps else _explore(terrain, state, True)
    steps = plan.steps
    order = [step.action for step in steps]
    states = [state, *(step.state for step in steps)]
    kept, tail = order[-1:], steps[-1:]
    for index in reversed(range(len(order) - 1)):
        shorter = follow(terrain, states[index], kept, plan.is_daring)
        if shorter is None:
            kept, tail = [order[index], *kept], [steps[index]._replace(is_needed=True), *tail]
        else:
            tail = shorter
    return plan._replace(steps=tail)


def follow(
    terrain: Terrain, state: State, order: Sequence[int], is_daring: bool
) -> list[Step] | None:
    """The steps of an order of actions, with the lines that lie on the way; None if it fails."""
    steps: list[Step] = []
    lasts = np.append(is_lasting(terrain.actions.rows), False)
    for goal in order:
        for _ in range(_MOST_CROSSINGS):
            walks = Walks(terrain, state, goal, is_daring)
            if not walks.is_live[goal] and goal != order[-1]:
                break
            if walks.of_actions[goal] < 0:
                return None
            path = walks.path(walks.of_actions[goal])
            steps.append(step := walks.step(path[lasts[path["action"]]][0]))
            state = step.state
            if step.action == goal:
                steps[-1] = step._replace(is_needed=True)
                break
        else:
            return None
    return steps


def _explore(terrain: Terrain, start: State, is_daring: bool) -> Plan:
    """Actions never tried come first, so that a dead end is left soon; then the furthest state."""
    rows, tries, seen = terrain.actions.rows, Counter[int](), set()
    lasts, is_exit = is_lasting(rows), rows["effect"] == specials.EXIT
    is_reached, keys = np.zeros(len(terrain.graph.patches), bool), 0
    queue: list[tuple] = []
    state, steps, explored = start, list[Step](), is_reached.copy()
    for serial in range(_MOST_STATES if is_exit.any() else 1):
        walks = Walks(terrain, state, search.NO_GOAL, is_daring)
        here = walks.of_patches >= 0
        explored, is_reached, keys = explored | here, is_reached | here, keys | state.keys
        numbers = np.flatnonzero((walks.of_actions >= 0) & lasts)
        labels = walks.labels[walks.of_actions[numbers]]
        if len(exits := labels[is_exit[numbers]]):
            last = walks.step(exits[exits["cost"].argmin()])
            return Plan([*steps, last], is_daring, is_reached, keys)
        mark = (state.heights[:, [HIGH, TOP]].tobytes(), state.keys, np.packbits(here).tobytes())
        if mark not in seen:
            seen.add(mark)
            walks.labels = labels
            progress = state.keys.bit_count() * len(here) + int(explored.sum())
            for index, number in enumerate(numbers.tolist()):
                group = int(rows["group"][number])
                rank = (-progress, -serial, labels["cost"][index], index)
                heapq.heappush(queue, (tries[group], rank, group, walks, steps, explored))
        while queue and queue[0][0] != tries[queue[0][2]]:
            heapq.heapreplace(queue, (tries[queue[0][2]], *queue[0][1:]))
        if not queue:
            break
        _, rank, group, walks, steps, explored = heapq.heappop(queue)
        tries[group] += 1
        steps = [*steps, walks.step(walks.labels[rank[-1]])]
        state = steps[-1].state
    return Plan([], is_daring, is_reached, keys)
