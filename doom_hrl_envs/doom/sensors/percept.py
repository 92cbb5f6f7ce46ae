"""What the player sees and feels in one step. The engine and the sketch each fill this in."""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.level.arrays import HAZARD
from doom_hrl_envs.doom.level.doors import is_remote
from doom_hrl_envs.doom.level.planar import side_of
from doom_hrl_envs.signals.layout import (
    BARREL,
    KEY,
    LEVER,
    LOCK,
    RANGES,
    RAY_SLOPES,
    RAYS,
    SUPPLY,
    SWITCH,
)

MAX_SIGHTINGS = 64
FAR = 2048.0
NEAR_PLANE = 4.0
# The tangent of half the view's height. Doom's pixels are 1.2 times as tall as wide.
HALF_HEIGHT = 0.625

# Screen positions run from -1 at the left edge to 1 at the right.
# `detail` is a lock's keys, or an enemy's place in ENEMY_KINDS.
SIGHTING = np.dtype(
    [("kind", "i2"), ("role", "u1"), ("detail", "u1")]
    + [(name, "f4") for name in ("left", "right", "distance")]
)
PERCEPT = np.dtype(
    [
        ("free", "f4", (RAYS,)),
        ("hazard", "f4", (RAYS,)),
        ("sightings", SIGHTING, (MAX_SIGHTINGS,)),
        ("count", "i4"),
        ("status", "f4", (4,)),
        ("damage", "f4"),
        ("moved", "f4", (2,)),
        ("since_use", "f4"),
        ("buttons", "i1", (8,)),
        # For version 2 only
        ("gates", "f4", (RAYS,)),
        ("on_hazard", "f4"),
    ]
)
# `handed` is 1, or -1 for a view of the map's mirror image.
VIEW = np.dtype([(name, "f8") for name in ("x", "y", "eye", "cos", "sin", "handed")])
_RAY_STRETCH = np.hypot(1, RAY_SLOPES)


@inner
def look_from(view: Any, x: float, y: float, eye: float, angle: float) -> None:
    view.x, view.y, view.eye, view.cos, view.sin = x, y, eye, math.cos(angle), math.sin(angle)


@inner
def to_view(view: Any, x: float, y: float) -> tuple[float, float]:
    """A point's distance ahead of the view and to its right."""
    dx, dy = x - view.x, y - view.y
    return dx * view.cos + dy * view.sin, (dx * view.sin - dy * view.cos) * view.handed


@inner
def to_map(view: Any, ahead: float, slope: float) -> tuple[float, float]:
    """The point that lies `ahead` of the view at screen position `slope`."""
    right = ahead * slope * view.handed
    return (
        view.x + ahead * view.cos + right * view.sin,
        view.y + ahead * view.sin - right * view.cos,
    )


@inlined
def project(view: Any, segment: Any) -> tuple[float, float, float, float]:
    """A segment's screen span (left, right), empty if unseen, and its plane (a, b).

    At screen position s the segment lies 1 / (a + b s) ahead.
    """
    facing = side_of(segment, view.x, view.y)
    ahead1, right1 = to_view(view, segment.x1, segment.y1)
    ahead2, right2 = to_view(view, segment.x2, segment.y2)
    if view.handed < 0:
        ahead1, right1, ahead2, right2 = ahead2, right2, ahead1, right1
    # The front of a segment shows its first end on the left.
    if facing <= 0 or right1 > ahead1 > 0 or right2 < -ahead2 < 0 or max(ahead1, ahead2) <= 0:
        return 1.0, -1.0, 0.0, 0.0
    left = max(right1 / ahead1, -1.0) if ahead1 > 0 else -1.0
    right = min(right2 / ahead2, 1.0) if ahead2 > 0 else 1.0
    return left, right, (right2 - right1) / facing, (ahead1 - ahead2) / facing


@inner
def may_show(view: Any, x1: float, y1: float, x2: float, y2: float) -> bool:
    """Whether a segment faces the view and lies in it."""
    x1, y1, x2, y2 = x1 - view.x, y1 - view.y, x2 - view.x, y2 - view.y
    plus, minus = view.cos + view.sin, view.cos - view.sin
    inside_left = max(x1 * plus - y1 * minus, x2 * plus - y2 * minus)
    inside_right = max(x1 * minus + y1 * plus, x2 * minus + y2 * plus)
    return min(y1 * x2 - x1 * y2, inside_left, inside_right) > 0


@inlined
def _draw_edge(nearest: np.ndarray, view: Any, x1: float, y1: float, x2: float, y2: float) -> None:
    """Every ray is tested, which the processor does several at a time and without a branch."""
    ahead1, right1 = to_view(view, x1, y1)
    ahead2, right2 = to_view(view, x2, y2)
    scale = 1 / (ahead1 * right2 - ahead2 * right1)
    a, b = (right2 - right1) * scale, (ahead1 - ahead2) * scale
    for ray in range(RAYS):
        slope = RAY_SLOPES[ray]
        is_hit = (ahead1 * slope - right1) * (ahead2 * slope - right2) <= 0
        inverse = np.float32(a + b * slope if is_hit else 0.0)
        nearest[ray] = inverse if inverse > nearest[ray] else nearest[ray]


