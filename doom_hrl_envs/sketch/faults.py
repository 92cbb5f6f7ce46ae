"""Mistakes in the percept, like those of awareness learned from pixels."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.compiled import inner
from doom_hrl_envs.signals.dice import roll, scatter, uniform
from doom_hrl_envs.signals.layout import BARREL, RANGES, RAYS
from doom_hrl_envs.signals.percept import FAR, RAY_SLOPES, add_sighting

# `severity` scales an episode's mistakes. `bias` is a slowly changing error in all distances.
FAULTS = np.dtype([("severity", "f8"), ("bias", "f8")])


@inner
def draw_faults(slot: Any) -> None:
    """From 0 to 2, so that one policy gets to know both exact and poor awareness."""
    slot.faults.severity, slot.faults.bias = 2 * uniform(slot), 0.0


@inner
def blur(slot: Any, noise: float, misses: float) -> None:
    """`noise` is about the relative error of a distance, and `misses` scales the chance of one."""
    percept, faults = slot.percept, slot.faults
    noise, misses = noise * faults.severity, misses * faults.severity
    faults.bias = 0.8 * faults.bias + scatter(slot)
    _blur_sightings(slot, noise, misses)
    _blur_rays(slot, noise)
    if uniform(slot) < misses:
        ray = roll(slot, RAYS) - 1
        distance = percept.free[ray] * (1 - uniform(slot) / 4)
        left, right = RAY_SLOPES[ray] - 16 / distance, RAY_SLOPES[ray] + 16 / distance
        add_sighting(percept, roll(slot, BARREL) - 1, left, right, distance)
    for axis in range(2):
        percept.moved[axis] += 14 * noise * scatter(slot)


@inner
def _blur_sightings(slot: Any, noise: float, misses: float) -> None:
    percept = slot.percept
    for index in range(percept.count - 1, -1, -1):
        seen = percept.sightings[index]
        if uniform(slot) < misses * (0.5 + 10 * (seen.distance / RANGES[seen.kind]) ** 2):
            percept.count -= 1
            percept.sightings[index] = percept.sightings[percept.count]
        else:
            shift = noise * scatter(slot) / 4
            seen.left = min(max(seen.left + shift, -1.0), 1.0)
            seen.right = min(max(seen.right + shift, -1.0), 1.0)
            seen.distance *= math.exp(noise * (slot.faults.bias + 2 * scatter(slot)))


@inner
def _blur_rays(slot: Any, noise: float) -> None:
    """Neighbouring rays err alike, and the edge of a wall may slip by one ray."""
    free, hazard, wobble = slot.percept.free, slot.percept.hazard, 1.7 * scatter(slot)
    before = free[0]
    for ray in range(RAYS):
        own, slip = free[ray], uniform(slot)
        seen = before if slip < noise else free[min(ray + 1, RAYS - 1)] if slip > 1 - noise else own
        before, wobble = own, 0.8 * wobble + scatter(slot)
        error = math.exp(noise * (slot.faults.bias + wobble))
        free[ray] = seen * error
        if hazard[ray] < FAR:
            hazard[ray] *= error
