"""An env's render modes."""

from typing import Any

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.window import Window

RENDER_MODES = ["rgb_array", "human"]


class Screen:
    """Returns frames in mode "rgb_array", and shows them in a window in mode "human"."""

    def __init__(self, render_mode: str | None, fps: float) -> None:
        self.mode = checks.one_of("render_mode", render_mode, [None, *RENDER_MODES])
        self.fps = fps
        self.window: Window | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"window": None}

    def present(self, frames: list[np.ndarray]) -> tuple[np.ndarray, ...] | None:
        if self.mode == "rgb_array":
            return tuple(frame.copy() for frame in frames)
        if self.mode == "human":
            self.window = self.window or Window("StarDoom", self.fps)
            self.window.show(_tiled(frames))
        return None

    def close(self) -> None:
        if self.window is not None:
            self.window.close()
        self.window = None


def _tiled(frames: list[np.ndarray]) -> np.ndarray:
    across = int(np.ceil(np.sqrt(len(frames))))
    padded = frames + [np.zeros_like(frames[0])] * (-len(frames) % across)
    return np.vstack([np.hstack(padded[i : i + across]) for i in range(0, len(padded), across)])
