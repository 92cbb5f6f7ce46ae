"""Environment awareness for a Doom vector env."""

from typing import Any, cast

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.batching import with_masks
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.game import Moment
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.signals.encoding import awareness_info
from doom_hrl_envs.signals.events import EVENTS
from doom_hrl_envs.signals.overlay import draw_overlay
from doom_hrl_envs.wrappers.sensing import Sensing
from doom_hrl_envs.wrappers.stack import require_vector


class Awareness(VectorWrapper):
    """As the single wrapper. `events` describes each env's last step, before any reset in it."""

    def __init__(
        self,
        env: VectorEnv,
        source: str = "engine",
        *,
        depth: bool = True,
        exit_labels: bool = True,
        depth_image: bool = False,
        screen: bool = True,
        overlay: bool = False,
    ) -> None:
        super().__init__(require_vector(env, "Awareness"))
        self._sensing = Sensing(source, depth, exit_labels, depth_image, screen, overlay)
        self.single_observation_space = self._sensing.observation_space(env)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._base = cast(DoomVectorEnv, env.unwrapped)
        self._sensors = [self._sensing.sensor_for(game) for game in self._base.games]
        self.events = np.zeros(self.num_envs, EVENTS)

    @property
    def path_distance(self) -> np.ndarray:
        return np.array([sensor.path_distance[0] for sensor in self._sensors], np.float32)

    @property
    def path_direction(self) -> np.ndarray:
        return np.array([sensor.path_direction for sensor in self._sensors])

    def boxes(self) -> list[list[tuple[str, int, int, int, int]]]:
        return [sensor.boxes() for sensor in self._sensors]

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        self._read(self._base.stepped)
        return self._report(observations, info, self._base.stepped)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        moments = self._base.stepped
        self._read(moments)
        if "final_obs" in info:
            ended = info["_final_obs"]
            info["final_info"] = info["final_info"] | self._info(self._vectors(), ended)
            for slot in np.flatnonzero(ended):
                sensor, depth = self._sensors[slot], self._sensing.depth_of(moments[slot])
                final = info["final_obs"][slot]
                info["final_obs"][slot] = self._sensing.observation(
                    final, sensor.vector.copy(), depth
                )
                sensor.read(current(self._base.games[slot]))
            moments = [current(game) for game in self._base.games]
        observations, info = self._report(observations, info, moments)
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        frames = self.env.render()
        if not (self._sensing.overlay and frames):
            return frames
        return tuple(
            draw_overlay(current(game), sensor, self._sensing.depth)
            for game, sensor in zip(self._base.games, self._sensors, strict=True)
        )

    def _read(self, moments: list[Moment]) -> None:
        self.events = np.zeros(self.num_envs, EVENTS)
        for slot, sensor in enumerate(self._sensors):
            sensor.read(moments[slot])
            self.events[slot] = sensor.events[0]

    def _vectors(self) -> np.ndarray:
        return np.array([sensor.vector for sensor in self._sensors])

    def _info(self, vectors: np.ndarray, mask: np.ndarray) -> dict[str, Any]:
        counts = np.array([sensor.counts for sensor in self._sensors])
        return with_masks({"awareness": awareness_info(vectors, counts)}, mask)

    def _report(
        self, observations: Any, info: dict[str, Any], moments: list[Moment]
    ) -> tuple[Any, dict[str, Any]]:
        vectors, depth = self._vectors(), [self._sensing.depth_of(moment) for moment in moments]
        info = info | self._info(vectors, np.ones(self.num_envs, bool))
        return self._sensing.observation(observations, vectors, depth), info
