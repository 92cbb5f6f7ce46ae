"""From pixels, dead reckoning drifts. Matching the rays with the walls seen before corrects it.

The heading is exact, so a Kalman filter on the position is enough. Each ray that ends on a flat
wall measures the position along that wall's normal, as in point-to-line ICP (Censi, 2008). The
numbers were chosen for the least error on returning to a place, in quests on the validation maps.
"""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.signals.layout import RAYS
from doom_hrl_envs.signals.memory.mapping import END_X, END_Y, LENGTH, UX, UY

# A patch is the mean of the rays' ends in one square that face one of four ways. The grid wraps.
_SQUARE, _SQUARES, _FAR_SIDE = 32.0, 128, 128.0
_PATCH = np.dtype([(name, "f4") for name in ("x", "y", "nx", "ny", "weight")])
# Of a ray that ends on a flat wall: the normal, toward the player, and 1 / variance.
_HIT = np.dtype([(name, "f8") for name in ("nx", "ny", "weight")])
# `xx`, `xy` and `yy` are the position's covariance.
LOCALISER = np.dtype(
    [
        *((name, "f8") for name in ("xx", "xy", "yy")),
        ("hits", _HIT, (RAYS,)),
        ("patches", _PATCH, (_SQUARES, _SQUARES, 4)),
    ]
)
# Deviations, in map units: of a step, at most of the position, and of a ray.
_STEP_ERROR, _GREATEST_ERROR, _RAY_ERROR, _RAY_ERROR_SHARE = 11.0, 29.0, 3.3, 0.078
# A wall's direction is taken over about this many units to each side. It is flat if they stray
# by no more than so many deviations, and counts if the ray meets it at no less than this cosine.
_HALF_BASE, _FLATNESS, _LEAST_INCIDENCE = 16.0, 1.8, 0.18
# A patch matches a hit that faces it by this cosine, and lies this near along the wall.
_LEAST_COSINE, _ALONG = 0.76, 16.0
# A frame's rays err alike, so each counts for only this share. Beyond so many deviations, less.
_SHARE, _OUTLIER = 0.28, 3.3
# In each iteration, the share of the position's own variance that is allowed for in a mismatch.
_TOLERANCES = (1.0, 0.3, 0.0)


@inner
def localise(localiser: Any, rays: np.ndarray) -> tuple[float, float]:
    """Shift the rays' ends to where they fit the patches, and add them. Returns the shift."""
    localiser.xx += _STEP_ERROR**2
    localiser.yy += _STEP_ERROR**2
    scale = min(_GREATEST_ERROR**2 / max(localiser.xx, localiser.yy), 1.0)
    localiser.xx, localiser.xy, localiser.yy = (
        scale * localiser.xx,
        scale * localiser.xy,
        scale * localiser.yy,
    )
    for ray in range(RAYS):
        _fit_wall(localiser.hits[ray], rays, ray)
    dx, dy = _correct(localiser, rays)
    for ray in range(RAYS):
        rays[ray, END_X] += dx
        rays[ray, END_Y] += dy
        if localiser.hits[ray].weight:
            _add(localiser.patches, localiser.hits[ray], rays[ray])
    return dx, dy


@inlined
def _fit_wall(hit: Any, rays: np.ndarray, ray: int) -> None:
    own = rays[ray]
    # Neighbouring rays lie about a twelfth of their length apart.
    reach = min(max(int(12 * _HALF_BASE / own[LENGTH] + 0.5), 1), 5)
    first, last = max(ray - reach, 0), min(ray + reach, RAYS - 1)
    x, y = rays[first, END_X], rays[first, END_Y]
    dx, dy = rays[last, END_X] - x, rays[last, END_Y] - y
    length = math.hypot(dx, dy) + 1e-6
    hit.nx, hit.ny, stray = dy / length, -dx / length, 0.0
    for other in range(first, last + 1):
        stray = max(
            stray, abs(hit.nx * (rays[other, END_X] - x) + hit.ny * (rays[other, END_Y] - y))
        )
    error = _RAY_ERROR + _RAY_ERROR_SHARE * own[LENGTH]
    is_faced = -(hit.nx * own[UX] + hit.ny * own[UY]) >= _LEAST_INCIDENCE
    hit.weight = (is_faced and stray <= _FLATNESS * error) / error**2


