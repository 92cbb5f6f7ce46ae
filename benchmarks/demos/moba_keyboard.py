"""A person's keys as the MOBA's buttons."""

import numpy as np

from doom_hrl_envs.moba import named
from doom_hrl_envs.moba.controls import BUILDS
from doom_hrl_envs.moba.versions import version_of

HELP = """\
W A S D or arrows  move
space              attack the hero if in reach, or else the nearest enemy
F                  attack the weakest minion
T                  attack the tower or crystal
1 2 3 or J K L     skills, at the enemy hero; with shift, the way you are moving
H, R               heal, recall
escape             quit"""
NEW_HELP = """
G                  attack the nearest monster; with a skill, aim at it
Z X C V            buy from your own build, or for attack, magic or defence"""

# A person plays blue, whose forward is the screen's right.
_WAYS = {
    "forward": {"d", "right"},
    "back": {"a", "left"},
    "left": {"w", "up"},
    "right": {"s", "down"},
}
_DEEDS = {
    "skill_1": {"1", "j"},
    "skill_2": {"2", "k"},
    "skill_3": {"3", "l"},
    "heal": {"h"},
    "recall": {"r"},
}


def keys_to_action(keys: set[str], observation: np.ndarray) -> np.ndarray:
    view, version = named(observation), version_of(observation)
    layout, (available,) = version.actions, version.available(observation[None])
    ways = [way for way, bound in _WAYS.items() if keys & bound]
    buttons = [f"move_{way}" for way in ways]
    # The game lets `attack` win a conflict; a person who holds it still means a tapped skill.
    is_available = dict(zip(layout.buttons, available, strict=True))
    deeds = [deed for deed, bound in _DEEDS.items() if keys & bound and is_available[deed]]
    minions = view["enemy_minions"]
    if deeds:
        buttons += deeds
        if keys & {"left shift", "right shift"}:
            buttons += ["target_self", "aim_8m", *(f"aim_{way}" for way in ways)]
    elif "f" in keys and minions["present"].any():
        weakest = np.where(minions["present"] > 0, minions["health"], np.inf).argmin()
        buttons += ["attack", f"target_minion_{weakest + 1}"]
    elif "t" in keys:
        buttons += ["attack", "target_building"]
    elif "space" in keys:
        buttons.append("attack")
    if "target_monster" in layout.buttons:
        buttons += [
            f"build_{name}" for key, name in zip("zxcv", BUILDS, strict=True) if key in keys
        ]
        if "g" in keys:
            buttons += ["target_monster", *([] if deeds else ["attack"])]
    return layout.press(*buttons)
