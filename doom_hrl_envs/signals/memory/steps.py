"""A batch of memories through one step, and what they show."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import landmarks, layout, mapping, routes, state
from doom_hrl_envs.signals.memory.doubts import doubt_things
from doom_hrl_envs.signals.memory.layout import FRONTIER, KEEP, MAP_SIDE
from doom_hrl_envs.signals.memory.localisation import localise
from doom_hrl_envs.signals.memory.state import BLOCK, TARGET, block_at, relative

# In place of a step's tics.
BEGIN, STAND = 0, -1
# Routes are laid anew once they are stale and this many steps old, and in any case at the last.
_LEAST_AGE, _GREATEST_AGE = 5, 24


@inner
def update(
    memories: np.ndarray,
    grids: np.ndarray,
    coarse_grids: np.ndarray,
    localisers: np.ndarray,
    vectors: np.ndarray,
    tics: np.ndarray,
    out: np.ndarray,
    searches: np.ndarray,
    slots: np.ndarray,
) -> None:
    """`vectors` are of version 2, with zeros for what they lack. The caller zeroes `out`.

    There are `localisers` only if the vectors are estimated from pixels.
    """
    search = searches[0]
    for slot in slots:
        memory, cells, blocks, seen = memories[slot], grids[slot], coarse_grids[slot], vectors[slot]
        if tics[slot] != STAND:
            memory.steps, memory.age, memory.progress = memory.steps + 1, memory.age + 1, 0
            memory.has_news = memory.has_reached = False
            if tics[slot] == BEGIN:
                memory.pulled_at, memory.age = -1000, _GREATEST_AGE
                memory.is_estimated = len(localisers) > 0
            mapping.reckon(memory, cells, blocks, seen, tics[slot])
            mapping.place_rays(memory, seen, search.rays)
            if memory.is_estimated:
                dx, dy = localise(localisers[slot], search.rays)
                mapping.walk(memory, cells, dx, dy)
            _look(memory, cells, blocks, seen, search.rays)
            had_target = memory.routes[TARGET].count > 0
            routes.follow_all(memory, cells, seen.enemy[awareness.PRESENT] > 0)
            has_ended = memory.has_reached or (had_target and not memory.routes[TARGET].count)
            if has_ended or memory.age >= (_LEAST_AGE if memory.is_stale else _GREATEST_AGE):
                routes.lay_routes(memory, cells, blocks, search)
        _show(memory, blocks, out[slot])


@inner
def _look(memory: Any, cells: np.ndarray, blocks: np.ndarray, seen: Any, rays: np.ndarray) -> None:
    mapping.map_rays(memory, cells, blocks, rays)
    mapping.map_doors(memory, cells, seen.doors, rays)
    by_ray = 0.0
    for ray in range(awareness.RAYS):
        by_ray += seen.hazard_rays[ray]
    if by_ray:
        mapping.map_hazards(memory, cells, seen.hazard_rays)
    else:
        mapping.map_hazards(memory, cells, seen.hazard)
    if seen.on_hazard[0]:
        cells[state.cell_at(memory.x, memory.y)] |= state.HAZARD
    landmarks.forget_things(memory, cells, seen, rays)
    landmarks.see_things(memory, seen)
    if memory.is_estimated:
        doubt_things(memory, cells, seen, rays)
    landmarks.see_gates(memory, cells, seen.gates, rays)


@inner
def choose(memories: np.ndarray, choices: np.ndarray, out: np.ndarray) -> None:
    """Take each env's candidate as its target, and show that in `out`."""
    for slot in range(len(memories)):
        memory, choice = memories[slot], choices[slot]
        if choice == KEEP:
            continue
        target = memory.routes[TARGET]
        if choice < 0:
            target.count = 0
        else:
            chosen = memory.routes[choice]
            if abs(chosen.x - target.x) + abs(chosen.y - target.y) > 4 * state.CELL:
                memory.shortest, memory.stalled = math.inf, 0
            memory.routes[TARGET] = chosen
        _show_target(memory, out[slot])


@inner
def _show(memory: Any, blocks: np.ndarray, out: Any) -> None:
    half = MAP_SIDE // 2
    for row in range(MAP_SIDE):
        for column in range(MAP_SIDE):
            ahead, right = (half - row) * BLOCK, (column - half) * BLOCK
            x = memory.x + ahead * memory.cos + right * memory.sin
            block = blocks[block_at(x, memory.y + ahead * memory.sin - right * memory.cos)]
            for channel in range(3):
                out.map[channel, row, column] = block >> channel & 1
    for number in range(TARGET):
        route = memory.routes[number]
        if route.count:
            _show_route(memory, route, out.candidates[number])
            ahead, right = relative(memory, route.x, route.y)
            if max(abs(ahead), abs(right)) < (half + 0.5) * BLOCK:
                out.map[3, int(half + 0.5 - ahead / BLOCK), int(half + 0.5 + right / BLOCK)] = 1
    _show_target(memory, out)
    out.progress[0] = _clipped(memory.progress / layout.PROGRESS_SCALE)
    out.reached[0], out.news[0] = memory.has_reached, memory.has_news
    out.position[0] = _clipped(memory.x / layout.POSITION_SCALE)
    out.position[1] = _clipped(memory.y / layout.POSITION_SCALE)
    out.heading[0], out.heading[1] = memory.cos, memory.sin


@inner
def _show_target(memory: Any, out: Any) -> None:
    target = memory.routes[TARGET]
    for kind in range(len(out.target_kind)):
        out.target_kind[kind] = target.count > 0 and kind == target.kind
    for column in range(len(out.target)):
        out.target[column] = out.target_route[column % 4] = 0
    if target.count:
        _show_route(memory, target, out.target)
        out.target_route[0], out.target_route[1] = _way(memory, target, 2, 3)
        out.target_route[2], out.target_route[3] = _way(memory, target, 7, 10)


@inner
def _show_route(memory: Any, route: Any, row: np.ndarray) -> None:
    row[layout.PRESENT], row[layout.IS_DOOR] = 1, route.is_door
    row[layout.ROUTE_AHEAD], row[layout.ROUTE_RIGHT] = _way(memory, route, 3, 6)
    row[layout.NEARNESS] = layout.HALF_NEAR / (layout.HALF_NEAR + route.length)
    row[layout.LINE_AHEAD], row[layout.LINE_RIGHT] = _toward(memory, route.x, route.y)
    if route.kind == FRONTIER:
        row[layout.WIDTH], row[layout.UNSEEN] = min(route.width / 12, 1.0), route.unseen / 9
    row[layout.FAILURES] = min(route.failures / 3, 1.0)


@inlined
def _way(memory: Any, route: Any, near: int, far: int) -> tuple[float, float]:
    """Toward the middle of two points on the route, which evens out the grid's zigzag."""
    first = route.points[min(route.place + near, route.count - 1)]
    second = route.points[min(route.place + far, route.count - 1)]
    return _toward(memory, (first[0] + second[0]) / 2, (first[1] + second[1]) / 2)


@inlined
def _toward(memory: Any, x: float, y: float) -> tuple[float, float]:
    ahead, right = relative(memory, x, y)
    scale = 1 / math.sqrt(ahead * ahead + right * right + 1)
    return ahead * scale, right * scale


@inlined
def _clipped(value: float) -> float:
    return min(max(value, -1.0), 1.0)
