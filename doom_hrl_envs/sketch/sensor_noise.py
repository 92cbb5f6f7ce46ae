"""Mistakes in the percept, shaped after those of awareness learned from pixels.

At a `noise` of 0.12 and `misses` of 0.1, they are about as large and as lasting as the shipped
networks' on the validation maps.
"""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.sensors.percept import FAR, add_sighting
from doom_hrl_envs.signals.layout import (
    DOOR,
    ENEMY,
    HEALTH,
    RANGES,
    RAY_SLOPES,
    RAYS,
    SIGN,
    SUPPLY,
    SWITCH,
)
from doom_hrl_envs.signals.rng import roll, scatter, uniform

SENSOR_ERRORS = np.dtype(
    [
        ("severity", "f8"),  # scales an episode's mistakes
        ("bias", "f8"),  # a slowly changing error in all distances
        ("luck", "f8", (len(RANGES),)),  # by kind: a draw that is kept for some steps
        ("phantom_kind", "i8"),
        ("phantom_ray", "i8"),  # -1 for none
    ]
)
# By kind, in units of `misses`: the chance of a miss close by, and its growth up to the range.
_NEAR_MISSES = np.array([0.8, 2.0, 2.0, 2.0, 0.4, 0.4, 0.6, 1.0])
_FAR_MISSES = np.array([15.0, 7.0, 7.0, 7.0, 15.0, 13.0, 15.0, 7.0])
_PHANTOMS = np.repeat([ENEMY, HEALTH, SUPPLY, DOOR, SIGN, SWITCH], [8, 3, 3, 6, 6, 1])
# Longer rays are taken for shorter than they are.
_LOG_LONGEST_JUDGED = math.log(450)


@inner
def draw_errors(slot: Any) -> None:
    """The severity is from 0 to 2, so that one policy meets both exact and poor awareness."""
    errors = slot.errors
    errors.severity, errors.bias, errors.phantom_ray = 2 * uniform(slot), 0.0, -1
    for kind in range(len(RANGES)):
        errors.luck[kind] = -1.0


@inner
def blur(slot: Any, noise: float, misses: float) -> None:
    """`noise` is about the relative error of a distance, and `misses` scales the chance of one."""
    errors = slot.errors
    noise, misses = noise * errors.severity, misses * errors.severity
    errors.bias = 0.6 * errors.bias + scatter(slot)
    _blur_sightings(slot, noise, misses)
    _blur_rays(slot, noise)
    _add_phantom(slot, misses)
    for axis in range(2):
        slot.percept.moved[axis] += 14 * noise * scatter(slot)


@inner
def _blur_sightings(slot: Any, noise: float, misses: float) -> None:
    percept, luck = slot.percept, slot.errors.luck
    for kind in range(len(luck)):
        if luck[kind] < 0 or uniform(slot) < 0.25:
            luck[kind] = uniform(slot)
    for index in range(percept.count - 1, -1, -1):
        seen = percept.sightings[index]
        remoteness = (seen.distance / RANGES[seen.kind]) ** 2
        chance = misses * (_NEAR_MISSES[seen.kind] + _FAR_MISSES[seen.kind] * remoteness)
        if (luck[seen.kind] if uniform(slot) < 0.8 else uniform(slot)) < chance:
            percept.count -= 1
            percept.sightings[index] = percept.sightings[percept.count]
        else:
            shift = noise * scatter(slot) / 4
            seen.left = min(max(seen.left + shift, -1.0), 1.0)
            seen.right = min(max(seen.right + shift, -1.0), 1.0)
            seen.distance *= math.exp(noise * (slot.errors.bias + 2 * scatter(slot)))


@inner
def _blur_rays(slot: Any, noise: float) -> None:
    """Neighbouring rays err alike and run into each other, and a wall's edge may slip by one."""
    free, hazard, wobble = slot.percept.free, slot.percept.hazard, 1.7 * scatter(slot)
    before = own = math.log(free[0])
    for ray in range(RAYS):
        after, slip = math.log(free[min(ray + 1, RAYS - 1)]), uniform(slot)
        seen = own + min(2 * noise, 0.33) * (before + after - 2 * own)
        seen = before if slip < noise / 2 else after if slip > 1 - noise / 2 else seen
        seen -= min(4.5 * noise, 1.0) * max(seen - _LOG_LONGEST_JUDGED, 0.0)
        before, own, wobble = own, after, 0.8 * wobble + 1.3 * scatter(slot)
        error = noise * (slot.errors.bias + wobble)
        free[ray] = math.exp(seen + error)
        if hazard[ray] < FAR:
            hazard[ray] *= math.exp(error)


@inner
def _add_phantom(slot: Any, misses: float) -> None:
    errors = slot.errors
    if uniform(slot) < 1.3 * misses:
        errors.phantom_kind = _PHANTOMS[roll(slot, len(_PHANTOMS)) - 1]
        errors.phantom_ray = roll(slot, RAYS) - 1
    elif uniform(slot) < 0.7:
        errors.phantom_ray = -1
    if errors.phantom_ray >= 0:
        distance = slot.percept.free[errors.phantom_ray] * (1 - uniform(slot) / 4)
        slope, half = RAY_SLOPES[errors.phantom_ray], 16 / distance
        add_sighting(slot.percept, errors.phantom_kind, slope - half, slope + half, distance)
