"""One episode with a frame for every game step, however long the agent's own steps are."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from PIL import Image, ImageDraw

from doom_hrl_envs.agents.evaluation.episodes import Evaluator, Job, Observer, Plan
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.option_runs import OPTION_COLOURS
from doom_hrl_envs.benchmarks.evaluation.traces import labels_of
from doom_hrl_envs.benchmarks.evaluation.worker import repeatable
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.errors import UsageError


class Camera(Observer):
    """Calls `on_step` just before each game step, when every wrapper has seen the last one."""

    on_step: Callable[[], None]

    def step(self, actions: Any) -> Any:
        self.on_step()
        return self.env.step(actions)


class Shoot(contextlib.AbstractContextManager):
    """An agent on one env. `envs` are as it sees them, and `camera` is under its wrappers."""

    def __init__(
        self,
        agent: Agent,
        env_id: str,
        arguments: dict[str, Any],
        under: Callable[[VectorEnv], VectorEnv] = lambda envs: envs,
    ) -> None:
        self.agent, self._evaluator = agent, Evaluator(agent, lambda envs: Camera(under(envs)))
        self._colours: dict[str, str] = {}
        self._palette = itertools.cycle(OPTION_COLOURS)
        job = Job(env_id, arguments | {"render_mode": "rgb_array"}, [Plan(0, {})], [{}])
        try:
            self._evaluator.open(job)
        except BaseException:
            self._evaluator.close()
            raise
        self.envs: Any = self._evaluator.envs
        self.camera: Any = self._evaluator.observer
        self.label = ""

    def __exit__(self, *_: object) -> None:
        self._evaluator.close()

    def play(self, seed: int, options: Any, on_frame: Callable[[], None]) -> dict[str, Any]:
        """`on_frame` comes before each game step and at the end. Returns the last `info`."""

        def on_step() -> None:
            (self.label,) = labels_of(self.agent, 1)
            on_frame()

        self.camera.on_step = on_step
        with repeatable(seed):
            observations, self.infos = self.envs.reset(seed=seed, options=options)
            self.agent.begin(0, seed)
            while self.infos["outcome"][0] == "running":
                actions = self.agent.act(observations, self.infos)
                observations, _, _, _, self.infos = self.envs.step(actions)
        on_frame()
        return unbatch(self.infos, 0)

    @property
    def colour(self) -> str:
        """The current option's, which it keeps for the whole video."""
        if self.label not in self._colours:
            self._colours[self.label] = next(self._palette) if self.label else "white"
        return self._colours[self.label]

    def draw_option(self, image: Image.Image, left: int = 8, top: int = 8) -> None:
        if self.label:
            draw = ImageDraw.Draw(image)
            width = draw.textlength(self.label, font_size=17)
            draw.rounded_rectangle((left, top, left + width + 20, top + 28), 5, self.colour)
            draw.text((left + 10, top + 14), self.label, "black", anchor="lm", font_size=17)

    def beside_own_map(self, frame: np.ndarray) -> np.ndarray:
        """The frame with the agent's `picture` on its right, if it draws one."""
        if not hasattr(self.agent, "picture"):
            return frame
        picture = np.asarray(self.agent.picture(0))
        if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3:
            raise UsageError(
                f"picture() must give uint8 [480, 480, 3]; got {picture.dtype} {picture.shape}"
            )
        side = len(frame)
        fitted = Image.fromarray(picture).resize((side, side), Image.Resampling.NEAREST)
        return np.hstack([frame, np.asarray(fitted)])
