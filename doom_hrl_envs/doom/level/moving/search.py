"""The cheapest walks over a graph of patches, by way of doors and lifts that undo themselves."""

import heapq
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.level.moving.actions import HIGH, LOW, TOP
from doom_hrl_envs.doom.level.moving.ground import can_pass
from doom_hrl_envs.doom.level.moving.terrain import SPEEDS, Graph
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.doom.maps import specials
from doom_hrl_envs.doom.maps.things import PLAYER_HEIGHT

# A label is a walk's last move. The walk is at `patch`, and came from the label `parent`, along
# `edge` or else by staying at `site`; that set off `action`. The door or lift `held` is in motion
# for `left` more units of walking, and an earlier one, `also`, for `also_left`.
# Each is -1 if there is none.
LABEL = np.dtype(
    [(name, "i4") for name in ("patch", "parent", "edge", "site", "action", "held", "also")]
    + [("left", "f4"), ("also_left", "f4"), ("cost", "f4")]
)
NO_GOAL, EVERYWHERE = -1, -2
_LOCAL_WALK = 200.0
# Costs, in units of walking.
_PRESS, _CROSSING, _LEAP, _BARREL, _PER_DAMAGE = 150.0, 400.0, 1500.0, 300.0, 0.8
_KEY_BELOW = 32.0
_GUN_HEIGHT = 36.0


@inner
def _heights(
    sector: int, label: Any, rows: np.ndarray, moved: np.ndarray, results: np.ndarray, heights: Any
) -> tuple[float, float, float]:
    for action in (label.held, label.also):
        for index in range(rows[action].first, rows[action].last if action >= 0 else 0):
            if moved[index] == sector:
                return results[index, LOW], results[index, HIGH], results[index, TOP]
    return heights[sector, LOW], heights[sector, HIGH], heights[sector, TOP]


@inner
def _room(
    patch: Any, label: Any, rows: np.ndarray, moved: np.ndarray, results: np.ndarray, heights: Any
) -> tuple[float, float, float]:
    low, high, top = patch.floor, patch.floor, patch.ceiling
    for sector in patch.movers:
        if sector < 0:
            break
        own = _heights(sector, label, rows, moved, results, heights)
        low, high, top = max(low, own[LOW]), max(high, own[HIGH]), min(top, own[TOP])
    return low, high, top


@inner
def _touches(patch: Any, action: int, rows: np.ndarray, moved: np.ndarray) -> bool:
    for sector in patch.movers:
        if sector < 0 or action < 0:
            break
        for index in range(rows[action].first, rows[action].last):
            if moved[index] == sector:
                return True
    return False


@inner
def _site_works(
    site: Any,
    here: tuple[float, float, float],
    label: Any,
    rows: np.ndarray,
    moved: np.ndarray,
    results: np.ndarray,
    heights: np.ndarray,
) -> bool:
    action = rows[site.action]
    if action.trigger == specials.TAKE:
        key = _heights(action.sector, label, rows, moved, results, heights)
        return key[HIGH] - here[LOW] >= -_KEY_BELOW and key[LOW] - here[HIGH] <= PLAYER_HEIGHT
    if site.near < 0:
        return True
    near = _heights(site.near, label, rows, moved, results, heights)
    far = _heights(site.far, label, rows, moved, results, heights)
    sill, lintel = max(near[LOW], far[LOW]), min(near[TOP], far[TOP])
    is_in_line = sill < here[HIGH] + _GUN_HEIGHT and here[LOW] + _GUN_HEIGHT < lintel
    return lintel > sill and (is_in_line or action.trigger != specials.SHOOT)


@inner
def travel_tics(action: Any, moved: np.ndarray, results: np.ndarray, heights: np.ndarray) -> float:
    travel = 0.0
    for index in range(action.first, action.last):
        for column in range(3):
            travel = max(travel, abs(results[index, column] - heights[moved[index], column]))
    return travel / action.speed