@inner
def cast_rays(percept: Any, view: Any, edges: np.ndarray, is_open: np.ndarray) -> None:
    """Fill in how far one can walk along each ray, and where hurting floor begins on it."""
    # Until the end these hold 1 / depth, which is linear in the screen position.
    free, hazard = percept.free, percept.hazard
    for ray in range(RAYS):
        free[ray] = hazard[ray] = 0
    # Edges are sifted 64 at a time into a bit mask, as a branch on each would be mispredicted.
    count = len(edges) // 5
    for start in range(0, count, 64):
        x1, y1, x2 = edges[start:], edges[count + start :], edges[2 * count + start :]
        y2, what = edges[3 * count + start :], edges[4 * count + start :]
        showing = np.uint64(0)
        for bit in range(np.uint64(min(64, count - start))):
            is_showing = may_show(view, x1[bit], y1[bit], x2[bit], y2[bit])
            showing |= np.uint64(is_showing) << np.uint64(bit)
        while showing:
            bit = trailing_zeros(showing)
            showing &= showing - np.uint64(1)
            if what[bit] < 0 or not is_open[int(what[bit])]:
                nearest = hazard if what[bit] == HAZARD else free
                _draw_edge(nearest, view, x1[bit], y1[bit], x2[bit], y2[bit])
    for ray in range(RAYS):
        is_seen = hazard[ray] > free[ray]
        hazard[ray] = min(_RAY_STRETCH[ray] / hazard[ray], FAR) if is_seen else FAR
        free[ray] = min(_RAY_STRETCH[ray] / free[ray], FAR)


@inner
def find_gates(
    percept: Any, view: Any, edges: np.ndarray, doors: np.ndarray, is_open: np.ndarray
) -> None:
    """After `cast_rays`, mark the rays that end at a door which a lever works."""
    gates, count = percept.gates, len(edges) // 5
    for ray in range(RAYS):
        gates[ray] = 0
    for index in range(count):
        door = int(edges[4 * count + index])
        if door >= 0 and is_remote(doors[door]) and not is_open[door]:
            x1, y1, x2 = edges[index], edges[count + index], edges[2 * count + index]
            if may_show(view, x1, y1, x2, edges[3 * count + index]):
                _draw_edge(gates, view, x1, y1, x2, edges[3 * count + index])
    for ray in range(RAYS):
        gates[ray] = gates[ray] * (percept.free[ray] + 1) >= _RAY_STRETCH[ray]


@inner
def add_sighting(percept: Any, kind: int, left: float, right: float, distance: float) -> bool:
    """Note a thing in view. False if it is too far to count, or there is no room."""
    if distance > RANGES[kind] or percept.count == MAX_SIGHTINGS:
        return False
    seen = percept.sightings[percept.count]
    seen.kind, seen.role, seen.detail, seen.distance = kind, 0, 0, distance
    seen.left, seen.right = min(max(left, -1.0), 1.0), min(max(right, -1.0), 1.0)
    percept.count += 1
    return True


@inner
def add_body(percept: Any, kind: int, ahead: float, right: float, detail: int) -> bool:
    """Note a monster, item, key, barrel or projectile by where its centre is."""
    role = kind if kind > BARREL else 0
    kind = SUPPLY if kind == KEY else min(kind, BARREL)
    depth = max(ahead, NEAR_PLANE)
    half = _HALF_WIDTHS[kind]
    distance = math.sqrt(ahead * ahead + right * right)
    is_noted = add_sighting(percept, kind, (right - half) / depth, (right + half) / depth, distance)
    if is_noted:
        seen = percept.sightings[percept.count - 1]
        seen.role, seen.detail = role, detail
    return is_noted


@inner
def add_face(
    percept: Any, face: Any, doors: np.ndarray, left: float, right: float, a: float, b: float
) -> None:
    """Note the visible span of a wall face whose plane `project` gave."""
    middle = (left + right) / 2
    distance = math.sqrt(1 + middle**2) / (a + b * middle)
    if add_sighting(percept, face.kind + 0, left, right, distance) and face.door >= 0:
        seen = percept.sightings[percept.count - 1]
        seen.detail = doors[face.door].lacks
        seen.role = LEVER if face.kind == SWITCH else LOCK if seen.detail else 0


@inner
def feel(
    percept: Any, view: Any, from_x: float, from_y: float, buttons: np.ndarray, tics: int
) -> None:
    """Note the step just taken: its buttons, and the movement from (from_x, from_y)."""
    behind, left = to_view(view, from_x, from_y)
    percept.moved[0], percept.moved[1] = -behind / tics, -left / tics
    note_buttons(percept, buttons, tics)


@inner
def note_buttons(percept: Any, buttons: np.ndarray, tics: int) -> None:
    is_press = buttons[6] and not percept.buttons[6]
    percept.since_use = tics if is_press else percept.since_use + tics
    for button in range(7):
        percept.buttons[button] = buttons[button]


@inner
def forget(percept: Any) -> None:
    """The feelings of a player who has just appeared."""
    percept.moved[0] = percept.moved[1] = percept.damage = 0
    percept.since_use = FAR
    for button in range(7):
        percept.buttons[button] = 0


_HALF_WIDTHS = np.array([20.0, 10.0, 20.0, 10.0, 0.0, 0.0, 0.0, 12.0])
