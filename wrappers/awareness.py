"""Environment awareness: what is in view, as boxes and as a compact vector."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.doom.env import current
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.encoding import COUNT_NAMES
from doom_hrl_envs.signals.overlay import draw_overlay
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.specs import plain
from doom_hrl_envs.wrappers.sensing import CONFIDENCE, Box, ModelFile, Senses, Sensing, boxes_of
from doom_hrl_envs.wrappers.stack import require_single


class Awareness(gym.Wrapper, RecordConstructorArgs):
    """Adds `obs["awareness"]` and `info["awareness"]`. `docs/awareness.md` has the details."""

    def __init__(
        self,
        env: gym.Env,
        source: str = "engine",
        *,
        depth: bool = True,
        exit_labels: bool = True,
        depth_image: bool = False,
        screen: bool = True,
        overlay: bool = False,
        detector: ModelFile = None,
        depth_model: ModelFile = None,
        confidence: float = CONFIDENCE,
        privileged: bool = False,
    ) -> None:
        self.sensing = Sensing(
            *(source, depth, exit_labels, depth_image, screen, overlay),
            *(detector, depth_model, confidence, privileged),
        )
        RecordConstructorArgs.__init__(self, **plain(vars(self.sensing)))
        super().__init__(require_single(env, "Awareness"))
        self.observation_space = self.sensing.observation_space(env)
        self._game = env.unwrapped.game  # type: ignore[attr-defined]
        self._senses = Senses(self.sensing, env, 1)
        self._sensor = self._senses.sensors[0]

    @property
    def events(self) -> np.ndarray:
        """What happened in the last step, as a batch of one. Privileged."""
        return self._senses.witnesses[0].events

    @property
    def path_distance(self) -> float:
        """The shortest walk to the exit. Privileged."""
        return float(self._senses.guides()[0].path_distance[0])

    @property
    def path_direction(self) -> np.ndarray:
        """Which way that walk leads, as (ahead, right). Privileged."""
        return self._senses.guides()[0].path_direction

    def boxes(self) -> list[Box]:
        """(kind, left, top, right, bottom) in pixels, with the right and bottom exclusive."""
        return boxes_of(self._sensor)

    def get_tally(self) -> Tally:
        """For our other wrappers."""
        return self._senses.get_tally()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        try:
            observation, info = self._sense(*self.env.reset(seed=seed, options=options))
        except Exception:
            self._game.moment = None
            raise
        self._senses.note(observation["awareness"][None])
        return observation, info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        observation, info = self._sense(observation, info)
        self._senses.note(observation["awareness"][None], self.events)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        frame = self.env.render()
        if not (self.sensing.overlay and isinstance(frame, np.ndarray)):
            return frame
        return draw_overlay(current(self._game), self._sensor, self.sensing.depth)

    def _sense(
        self, observation: Any, info: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        sensor = self._sensor
        self._senses.read([self._game.moment])
        seen: dict[str, Any] = dict(zip(COUNT_NAMES, sensor.counts.tolist()))  # noqa: B905
        seen["wall_dash"] = sensor.vector.item(layout.WALL_DASH) > 0
        depth = self.sensing.depth_of(sensor)
        observation = self.sensing.observation(observation, self._senses.vector(0), depth)
        return observation, info | {"awareness": seen}