@kernel
def search(
    graph: Graph,
    rows: np.ndarray,
    moved: np.ndarray,
    results: np.ndarray,
    is_live: np.ndarray,
    heights: np.ndarray,
    start: int,
    left: float,
    goal: int,
    is_daring: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All labels, and the cheapest for each action and each patch, or -1.

    The last of `rows` stands for the sectors in motion at the start, for `left` units of walking.
    With NO_GOAL, a walk ends at a line that changes the map for good. With an action as the goal
    or with EVERYWHERE, it may go on as if the line did nothing.
    """
    patches, edges = graph.patches, graph.edges
    of_actions, of_patches = np.full(len(rows), -1), np.full(len(patches), -1)
    # For each `held` and patch, a bit that stands for `also`.
    seen, speed = np.zeros((len(rows) + 1, len(patches)), np.uint16), SPEEDS[int(is_daring)]
    labels, count, queue = np.empty(4096, LABEL), 1, [(np.float32(0), 0)]
    first = labels[0]
    first.patch, first.held, first.left, first.cost = start, len(rows) - 1, left, 0
    first.parent = first.edge = first.site = first.action = first.also = first.also_left = -1
    while queue:
        number = heapq.heappop(queue)[1]
        at = labels[number].patch
        most = graph.edge_starts[at + 1] - graph.edge_starts[at]
        most += graph.site_starts[at + 1] - graph.site_starts[at] + 1
        if count + most > len(labels):
            labels = np.concatenate((labels, np.empty(len(labels) + most, LABEL)))
        label, patch = labels[number], patches[at]
        if label.action >= 0:
            effect = rows[label.action].effect
            if of_actions[label.action] < 0:
                of_actions[label.action] = number
            if label.action == goal:
                break
            is_lasting = effect > specials.LIFT and effect != specials.TELEPORT
            if is_lasting and (goal == NO_GOAL or label.edge < 0 or effect == specials.EXIT):
                continue
        bit = 1 if label.also < 0 else 2 << label.also % 15
        if seen[label.held, at] & bit:
            continue
        seen[label.held, at] |= bit
        of_patches[at] = number if of_patches[at] < 0 else of_patches[at]
        here, fresh = _room(patch, label, rows, moved, results, heights), count
        is_on = _touches(patch, label.held, rows, moved)
        is_on_earlier = _touches(patch, label.also, rows, moved)
        if label.held >= 0 and not seen[-1, at]:
            # The door or lift may come to rest with the player here.
            labels[count] = label
            new = labels[count]
            new.edge = new.site = new.action = new.held = new.also = -1
            rest = _room(patch, new, rows, moved, results, heights)
            count += rest[TOP] - rest[LOW] >= PLAYER_HEIGHT
        for index in range(graph.site_starts[at], graph.site_starts[at + 1]):
            site = graph.sites[index]
            is_new = is_live[site.action] and site.action != label.held
            if is_new and _site_works(site, here, label, rows, moved, results, heights):
                labels[count] = label
                new, count = labels[count], count + 1
                new.edge, new.site, new.action, new.cost = -1, index, site.action, new.cost + _PRESS
        for index in range(graph.edge_starts[at], graph.edge_starts[at + 1]):
            edge, labels[count] = edges[index], label
            new, beyond = labels[count], patches[edge.to]
            is_set_off = edge.action >= 0 and is_live[edge.action]
            new.patch, new.left = edge.to, label.left - edge.length
            new.also_left -= edge.length
            new.also = label.also if is_on_earlier or new.also_left >= 0 else -1
            if edge.is_hard and not is_daring:
                continue
            if (beyond.has_barrel and not is_daring) or (
                not is_set_off and seen[new.held, edge.to] & bit
            ):
                continue
            if label.held >= 0 and new.left < 0 and not is_on and new.also < 0:
                continue
            there = _room(beyond, new, rows, moved, results, heights)
            cost = edge.length * (1 + _PER_DAMAGE * beyond.damage) + _BARREL * beyond.has_barrel
            if edge.fall >= 0:
                cost += _LEAP
                if there[LOW] > here[HIGH] - edge.fall + MAX_STEP or not can_pass(there, there):
                    continue
            elif edge.end != edge.toward:
                pad = _room(patches[edge.pad], new, rows, moved, results, heights)
                if not (can_pass(here, pad) and can_pass(there, there)):
                    continue
            elif not can_pass(here, there):
                continue
            new.edge, new.site, new.action = index, -1, edge.action if is_set_off else -1
            new.cost += cost + _CROSSING * (is_set_off and rows[edge.action].effect > specials.LIFT)
            count += 1
        for index in range(fresh, count):
            new = labels[index]
            new.parent = number
            if new.action >= 0 and rows[new.action].effect <= specials.LIFT:
                action = rows[new.action]
                tics = travel_tics(action, moved, results, heights) + action.wait
                # A door may lie on the way to what a far switch has set going.
                delay = speed * PLAYER_HEIGHT / action.speed
                if new.also < 0 or new.also_left < delay:
                    is_far = label.held >= 0 and not rows[label.held].is_local and new.left > delay
                    is_kept = (is_on or is_far) and rows[label.held].group != action.group
                    new.also, new.also_left = label.held if is_kept else -1, new.left * is_far - 1
                new.also_left -= delay
                new.held, new.left = new.action, _LOCAL_WALK if action.is_local else speed * tics
            heapq.heappush(queue, (new.cost, index))
    return labels[:count], of_actions[:-1], of_patches
