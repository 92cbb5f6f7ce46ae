"""A person plays one episode, with the agents' seven buttons."""

import contextlib
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.window import Window
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.maps.unlocks import KEY_COLOURS

KEYS = {
    "move_left": {"a"},
    "move_right": {"d"},
    "move_forward": {"w", "up"},
    "turn_left": {"left"},
    "turn_right": {"right"},
    "attack": {"space", "left ctrl"},
    "use": {"e"},
}
HELP = "W or up: forward. A, D: strafe. Left, right: turn. Space: fire. E: use. Escape: quit."


def keys_to_action(keys: set[str]) -> np.ndarray:
    return DOOM_ACTIONS.press(*(button for button, own in KEYS.items() if own & keys))


def play(
    env_id: str, *, seed: int | None, game_map: int | str | None, **arguments: Any
) -> dict[str, Any]:
    """Returns the last `info`."""
    env = gym.make(
        env_id, render_mode="rgb_array", frame_skip=1, resolution=(640, 480), **arguments
    )
    with env, contextlib.closing(Window("StarDoom", TICS_PER_SECOND)) as window:
        observation, info = env.reset(seed=seed, options={"map": game_map})
        print(HELP)
        while not window.closed and info["outcome"] == "running":
            observation, _, _, _, info = env.step(keys_to_action(window.keys()))
            window.show(_with_status(np.asarray(env.render()), observation["status"]))
    return info


def _with_status(frame: np.ndarray, status: np.ndarray) -> np.ndarray:
    image = Image.fromarray(frame)
    text = "health {:.0f}   armour {:.0f}   ammunition {:.0f}".format(*status)
    held = zip(KEY_COLOURS, status[4:], strict=False)
    text += "".join(f"   {colour} key" for colour, is_held in held if is_held)
    ImageDraw.Draw(image).text(
        (8, image.height - 26), text, font_size=18, stroke_width=1, stroke_fill="black"
    )
    return np.asarray(image)
