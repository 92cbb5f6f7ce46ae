"""What a game must know of a map's plan. It is kept in the cache folder."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.level.map_cache import cached_arrays
from doom_hrl_envs.doom.level.moving.actions import HIGH
from doom_hrl_envs.doom.level.moving.plans import Plan, find_plan, first_state
from doom_hrl_envs.doom.level.moving.terrain import Terrain, terrain_of
from doom_hrl_envs.doom.maps import specials, unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap

# `step` is its place in the plan. `tag` is that of the sectors whose moving shows that it is done.
SUBGOAL = np.dtype([(name, "i4") for name in ("unlock", "tag", "step")])
# No subgoal has the highest unlock, which marks the levers in `LiveLevel`.
NEVER_DONE = 1 << unlocks.MAX_UNLOCKS - 1


class Course(NamedTuple):
    """The subgoals before the exit, and the map as it is after each."""

    subgoals: np.ndarray
    heights: np.ndarray  # [subgoals, sectors, floor and ceiling]
    is_spent: np.ndarray  # [subgoals, lines]: those that work no more
    blocker: np.ndarray  # a text that says why there is no route; empty if there is one

    def tags(self) -> dict[int, int]:
        """The unlock of each tag that is a subgoal's."""
        return {tag: unlock for unlock, tag, _ in self.subgoals.tolist() if tag}


@functools.lru_cache(maxsize=8)
def plan_of(game_map: GameMap) -> Plan:
    terrain = terrain_of(game_map)
    if (state := first_state(terrain)) is None:
        return Plan([], False, np.zeros(len(terrain.graph.patches), bool), 0)
    return find_plan(terrain, state)


@functools.lru_cache(maxsize=128)
def course_of(game_map: GameMap) -> Course:
    return cached_arrays(Course, game_map, Path(__file__), _build)


def _build(game_map: GameMap) -> Course:
    terrain, plan = terrain_of(game_map), plan_of(game_map)
    subgoals, rows = _subgoals(terrain, plan), terrain.actions.rows
    heights = np.zeros((len(subgoals), len(terrain.heights), 2), np.int16)
    is_spent = np.zeros((len(subgoals), len(terrain.data.linedefs)), bool)
    for index, step in enumerate(subgoals["step"]):
        state = plan.steps[step].state
        heights[index] = state.heights[:, HIGH:]
        # A floor that goes up and down has to be set going again.
        is_over = state.is_used & (rows["line"] >= 0) & (rows["effect"] != specials.SHUTTLE)
        is_spent[index, rows["line"][is_over]] = True
    blocker = "" if plan.steps else _blocker(terrain, plan)
    return Course(subgoals, heights, is_spent, np.array(blocker))


def _subgoals(terrain: Terrain, plan: Plan) -> np.ndarray:
    """Keys, and needed steps that are the first to move their tag's first sector."""
    rows, tags, found = terrain.actions.rows, terrain.data.sectors["tag"], []
    unsteady = np.isin(rows["effect"], (specials.DOOR, specials.LIFT, specials.CRUSHER))
    is_unsteady = np.repeat(unsteady, rows["last"] - rows["first"])
    moved = set(terrain.actions.targets["sector"][is_unsteady].tolist())
    unlock = specials.ALL_KEYS + 1
    for index, step in enumerate(plan.steps[:-1]):
        action, tag = rows[step.action], int(rows["tag"][step.action])
        changed = set(np.flatnonzero((step.state.heights != terrain.heights).any(axis=1)).tolist())
        if step.is_needed and action["effect"] == specials.KEY:
            found.append((action["amount"], 0, index))
        elif step.is_needed and tag and unlock < NEVER_DONE:  # noqa: SIM102
            if np.argmax(tags == tag) in changed - moved:
                found.append((unlock, tag, index))
                unlock *= 2
        moved |= changed
    return np.array(found, SUBGOAL)


def _blocker(terrain: Terrain, plan: Plan) -> str:
    rows, patches = terrain.actions.rows, terrain.graph.patches[plan.is_reached]
    exits = rows[rows["effect"] == specials.EXIT]
    if not len(patches):
        return "the player does not fit at the start"
    if not len(exits):
        return "it has no exit line; a script or a monster's death may end it"
    causes = []
    if len(lines := terrain.structure.lines[exits["line"][exits["line"] >= 0]]):
        apart = np.hypot(patches["x"][:, None] - lines["x1"], patches["y"][:, None] - lines["y1"])
        x, y = patches[["x", "y"]][apart.min(axis=1).argmin()].item()
        causes.append(f"the walk ends {apart.min():,.0f} units from an exit, at ({x:.0f}, {y:.0f})")
    keys = rows[(rows["effect"] == specials.KEY) & (rows["amount"] & ~plan.keys != 0)]
    for unlock, (x, y) in dict(
        zip(keys["amount"].tolist(), keys[["x", "y"]].tolist(), strict=True)
    ).items():
        causes.append(f"the {unlocks.name_of(unlock)} at ({x}, {y}) is out of reach")
    return "; ".join(causes) or "the bosses or the sector that end it are out of reach"