@inner
def _correct(localiser: Any, rays: np.ndarray) -> tuple[float, float]:
    """Reweighted least squares. Returns the shift, and leaves the new covariance."""
    pxx, pxy, pyy = localiser.xx, localiser.xy, localiser.yy
    prior, dx, dy = 1 / (pxx * pyy - pxy * pxy), 0.0, 0.0
    for tolerance in _TOLERANCES:
        xx, xy, yy, pull_x, pull_y = pyy * prior, -pxy * prior, pxx * prior, 0.0, 0.0
        for ray in range(RAYS):
            hit, x, y = localiser.hits[ray], rays[ray, END_X] + dx, rays[ray, END_Y] + dy
            gap, variance, nx, ny = _match(localiser.patches, hit, x, y, (pxx + pyy) / 2)
            if variance:
                allowed = variance + tolerance * (pxx * nx * nx + 2 * pxy * nx * ny + pyy * ny * ny)
                weight = _SHARE / variance / (1 + gap * gap / (_OUTLIER**2 * allowed))
                xx, xy, yy = xx + weight * nx * nx, xy + weight * nx * ny, yy + weight * ny * ny
                pull = weight * (gap + nx * dx + ny * dy)
                pull_x, pull_y = pull_x + pull * nx, pull_y + pull * ny
        inverse = 1 / (xx * yy - xy * xy)
        dx, dy = (yy * pull_x - xy * pull_y) * inverse, (xx * pull_y - xy * pull_x) * inverse
        localiser.xx, localiser.xy, localiser.yy = yy * inverse, -xy * inverse, xx * inverse
    return dx, dy


@inner
def _match(
    patches: np.ndarray, hit: Any, x: float, y: float, doubt: float
) -> tuple[float, float, float, float]:
    """The gap from (x, y) to the likeliest patch, its variance, and the normal; or zeros."""
    found, best = (0.0, 0.0, 0.0, 0.0), 0.0
    for place in range(25 * (hit.weight > 0)):
        patch = _patch(patches, hit, x + _SQUARE * (place % 5 - 2), y + _SQUARE * (place // 5 - 2))
        if not patch.weight:
            continue
        length, weight = math.hypot(patch.nx, patch.ny), min(patch.weight, 1.0)
        nx, ny, dx, dy = patch.nx / length, patch.ny / length, patch.x - x, patch.y - y
        gap, along, variance = nx * dx + ny * dy, ny * dx - nx * dy, 1 / hit.weight + 1 / weight
        is_near = abs(along) <= _ALONG and abs(gap) <= _FAR_SIDE
        if is_near and nx * hit.nx + ny * hit.ny >= _LEAST_COSINE:
            fit = math.sqrt(weight) / (1 + gap * gap / (variance + doubt))
            if fit > best:
                found, best = (gap, variance, nx + 0.0, ny + 0.0), fit
    return found


@inlined
def _patch(patches: np.ndarray, hit: Any, x: float, y: float) -> Any:
    way = int(hit.nx > hit.ny) + 2 * int(hit.nx > -hit.ny)
    return patches[math.floor(x / _SQUARE) % _SQUARES, math.floor(y / _SQUARE) % _SQUARES, way]


@inlined
def _add(patches: np.ndarray, hit: Any, ray: np.ndarray) -> None:
    x, y = ray[END_X], ray[END_Y]
    patch = _patch(patches, hit, x, y)
    if abs(patch.x - x) + abs(patch.y - y) > _FAR_SIDE:
        patch.weight = 0
    patch.weight += hit.weight
    share = hit.weight / patch.weight
    patch.x += share * (x - patch.x)
    patch.y += share * (y - patch.y)
    patch.nx += share * (hit.nx - patch.nx)
    patch.ny += share * (hit.ny - patch.ny)
