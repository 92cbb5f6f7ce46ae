"""Environment awareness: what is in view, as boxes and as a compact vector."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core.batching import with_masks
from doom_hrl_envs.core.contract import EVENTS
from doom_hrl_envs.core.specs import plain
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES, awareness_info
from doom_hrl_envs.doom.sensors.overlay import draw_overlay
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.wrappers.offers import DoomEngine, HasSubtasks, find, require
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.sensing import Box, ModelFile, Senses, Sensing, boxes_of
from doom_hrl_envs.wrappers.stack import TakesParallelEnvs, require_single, require_vector


class _Source(Restorable):
    """The arguments of both forms, and what they tell the wrappers and agents around them."""

    _senses: Senses
    _wrap: Callable[..., None]

    def __init__(
        self,
        env: Any,
        source: str = "engine",
        *,
        depth: bool = True,
        exit_labels: bool = True,
        depth_image: bool = False,
        screen: bool = True,
        overlay: bool = False,
        detector: ModelFile = None,
        depth_model: ModelFile = None,
        confidence: float | None = None,
        privileged: bool = False,
        version: int = 1,
        vision: ModelFile = None,
    ) -> None:
        self.sensing = Sensing(
            source=source,
            depth=depth,
            exit_labels=exit_labels,
            depth_image=depth_image,
            screen=screen,
            overlay=overlay,
            detector=detector,
            depth_model=depth_model,
            confidence=confidence,
            privileged=privileged,
            version=version,
            vision=vision,
        )
        self.awareness_source, self.awareness_version = source, version
        self.knows_route = source == "engine" or privileged
        self._wrap(env)

    def get_tally(self) -> Tally:
        return self._senses.get_tally()

    def _label(self) -> str:
        names = ("source", "version", "depth", "exit_labels", "privileged")
        return f"Awareness({', '.join(f'{n}={getattr(self.sensing, n)!r}' for n in names)})"

    def _saved(self, slot: int) -> Any:
        return self._senses.saved(slot)


class Awareness(TakesParallelEnvs, _Source, gym.Wrapper, RecordConstructorArgs):
    """Tells the agent what is in view. `docs/awareness.md` has the vector's layout.

    Adds `obs["awareness"]`, float32 [117] from -1 to 1 (in a quest 156), and the counts of what is
    in view as `info["awareness"]`. In the MOBA, the vector is the env's own observation.

    Args:
        env: A Doom env in ViZDoom, with a 4:3 resolution; or the MOBA, with no other argument.
        source: "engine" reads its buffers and the map; "learned" estimates from pixels, and
            "learned-v1" does so with the first networks.
        depth: False leaves out rays, hazards and distances.
        exit_labels: False leaves out exit signs.
        depth_image: Adds `obs["depth"]`, uint8 [height, width, 1].
        screen: False drops `obs["screen"]`.
        overlay: `render` draws boxes, rays and depth on the frame.
        detector: For "learned", an ultralytics `.onnx` or `.pt` file to find the things.
        depth_model: The same, an `.onnx` file for the rays and distances.
        confidence: The least score of a detection, from 0.001 to 1; by default the network's own.
        privileged: For "learned", also offer the engine's events and route, for training.
        version: Of the vector's layout.
        vision: For "learned", an `.onnx` file in place of the shipped vision network.

    Example:
        >>> with Awareness(gym.make("StarDoom-Level1-v0")) as env:
        ...     env.reset(seed=0)[0]["awareness"].shape
        (117,)
    """

    _parallel = "parallel_twins:ParallelAwareness"

    def __new__(cls, env: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(env, gym.Env) and find(env, HasSubtasks) is not None:
            # Imported late, as the Doom envs start faster without the MOBA.
            from doom_hrl_envs.wrappers.moba_awareness import MobaAwareness

            return MobaAwareness(env, *arguments, **keywords)
        return super().__new__(cls, env, *arguments, **keywords)

    def _wrap(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self, **plain(vars(self.sensing)))
        gym.Wrapper.__init__(self, require_single(env, "Awareness"))
        self.observation_space = self.sensing.observation_space(env)
        self._game = env.unwrapped.game  # type: ignore[attr-defined]
        self._senses = Senses(self.sensing, env, 1)
        self._sensor = self._senses.sensors[0]

    @property
    def events(self) -> np.ndarray:
        """What happened in the last step, as a batch of one. Privileged."""
        return self._senses.event_sources[0].events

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

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        try:
            observation, info = self._sense(*self.env.reset(seed=seed, options=options))
        except Exception:
            self._game.state = None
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

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._senses.restore(saved, [self._game.state])
        observation, info = self._sense(observation, info)
        self._senses.note(observation["awareness"][None])
        return observation, info

    def _sense(
        self, observation: Any, info: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        sensor = self._sensor
        self._senses.read([self._game.state])
        seen: dict[str, Any] = dict(zip(COUNT_NAMES, sensor.counts.tolist()))  # noqa: B905
        seen["wall_dash"] = sensor.vector.item(layout.WALL_DASH) > 0
        depth = self.sensing.depth_of(sensor)
        observation = self.sensing.observation(observation, self._senses.vector(0), depth)
        return observation, info | {"awareness": seen}


class VectorAwareness(_Source, VectorWrapper):
    """`Awareness` for a vector env, with the same arguments.

    `obs["awareness"]` is [envs, 117]. `events` describes each env's last step, before any reset.

    Example:
        >>> envs = VectorAwareness(gym.make_vec("StarDoom-Level1-v0", 2))
        >>> envs.reset(seed=0)[0]["awareness"].shape
        (2, 117)
        >>> envs.close()
    """

    def __new__(cls, env: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(env, VectorEnv) and find(env, HasSubtasks) is not None:
            from doom_hrl_envs.wrappers.moba_awareness import VectorMobaAwareness

            return VectorMobaAwareness(env, *arguments, **keywords)
        return super().__new__(cls)

    def _wrap(self, env: VectorEnv) -> None:
        VectorWrapper.__init__(self, require_vector(env, "Awareness"))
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

    @property
    def true_awareness(self) -> np.ndarray:
        """The engine's vectors, whatever the source, for a teacher. Privileged."""
        return np.array([self._senses.vector(slot, True) for slot in range(self.num_envs)])

    def boxes(self) -> list[list[Box]]:
        return [boxes_of(sensor) for sensor in self.sensors]

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        try:
            self._read(self._states({})[1])
        except Exception:
            require(self.env, DoomEngine, "Awareness").require_reset()
            raise
        self._senses.note(vectors := self._vectors())
        return self._report(observations, vectors, info)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        stepped, now = self._states(info)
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
            for now, sensor in zip(self._states({})[1], self.sensors, strict=True)
        )

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._senses.restore(saved, now := self._states({})[1])
        self._read(now)
        self._senses.note(vectors := self._vectors())
        return self._report(observation, vectors, info)

    def _states(self, info: dict[str, Any]) -> tuple[list[GameState], list[GameState]]:
        """What each env's last step led to, and how it stands after any reset in that step."""
        if isinstance(self._base, DoomVectorEnv):
            return self._base.stepped, [current(game) for game in self._base.games]
        pairs = self._base.get_attr("states")
        ended = info.get("_final_obs", np.zeros(self.num_envs, bool))
        stepped = [last if ended[slot] else now for slot, (last, now) in enumerate(pairs)]
        return stepped, [now for _, now in pairs]

    def _read(self, states: list[GameState]) -> None:
        self._senses.read(states)
        self.events = np.zeros(self.num_envs, EVENTS)
        for slot, source in enumerate(self._senses.event_sources):
            self.events[slot] = source.events[0]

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
