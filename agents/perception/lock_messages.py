"""The text that a locked door leaves across the view, to be laid over training frames.

The agents that `collect` plays seldom try a lock without its key, but one on pixels often does.
"""

import functools
from pathlib import Path

import numpy as np
from PIL import Image

from doom_hrl_envs.wrappers.perception.frames import WIDTH

MESSAGE_ROWS = slice(38, 54)
# Freedoom's four lock messages as the engine draws them, one below the other.
_FILE = Path(__file__).with_name("data") / "lock-messages.png"


@functools.cache
def lock_messages() -> np.ndarray:
    """RGBA, [messages, rows, 160, 4]."""
    with Image.open(_FILE) as picture:
        return np.asarray(picture).reshape(-1, MESSAGE_ROWS.stop - MESSAGE_ROWS.start, WIDTH, 4)


def add_messages(frames: np.ndarray, share: float, rng: np.random.Generator) -> None:
    """Draw a random message on about this share of the frames."""
    for frame in frames:
        if rng.random() < share:
            text = rng.choice(lock_messages())
            np.copyto(frame[MESSAGE_ROWS], text[..., :3], where=text[..., 3:] > 0)
