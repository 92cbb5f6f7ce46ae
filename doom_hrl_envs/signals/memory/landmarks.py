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
_REST_STEPS = 90
# From pixels: a thing further off is too often false, and a nearer one's place errs by this share
# of its distance. Most false things show for only a step or two, so one needs more sightings.
TRUSTED_RANGE, _PLACE_ERROR, _PROOFS = 400.0, 0.12, 2
# A switch that was tried may still look like one. It rests until the map is explored anew.
_NEVER = 2**31 - 1
# A lock is kept until a ray runs on this far past it.
_BEYOND_A_DOOR = 112.0


@inner
def see_things(memory: Any, seen: Any) -> None:
    note(memory, KEY, seen.key, 0)
    note(memory, SWITCH, seen.lever, 0)
    note(
        memory,
        LOCK,
        seen.lock,
        int(seen.wanted[0] + 2 * seen.wanted[1] + 4 * seen.wanted[2]),
    )
    note(memory, HEALTH, seen.health_item, 0)
    note(memory, WEAPON, seen.weapon_item, 0)
    if not _is_same(seen.switch, seen.lever):
        note(memory, EXIT, seen.switch, 0)
    resource = seen.resource
    is_named = _is_same(resource, seen.health_item) or _is_same(resource, seen.weapon_item)
    if not (is_named or _is_same(resource, seen.key)):
        note(memory, SUPPLY, resource, 0)


@inlined
def _is_same(first: np.ndarray, second: np.ndarray) -> bool:
    return first[OFFSET] == second[OFFSET] and first[NEARNESS] == second[NEARNESS]


@inner
def note(memory: Any, kind: int, sighting: np.ndarray, wants: int) -> None:
    # The middle of a thing that the view's edge cuts off is not where it seems.
    if sighting[PRESENT] and abs(sighting[OFFSET]) < 0.85:
        distance = HALF_NEAR / sighting[NEARNESS] - HALF_NEAR
        distance -= _STAND_OFF * (SWITCH <= kind <= EXIT)
        ux, uy = along(memory, sighting[OFFSET])
        if distance < TRUSTED_RANGE or not memory.is_estimated:
            remember(memory, kind, memory.x + distance * ux, memory.y + distance * uy, wants)


@inner
def remember(memory: Any, kind: int, x: float, y: float, wants: int) -> None:
    chosen, is_known = memory.landmark_count, False
    same = _SAME[kind] + _PLACE_ERROR * apart(memory, x, y) * memory.is_estimated
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        is_near = (mark.x - x) ** 2 + (mark.y - y) ** 2 < same**2
        if is_near and kind in (SWITCH, EXIT) and was_tried(mark):
            return
        if is_near and mark.kind == kind:
            chosen, is_known = index, True
            break
        if mark.kind == 0:
            chosen = index
    # Items leave room for what a quest needs.
    if not is_known and chosen >= state.MAX_LANDMARKS - 12 * (kind > EXIT):
        return
    mark, memory.landmark_count = memory.landmarks[chosen], max(memory.landmark_count, chosen + 1)
    if not is_known:
        mark.kind = kind
        mark.failures = mark.rests_until = mark.colour = mark.votes = mark.tried_with = 0
        mark.unproven = 1 + _PROOFS * memory.is_estimated
    memory.is_stale |= mark.unproven == 1 and kind <= EXIT and kind != LOCK
    mark.unproven = max(mark.unproven - 1, 0)
    mark.x, mark.y, mark.wants, mark.missed = x, y, wants, 0
    if wants:  # Boyer and Moore's majority vote
        mark.colour = mark.colour if mark.votes else wants
        mark.votes = min(mark.votes + (1 if wants == mark.colour else -1), 255)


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
        remember(memory, LOCK, x / count, y / count, A_SWITCH)


@inner
def forget_things(memory: Any, cells: np.ndarray, seen: Any, rays: np.ndarray) -> None:
    """Those that were taken, worked or opened, or are not where they should show."""
    held = int(seen.held[0] + 2 * seen.held[1] + 4 * seen.held[2])
    has_new_key, memory.held = held > memory.held, held
    memory.is_stale |= has_new_key
    if has_new_key:
        memory.gained_at = memory.steps
    for index in range(memory.landmark_count):
        mark = memory.landmarks[index]
        distance = apart(memory, mark.x, mark.y)
        if mark.kind == 0 or distance > _CLOSE or mark.unproven or was_tried(mark):
            continue
        should_show = is_in_view(memory, mark, distance, rays)
        if mark.kind == SWITCH:
            is_missing = should_show and not seen.lever[PRESENT]
            mark.missed = min(mark.missed + is_missing, 255)
            is_done = is_missing and distance < _REACH and seen.since_use[0] < 0.3
            if is_done or mark.missed > 12:
                memory.pulled_at = memory.steps
                open_gates(memory, cells)
                is_done = True
            if is_done and memory.is_estimated:
                fail_at(memory, mark)
                _end_routes(memory, index)
                continue
        elif mark.kind == LOCK:
            is_done = not mark.wants & ~held and should_show and distance < _REACH
            if memory.is_estimated:
                is_done = is_in_view(memory, mark, distance + _BEYOND_A_DOOR, rays)
        elif mark.kind == KEY:
            is_done = has_new_key and distance < _REACH
        else:
            is_missing = should_show and distance > _REACH and not seen.resource[PRESENT]
            is_done = mark.kind != EXIT and (distance < 1.5 * _TOUCH or is_missing)
        if is_done:
            forget(memory, index)


@inlined
def is_in_view(memory: Any, mark: Any, distance: float, rays: np.ndarray) -> bool:
    ahead, right = relative(memory, mark.x, mark.y)
    ray = int((right / ahead + 1) * RAYS / 2) if abs(right) < 0.7 * ahead else -1
    return ray >= 0 and rays[ray, LENGTH] > distance - 16


@inlined
def was_tried(mark: Any) -> bool:
    return mark.kind > 0 and mark.rests_until == _NEVER


@inlined
def fail_at(memory: Any, mark: Any) -> None:
    """Keep a thing off the list, and the longer, the more often the player has failed at it."""
    mark.failures = min(mark.failures + 1, 9)
    mark.rests_until = memory.steps + _REST_STEPS * (mark.failures - 1)
    if memory.is_estimated and mark.kind != KEY:
        mark.rests_until, mark.missed = _NEVER, 0


@inner
def open_gates(memory: Any, cells: np.ndarray) -> None:
    """Any gate may be open now, and so may whatever the player bumped into."""
    clear_flags(cells, state.GATE | state.BUMPED)
    for mark in memory.landmarks:
        mark.wants &= ~A_SWITCH
        mark.tried_with |= A_SWITCH * (mark.colour == A_SWITCH)


@inner
def forget(memory: Any, index: int) -> None:
    _end_routes(memory, index)
    memory.landmarks[index].kind = 0


@inlined
def _end_routes(memory: Any, index: int) -> None:
    memory.is_stale |= memory.landmarks[index].kind <= EXIT
    for number in range(TARGET + 1):
        route = memory.routes[number]
        if route.count and route.landmark == index:
            route.count = 0
            memory.has_reached |= number == TARGET


@inlined
def is_on_offer(memory: Any, mark: Any) -> bool:
    is_open = not mark.wants & ~memory.held
    return mark.kind > 0 and is_open and not mark.unproven and mark.rests_until <= memory.steps
