"""The keys, switches, locks, exits and items that were seen, and when to forget them."""

from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals.layout import HALF_NEAR, NEARNESS, OFFSET, PRESENT, RAYS
from doom_hrl_envs.signals.memory import state
from doom_hrl_envs.signals.memory.layout import EXIT, HEALTH, KEY, LOCK, SUPPLY, SWITCH, WEAPON
from doom_hrl_envs.signals.memory.mapping import END_X, END_Y, LENGTH, RANGE, UX, UY, clear_flags
from doom_hrl_envs.signals.memory.state import TARGET, along, apart, cell_at, flag_square, relative

# What a lock wants, beside keys.
A_SWITCH = 8
# By kind: within this distance two sightings are of one thing.
_SAME = np.array([0.0, 48.0, 80.0, 128.0, 96.0, 24.0, 24.0, 24.0])
# A switch or lock is remembered this far in front of itself.
_STAND_OFF = 12.0
_TOUCH, _REACH, _CLOSE = 24.0, 96.0, 160.0
# A gate that still looks shut this many steps after a switch was pulled needs another one.
_OPENING_STEPS = 32
# From pixels: a thing further off is too often false, or misplaced by more than `_SAME`. And a
# thing is forgotten after this many steps in which it should have shown.
TRUSTED_RANGE, _MOST_MISSES = 400.0, 6
# How far a door reaches from its estimated middle.
_DOOR_CELLS = 5


@inner
def see_things(memory: Any, seen: Any, limit: float) -> None:
    note(memory, limit, KEY, seen.key, 0)
    note(memory, limit, SWITCH, seen.lever, 0)
    note(
        memory,
        limit,
        LOCK,
        seen.lock,
        int(seen.wanted[0] + 2 * seen.wanted[1] + 4 * seen.wanted[2]),
    )
    note(memory, limit, HEALTH, seen.health_item, 0)
    note(memory, limit, WEAPON, seen.weapon_item, 0)
    if not _is_same(seen.switch, seen.lever):
        note(memory, limit, EXIT, seen.switch, 0)
    resource = seen.resource
    is_named = _is_same(resource, seen.health_item) or _is_same(resource, seen.weapon_item)
    if not (is_named or _is_same(resource, seen.key)):
        note(memory, limit, SUPPLY, resource, 0)


@inlined
def _is_same(first: np.ndarray, second: np.ndarray) -> bool:
    return first[OFFSET] == second[OFFSET] and first[NEARNESS] == second[NEARNESS]


@inner
def note(memory: Any, limit: float, kind: int, sighting: np.ndarray, wants: int) -> None:
    # The middle of a thing that the view's edge cuts off is not where it seems.
    if sighting[PRESENT] and abs(sighting[OFFSET]) < 0.85:
        distance = HALF_NEAR / sighting[NEARNESS] - HALF_NEAR
        distance -= _STAND_OFF * (SWITCH <= kind <= EXIT)
        ux, uy = along(memory, sighting[OFFSET])
        if distance < limit:
            _remember(memory, kind, memory.x + distance * ux, memory.y + distance * uy, wants)


@inner
def _remember(memory: Any, kind: int, x: float, y: float, wants: int) -> None:
    chosen, is_known = memory.landmark_count, False
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        if mark.kind == kind and (mark.x - x) ** 2 + (mark.y - y) ** 2 < _SAME[kind] ** 2:
            chosen, is_known = index, True
            break
        if mark.kind == 0:
            chosen = index
    # Items leave room for what a quest needs.
    if not is_known and chosen >= state.MAX_LANDMARKS - 12 * (kind > EXIT):
        return
    mark, memory.landmark_count = memory.landmarks[chosen], max(memory.landmark_count, chosen + 1)
    if not is_known:
        mark.kind, mark.failures, mark.rests_until = kind, 0, 0
        memory.is_stale |= kind <= EXIT and kind != LOCK
    mark.x, mark.y, mark.wants, mark.missed = x, y, wants, 0


