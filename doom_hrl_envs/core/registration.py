"""The table of environment ids."""

import warnings
from typing import Any

import gymnasium as gym

from doom_hrl_envs.core.tiers import ALL_TIERS, PAPER_LEVELS, Tier

_DOOM = ("doom.env:DoomEnv", "doom.vector:DoomVectorEnv")
_SKETCH = ("sketch.env:SketchEnv", "sketch.vector:SketchVectorEnv")
_MOBA = ("moba.env:MobaEnv", "moba.vector:MobaVectorEnv")
SKETCH_ID = "StarDoom-Sketch-v0"
# By version. The first is the one that commands take when none is named.
MOBA_IDS = ("StarMOBA-1v1-v0", "StarMOBA-1v1-v1")
MOBA_ID, MOBA_V1_ID = MOBA_IDS


def _arguments_of(tier: Tier) -> dict[str, Any]:
    """`tier` keeps an id's own rules when a user's `level` names a map."""
    arguments: dict[str, Any] = {"level": tier.name}
    if tier.is_quest or tier.restarts_on_death:
        arguments["tier"] = tier.name
    if not tier.messages:
        arguments["messages"] = False
    return arguments


# id -> ((single env, vector env), default arguments)
ENVS: dict[str, tuple[tuple[str, str], dict[str, Any]]] = {
    **{tier.env_id: (_DOOM, _arguments_of(tier)) for tier in ALL_TIERS.values()},
    **{
        f"StarDoom-{name.title()}-v0": (_DOOM, {"level": PAPER_LEVELS, "scenario": name})
        for name in ("attack", "tool", "resource")
    },
    SKETCH_ID: (_SKETCH, {"level": PAPER_LEVELS}),
    MOBA_ID: (_MOBA, {}),
    MOBA_V1_ID: (_MOBA, {"version": 1}),
}
# Those that run in ViZDoom.
DOOM_IDS = tuple(env_id for env_id, (classes, _) in ENVS.items() if classes == _DOOM)


def register_envs() -> None:
    # Gymnasium takes any earlier version for outdated, but this one is a game in its own right.
    warnings.filterwarnings("ignore", f".*{MOBA_ID} is out of date", DeprecationWarning)
    for env_id, ((single, vector), kwargs) in ENVS.items():
        if env_id not in gym.registry:
            gym.register(
                env_id,
                entry_point=f"doom_hrl_envs.{single}",
                vector_entry_point=f"doom_hrl_envs.{vector}",
                kwargs=kwargs,
            )
