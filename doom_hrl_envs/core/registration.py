"""The table of environment ids."""

from typing import Any

import gymnasium as gym

from doom_hrl_envs.core.tiers import PAPER_LEVELS, TIERS

_DOOM = ("doom.env:DoomEnv", "doom.vector:DoomVectorEnv")
_SKETCH = ("sketch.env:SketchEnv", "sketch.vector:SketchVectorEnv")
SKETCH_ID, MOBA_ID = "StarDoom-Sketch-v0", "StarMOBA-1v1-v0"

# id -> ((single env, vector env), default arguments)
ENVS: dict[str, tuple[tuple[str, str], dict[str, Any]]] = {
    **{tier.env_id: (_DOOM, {"level": name}) for name, tier in TIERS.items()},
    **{
        f"StarDoom-{name.title()}-v0": (_DOOM, {"level": PAPER_LEVELS, "scenario": name})
        for name in ("attack", "tool", "resource")
    },
    SKETCH_ID: (_SKETCH, {"level": PAPER_LEVELS}),
    MOBA_ID: (("moba.env:MobaEnv", "moba.vector:MobaVectorEnv"), {}),
}
# Those that run in ViZDoom.
DOOM_IDS = tuple(env_id for env_id, (classes, _) in ENVS.items() if classes == _DOOM)


def register_envs() -> None:
    for env_id, ((single, vector), kwargs) in ENVS.items():
        if env_id not in gym.registry:
            gym.register(
                env_id,
                entry_point=f"doom_hrl_envs.{single}",
                vector_entry_point=f"doom_hrl_envs.{vector}",
                kwargs=kwargs,
            )
