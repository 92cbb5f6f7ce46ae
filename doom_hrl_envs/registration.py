"""The table of environment ids."""

from typing import Any

import gymnasium as gym

_DOOM = ("doom.env:DoomEnv", "doom.vector:DoomVectorEnv")
_SKETCH = ("sketch.env:SketchEnv", "sketch.vector:SketchVectorEnv")
QUEST_ID, SKETCH_ID, MOBA_ID = "StarDoom-Quest-v0", "StarDoom-Sketch-v0", "StarMOBA-1v1-v0"
_FIVE_LEVELS = tuple(f"level{n}" for n in range(1, 6))

# id -> ((single env, vector env), default arguments)
ENVS: dict[str, tuple[tuple[str, str], dict[str, Any]]] = {
    **{f"StarDoom-{level.title()}-v0": (_DOOM, {"level": level}) for level in _FIVE_LEVELS},
    "StarDoom-Navigation-v0": (_DOOM, {"level": "navigation"}),
    "StarDoom-Competition-v0": (_DOOM, {"level": "competition"}),
    QUEST_ID: (_DOOM, {"level": "quest"}),
    **{
        f"StarDoom-{name.title()}-v0": (_DOOM, {"level": _FIVE_LEVELS, "scenario": name})
        for name in ("attack", "tool", "resource")
    },
    SKETCH_ID: (_SKETCH, {"level": _FIVE_LEVELS}),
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
