"""From a percept to the awareness vector: the one place where the vector is made."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import MOVE_FORWARD
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.sensors.percept import FAR
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import (
    ENEMY_ROW,
    HALF_NEAR,
    NEARNESS,
    OFFSET,
    PRESENT,
    RAY_SLOPES,
    RAYS,
    TOOL_NEARNESS,
)

WALL_DASH_DISTANCE = 48.0

COUNT_NAMES = ("enemies", "resources", "exits", "doors")
# Which count each kind of sighting adds to.
_COUNT_OF_KIND = np.array([0, 1, 1, 1, 3, 2, 2, -1])


@inner
def encode(percept: Any, out: Any, counts: np.ndarray, depth: bool, exit_labels: bool) -> None:
    """Fill `out`, a zeroed `layout.RECORD`, and add to `counts`.

    Without `depth` there are no rays, no hazards and no wall dash, and whatever is in view has
    nearness one half. Without `exit_labels` there are no signs.
    """
    for index in range(percept.count):
        seen = percept.sightings[index]
        if seen.kind == layout.BARREL:
            if seen.role != layout.PROJECTILE:
                _shorten_rays(percept.free, seen)
        elif seen.role != layout.LOCK and (seen.kind != layout.SIGN or exit_labels):
            counts[_COUNT_OF_KIND[seen.kind]] += seen.role != layout.LEVER
            _encode_sighting(seen, out, HALF_NEAR / (HALF_NEAR + seen.distance) if depth else 0.5)
    if depth:
        _encode_rays(percept, out)
    _encode_feelings(percept, out)


@inner
def encode_quest(percept: Any, done: int, out: Any, depth: bool) -> None:
    """Fill `out`, a zeroed `layout.QUEST_RECORD`. `done` are the player's unlocks."""
    wanted = 0
    for index in range(percept.count):
        seen = percept.sightings[index]
        near = HALF_NEAR / (HALF_NEAR + seen.distance) if depth else 0.5
        if seen.role == layout.KEY:
            _mark_columns(out.keys, seen, near)
            _keep_nearest(out.key, seen, near)
        elif seen.role == layout.LEVER:
            _mark_columns(out.levers, seen, near)
            _keep_nearest(out.lever, seen, near)
        elif seen.role == layout.LOCK:
            _mark_columns(out.locks, seen, near)
            wanted = seen.detail if _keep_nearest(out.lock, seen, near) else wanted
    for bit in range(len(out.held)):
        out.wanted[bit], out.held[bit] = wanted >> bit & 1, done >> bit & 1


@inner
def encode_version_2(percept: Any, out: Any, depth: bool) -> None:
    """Fill `out`, a zeroed `layout.RECORD_2`."""
    for index in range(percept.count):
        seen = percept.sightings[index]
        near = HALF_NEAR / (HALF_NEAR + seen.distance) if depth else 0.5
        if seen.kind == layout.ENEMY:
            _list_enemy(out.enemy_list, seen, near)
        elif seen.role == layout.PROJECTILE:
            _mark_columns(out.projectiles, seen, near)
            _keep_nearest(out.projectile, seen, near)
        elif seen.kind == layout.BARREL:
            _mark_columns(out.barrels, seen, near)
            _keep_nearest(out.barrel, seen, near)
    out.on_hazard[0] = percept.on_hazard
    for ray in range(RAYS * depth):
        out.gates[ray] = percept.gates[ray]
        if percept.hazard[ray] < FAR:
            out.hazard_rays[ray] = HALF_NEAR / (HALF_NEAR + percept.hazard[ray])


@inner
def _list_enemy(rows: np.ndarray, seen: Any, near: Any) -> None:
    """Ties go to the most central, as in `_keep_nearest`."""
    offset, near = np.float32((seen.left + seen.right) / 2), np.float32(near)
    for row in range(0, len(rows), ENEMY_ROW):
        if near > rows[row + 1] or (near == rows[row + 1] and abs(offset) < abs(rows[row])):
            for place in range(len(rows) - 1, row - 1, -1):
                rows[place] = rows[place - ENEMY_ROW] if place >= row + ENEMY_ROW else 0
            rows[row], rows[row + 1], rows[row + 2 + seen.detail] = offset, near, 1
            return


