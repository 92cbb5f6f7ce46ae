"""Resident memory over a long run with many map changes."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.benchmarks.speed.timer import random_buttons, scaled
from doom_hrl_envs.core.tiers import PAPER_LEVELS
from doom_hrl_envs.doom.env import DoomEnv

_SAMPLES, _STEPS_PER_MAP = 10, 250


def measure_memory(scale: float) -> dict[str, Any]:
    rng, samples, changes = np.random.default_rng(0), [], 0
    with DoomEnv(level=PAPER_LEVELS) as env:
        env.reset(seed=0)
        maps_per_sample = scaled(200, scale)
        for sample in range(1, _SAMPLES + 1):
            for _ in range(maps_per_sample):
                changes += 1
                options = {"map": changes % len(env.maps)}
                env.reset(options=options)
                for buttons in random_buttons(rng, _STEPS_PER_MAP):
                    if any(env.step(buttons)[2:4]):
                        env.reset(options=options)
            assert env.game.engine is not None
            row = {"steps": sample * maps_per_sample * _STEPS_PER_MAP, "map_changes": changes}
            samples.append(
                row
                | {"python_mb": _resident(os.getpid()), "engine_mb": _resident(env.game.engine.pid)}
            )
    growth = {
        f"{name}_growth_mb": round(samples[-1][f"{name}_mb"] - samples[0][f"{name}_mb"], 1)
        for name in ("python", "engine")
    }
    return growth | {"samples": samples}


def _resident(pid: int) -> Any:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return round(pages * os.sysconf("SC_PAGE_SIZE") / 1e6, 1)
