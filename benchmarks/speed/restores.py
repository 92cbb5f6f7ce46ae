"""What it costs to restore a saved state."""

import functools
import timeit
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.benchmarks.speed.timer import random_buttons, scaled
from doom_hrl_envs.core.registration import SKETCH_ID
from doom_hrl_envs.doom.maps.map_sets import shipped_maps

# Nearly all of a 600 s episode.
_STEPS = 5200


def measure_restores(scale: float) -> dict[str, Any]:
    """On a Quest map, late in an episode. Its monsters are there; a death restarts the episode."""
    task: dict[str, Any] = {"maps": shipped_maps("quest")[:1], "level": "quest", "time_limit": 600}
    found = {}
    for name, env_id in (("sketch", SKETCH_ID), ("engine", "StarDoom-Quest-v0")):
        with gym.make(env_id, **task).unwrapped as env:
            env.reset(seed=0)
            for buttons in random_buttons(np.random.default_rng(0), scaled(_STEPS, scale)):
                # Turning on the spot, as a walker would not live so long.
                if any(env.step(buttons * [0, 0, 0, 1, 1, 0, 0])[2:4]):
                    env.reset()
            state = env.get_wrapper_attr("get_state")()
            restore = functools.partial(env.get_wrapper_attr("set_state"), state)
            found[f"{name}_saved_at_seconds"] = round(restore()[1]["seconds"], 1)
            found[f"{name}_restore_ms"] = _milliseconds(restore, scale)
            found[f"{name}_reset_ms"] = _milliseconds(env.reset, scale)
    return found


def _milliseconds(call: Callable[[], object], scale: float) -> float:
    return round(
        1000 * float(np.median(timeit.repeat(call, number=1, repeat=scaled(50, scale)))), 2
    )