@inner
def _shorten_rays(free: np.ndarray, barrel: Any) -> None:
    for ray in range(RAYS):
        if barrel.left <= RAY_SLOPES[ray] <= barrel.right:
            free[ray] = min(free[ray], max(barrel.distance - 10, 1))


@inner
def _encode_sighting(seen: Any, out: Any, near: float) -> None:
    if seen.kind == layout.ENEMY:
        _mark_columns(out.enemies, seen, near)
        _keep_nearest(out.enemy, seen, near)
        if seen.left <= 0 <= seen.right:
            out.on_target[0] = 1
    elif seen.kind == layout.DOOR:
        _mark_columns(out.doors, seen, near)
        _keep_nearest(out.door, seen, near)
    elif seen.kind == layout.SWITCH:
        _mark_columns(out.switches, seen, near)
        _keep_nearest(out.switch, seen, near)
    elif seen.kind == layout.SIGN:
        _mark_columns(out.signs, seen, near)
    else:
        _mark_columns(out.resources, seen, near)
        _keep_nearest(out.resource, seen, near)
        if seen.kind == layout.HEALTH:
            _keep_nearest(out.health_item, seen, near)
        elif seen.kind == layout.WEAPON:
            _keep_nearest(out.weapon_item, seen, near)


@inner
def _mark_columns(columns: np.ndarray, seen: Any, near: float) -> None:
    count = len(columns)
    first, last = int((seen.left + 1) * count / 2), int((seen.right + 1) * count / 2)
    for column in range(min(first, count - 1), min(last, count - 1) + 1):
        columns[column] = max(columns[column], near)


@inner
def _keep_nearest(nearest: np.ndarray, seen: Any, near: float) -> bool:
    offset = (seen.left + seen.right) / 2
    # Ties, as without depth, go to the most central: the order of sightings must not matter.
    is_tie = np.float32(near) == nearest[NEARNESS]
    is_nearest = abs(offset) < abs(nearest[OFFSET]) if is_tie else near > nearest[NEARNESS]
    if is_nearest:
        nearest[PRESENT], nearest[OFFSET], nearest[NEARNESS] = 1, offset, near
    return is_nearest


@inner
def _encode_rays(percept: Any, out: Any) -> None:
    for ray in range(RAYS):
        out.free[ray] = min(math.log2(np.float32(max(percept.free[ray], 16) / 16)) / 7, 1.0)
        if percept.hazard[ray] < FAR:
            column = ray * len(out.hazard) // RAYS
            out.hazard[column] = max(
                out.hazard[column], HALF_NEAR / (HALF_NEAR + percept.hazard[ray])
            )
    ahead = max(percept.free[RAYS // 2 - 1], percept.free[RAYS // 2])
    has_tool = max(out.door[NEARNESS], out.switch[NEARNESS]) >= TOOL_NEARNESS
    if percept.buttons[MOVE_FORWARD] and ahead < WALL_DASH_DISTANCE and not has_tool:
        out.wall_dash[0] = 1


@inner
def _encode_feelings(percept: Any, out: Any) -> None:
    status = percept.status
    out.status[0], out.status[1] = status[0] / 200, status[1] / 200
    out.status[2] = status[2] / (status[2] + 20)
    if 1 <= status[3] <= 7:
        out.weapon[int(status[3]) - 1] = 1
    out.damage[0] = min(percept.damage / 25, 1.0)
    for axis in range(2):
        out.moved[axis] = min(max(percept.moved[axis] / 12, -1.0), 1.0)
    for button in range(7):
        out.last_action[button] = percept.buttons[button]
    out.since_use[0] = min(percept.since_use / 70, 1.0)


def awareness_info(vectors: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """`info["awareness"]` for a batch."""
    columns = {name: counts[:, index] for index, name in enumerate(COUNT_NAMES)}
    return columns | {"wall_dash": layout.field(vectors, "wall_dash")[:, 0] > 0}
