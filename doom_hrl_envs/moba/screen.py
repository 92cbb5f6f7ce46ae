"""The render modes that the single and the two-player env share."""

from typing import TYPE_CHECKING

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.moba.drawing import draw_match
from doom_hrl_envs.moba.state import TICK

if TYPE_CHECKING:
    from doom_hrl_envs.core.window import Window

RENDER_MODES = ["human", "rgb_array"]
RENDER_FPS = round(1 / TICK)
# A window shows this many pictures per step, with the movement spread over them.
FRAMES_PER_STEP = 5


class Screen:
    def __init__(self, render_mode: str | None) -> None:
        self.mode = checks.one_of("render_mode", render_mode, (None, *RENDER_MODES))
        self._window: Window | None = None

    def render(self, match: np.void, extras: np.void | None) -> np.ndarray | None:
        if self.mode == "human":
            self.show(match, extras)
        return draw_match(match, extras) if self.mode == "rgb_array" else None

    def show(self, match: np.void, extras: np.void | None) -> None:
        """Update the window, in `human` mode only."""
        if self.mode != "human":
            return
        if self._window is None:
            from doom_hrl_envs.core.window import Window

            self._window = Window("StarMOBA", RENDER_FPS * FRAMES_PER_STEP)
        for frame in range(FRAMES_PER_STEP):
            self._window.show(draw_match(match, extras, progress=(frame + 1) / FRAMES_PER_STEP))

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
