"""Environment awareness for a Doom vector env."""

from typing import Any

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
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.wrappers.sensing import CONFIDENCE, Box, ModelFile, Senses, Sensing, boxes_of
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
        detector: ModelFile = None,
        depth_model: ModelFile = None,
        confidence: float = CONFIDENCE,
        privileged: bool = False,
    ) -> None:
        super().__init__(require_vector(env, "Awareness"))
        self.sensing = Sensing(
            *(source, depth, exit_labels, depth_image, screen, overlay),
            *(detector, depth_model, confidence, privileged),
        )
        self.single_observation_space = self.sensing.observation_space(env)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._base: Any = env.unwrapped
        self._senses = Senses(self.sensing, env, self.num_envs)
        self.sensors = self._senses.sensors
        self.events = np.zeros(self.num_envs, EVENTS)

    @property
    def path_distance(self) -> np.ndarray:
        return np.array([guide.path_distance[0] for guide in self._senses.guides()], np.float32)

    @property
    def path_direction(self) -> np.ndarray:
        return np.array([guide.path_direction for guide in self._senses.guides()])

    def boxes(self) -> list[list[Box]]:
        return [boxes_of(sensor) for sensor in self.sensors]

    def get_tally(self) -> Tally:
        """For our other wrappers."""
        return self._senses.get_tally()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        try:
            self._read(self._moments({})[1])
        except Exception:
            if isinstance(self._base, DoomVectorEnv):
                self._base.require_reset()
            else:
                self._base.call("require_reset")
            raise
        self._senses.note(vectors := self._vectors())
        return self._report(observations, vectors, info)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        stepped, now = self._moments(info)
        self._read(stepped)
        self._senses.note(vectors := self._vectors(), self.events)
        if "final_obs" in info:
            ended = info["_final_obs"]
            info["final_info"] = info["final_info"] | self._info(vectors, ended)
            for slot in np.flatnonzero(ended).tolist():
                depth = self.sensing.depth_of(self.sensors[slot])
                final = self.sensing.observation(info["final_obs"][slot], vectors[slot], depth)
                info["final_obs"][slot] = final
            self._senses.read(now)
            self._senses.note(vectors := self._vectors())
        observations, info = self._report(observations, vectors, info)
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        frames = self.env.render()
        if not (self.sensing.overlay and frames):
            return frames
        return tuple(
            draw_overlay(now, sensor, self.sensing.depth)
            for now, sensor in zip(self._moments({})[1], self.sensors, strict=True)
        )

    def _moments(self, info: dict[str, Any]) -> tuple[list[Moment], list[Moment]]:
        """What each env's last step led to, and how it stands after any reset in that step."""
        if isinstance(self._base, DoomVectorEnv):
            return self._base.stepped, [current(game) for game in self._base.games]
        pairs = self._base.get_attr("moments")
        ended = info.get("_final_obs", np.zeros(self.num_envs, bool))
        stepped = [last if ended[slot] else now for slot, (last, now) in enumerate(pairs)]
        return stepped, [now for _, now in pairs]

    def _read(self, moments: list[Moment]) -> None:
        self._senses.read(moments)
        self.events = np.zeros(self.num_envs, EVENTS)
        for slot, witness in enumerate(self._senses.witnesses):
            self.events[slot] = witness.events[0]

    def _vectors(self) -> np.ndarray:
        return np.array([self._senses.vector(slot) for slot in range(self.num_envs)])

    def _info(self, vectors: np.ndarray, mask: np.ndarray) -> dict[str, Any]:
        counts = np.array([sensor.counts for sensor in self.sensors])
        return with_masks({"awareness": awareness_info(vectors, counts)}, mask)

    def _report(
        self, observations: Any, vectors: np.ndarray, info: dict[str, Any]
    ) -> tuple[Any, dict[str, Any]]:
        depth = [self.sensing.depth_of(sensor) for sensor in self.sensors]
        info = info | self._info(vectors, np.ones(self.num_envs, bool))
        return self.sensing.observation(observations, vectors, depth), info