@inner
def see_gates(memory: Any, cells: np.ndarray, gates: np.ndarray, rays: np.ndarray) -> None:
    count, x, y = 0, 0.0, 0.0
    if memory.steps > memory.pulled_at + _OPENING_STEPS:
        for ray in range(RAYS):
            row = rays[ray]
            if gates[ray] and row[LENGTH] < RANGE:
                # Wide enough to close the gaps between bars.
                flag_square(
                    cells,
                    cell_at(row[END_X] + 16 * row[UX], row[END_Y] + 16 * row[UY]),
                    1,
                    state.GATE,
                )
                x += row[END_X] - _STAND_OFF * row[UX]
                y += row[END_Y] - _STAND_OFF * row[UY]
                count += 1
    if count:
        _remember(memory, LOCK, x / count, y / count, A_SWITCH)


@inner
def forget_things(memory: Any, cells: np.ndarray, seen: Any, rays: np.ndarray) -> None:
    """Those that were taken, worked or opened, or are not where they should show."""
    held = int(seen.held[0] + 2 * seen.held[1] + 4 * seen.held[2])
    has_new_key, memory.held = held > memory.held, held
    memory.is_stale |= has_new_key
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        distance = apart(memory, mark.x, mark.y)
        if mark.kind == 0 or distance > _CLOSE:
            continue
        should_show = _should_show(memory, mark, rays)
        if mark.kind == SWITCH:
            is_missing = should_show and not seen.lever[PRESENT]
            mark.missed = min(mark.missed + is_missing, 255)
            is_done = is_missing and distance < _REACH and seen.since_use[0] < 0.3
            if is_done or mark.missed > 12:
                memory.pulled_at = memory.steps
                open_gates(memory, cells)
                is_done = True
        elif mark.kind == LOCK:
            is_done = not mark.wants & ~held and should_show and distance < _REACH
        elif mark.kind == KEY:
            is_done = has_new_key and distance < _REACH
        else:
            is_missing = should_show and distance > _REACH and not seen.resource[PRESENT]
            is_done = mark.kind != EXIT and (distance < 1.5 * _TOUCH or is_missing)
        if is_done:
            forget(memory, index)


@inner
def doubt_things(memory: Any, cells: np.ndarray, rays: np.ndarray) -> None:
    """Forget the keys, exits and locks that another look does not bear out.

    From close by a lock's trim is out of view, and it passes for a plain door.
    """
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        distance, is_lock = apart(memory, mark.x, mark.y), mark.kind == LOCK
        is_shut = is_lock and mark.wants & ~memory.held & ~A_SWITCH != 0
        if distance > TRUSTED_RANGE or not (is_shut or mark.kind in (KEY, EXIT)):
            continue
        if is_shut:
            _unmark_door(cells, cell_at(mark.x, mark.y))
        is_clear = distance < 1.5 * _CLOSE and not (is_lock and distance < 1.25 * _REACH)
        if is_clear and _should_show(memory, mark, rays):
            # A sighting at its place clears the count again.
            mark.missed += 1
            if mark.missed > _MOST_MISSES:
                forget(memory, index)


@inlined
def _unmark_door(cells: np.ndarray, middle: int) -> None:
    for rows in range(-_DOOR_CELLS, _DOOR_CELLS + 1):
        for columns in range(-_DOOR_CELLS, _DOOR_CELLS + 1):
            cells[state.beside(middle, columns, rows)] &= ~state.DOOR


@inlined
def _should_show(memory: Any, mark: Any, rays: np.ndarray) -> bool:
    ahead, right = relative(memory, mark.x, mark.y)
    ray = int((right / ahead + 1) * RAYS / 2) if abs(right) < 0.7 * ahead else -1
    return ray >= 0 and rays[ray, LENGTH] > apart(memory, mark.x, mark.y) - 16


@inner
def open_gates(memory: Any, cells: np.ndarray) -> None:
    """Any gate may be open now, and so may whatever the player bumped into."""
    clear_flags(cells, state.GATE | state.BUMPED)
    for mark in memory.landmarks:
        mark.wants &= ~A_SWITCH


@inner
def forget(memory: Any, index: int) -> None:
    memory.is_stale |= memory.landmarks[index].kind <= EXIT
    memory.landmarks[index].kind = 0
    for number in range(TARGET + 1):
        route = memory.routes[number]
        if route.count and route.landmark == index:
            route.count = 0
            memory.has_reached |= number == TARGET


@inlined
def is_on_offer(memory: Any, mark: Any) -> bool:
    return mark.kind > 0 and not mark.wants & ~memory.held and mark.rests_until <= memory.steps
