"""A map that the agent builds for itself."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import layout
from doom_hrl_envs.signals.memory.batch import Memories
from doom_hrl_envs.signals.memory.layout import KEEP, NO_TARGET, memory_field
from doom_hrl_envs.signals.memory.picture import draw_memory
from doom_hrl_envs.signals.memory.steps import BEGIN, STAND
from doom_hrl_envs.wrappers.autoreset import Episodes, before_autoreset
from doom_hrl_envs.wrappers.offers import DoomGame, HasAwareness, find, require
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import (
    part_space,
    refuse_inside,
    require_arrays,
    require_single,
    require_vector,
    single_observation_space,
)

# Each takes about 300 kB.
MAX_ENVS = 8192
_CHANGE_THE_VECTOR = (
    "TransformObservation", "VectorizeTransformObservation", "NormalizeObservation",
    "DelayObservation", "FrameStackObservation", "CombinedOptions", "Options",
)  # fmt: skip


class _Remembers(Restorable):
    """What the single and the vector wrapper share. Of `info`, it reads only the game's clock."""

    def _begin(self, count: int, overlay: bool, threads: int) -> gym.spaces.Dict:
        env = self.env
        require_arrays(env, "SpatialMemory")
        refuse_inside(env, "SpatialMemory", *_CHANGE_THE_VECTOR)
        part_space(env, "awareness", "SpatialMemory")
        settings = require(env, DoomGame, "SpatialMemory").settings
        self._frame_skip, self._restarts = settings.frame_skip, settings.restarts_on_death
        self._overlay = checks.one_of("overlay", overlay, (True, False))
        aware, count = find(env, HasAwareness), checks.whole_number("num_envs", count, 1, MAX_ENVS)
        is_estimated = aware is not None and aware.awareness_source != "engine"
        self._memories = Memories(count, threads, is_estimated)
        self._tics, self._health = np.zeros(count, np.int64), np.zeros(count)
        space = gym.spaces.Box(-1, 1, (layout.SIZE,), np.float32)
        return gym.spaces.Dict(single_observation_space(env).spaces | {"memory": space})

    def _step(self, vectors: np.ndarray, seconds: Any) -> np.ndarray:
        now = np.rint(np.atleast_1d(seconds) * TICS_PER_SECOND).astype(np.int64)
        tics, self._tics = now - self._tics, now
        if tics.max() > self._frame_skip:
            raise UsageError(
                "SpatialMemory must see every step; put what repeats actions outside it"
            )
        orders = np.where(tics > 0, tics, np.where(tics < 0, BEGIN, STAND))
        if self._restarts:
            # Only a player who has begun again heals without moving.
            health = awareness.field(vectors, "status")[:, 0]
            orders[(health > self._health) & ~awareness.field(vectors, "moved").any(1)] = BEGIN
            self._health = health.copy()
        return self._memories.update(vectors, orders)

    def _start(self, vectors: np.ndarray, mask: np.ndarray) -> np.ndarray:
        self._tics[mask], self._health[mask] = 0, 1
        return self._memories.begin(vectors, mask)

    def _choose(self, choices: Any, shape: tuple[int, ...]) -> np.ndarray:
        given, count = np.asarray(choices), len(self._tics)
        is_whole = given.shape == shape and given.dtype.kind in "iu"
        if not (is_whole and given.min() >= NO_TARGET and given.max() <= KEEP):
            raise InputError(
                f"a target is a candidate's row, or {KEEP} to keep the last, or {NO_TARGET} for "
                f"none, in the shape {shape}; got {choices!r}"
            )
        given = given.reshape(count)
        rows = memory_field(self._memories.shown, "candidates")[np.arange(count), given % KEEP]
        is_empty = (given >= 0) & (given < KEEP) & (rows[:, layout.PRESENT] == 0)
        for slot in np.flatnonzero(is_empty)[:1]:
            raise InputError(f"row {given[slot]} holds no {layout.CANDIDATES[given[slot]]} now")
        return self._memories.choose(given)

    def picture(self, slot: int = 0) -> np.ndarray:
        """The map, the candidates and the target's route, uint8 [480, 480, 3]."""
        return draw_memory(self._memories, slot)

    def _beside(self, frame: Any, slot: int) -> Any:
        if not (self._overlay and isinstance(frame, np.ndarray)):
            return frame
        return np.hstack([frame, draw_memory(self._memories, slot, len(frame))])

    def _saved(self, slot: int) -> Any:
        return self._memories.saved(slot), self._tics.item(slot), self._health.item(slot)

    def _restore(self, saved: list[Any], vectors: np.ndarray) -> np.ndarray:
        for slot, (memory, self._tics[slot], self._health[slot]) in enumerate(saved):
            self._memories.restore(slot, memory)
        return self._memories.update(vectors, np.full(len(saved), STAND))


class SpatialMemory(_Remembers, gym.Wrapper, RecordConstructorArgs):
    """Builds a map from the awareness vectors alone. `docs/hierarchy.md` has the layout.

    Adds `obs["memory"]`, float32 [473] from -1 to 1: an egocentric map, 12 candidate targets,
    and the way to the one chosen by `set_target`.

    Args:
        env: The sketch, or a Doom env inside `Awareness` of either source.
        overlay: `render` draws the map beside the frame.

    Example:
        >>> env = SpatialMemory(gym.make("StarDoom-Sketch-v0"))
        >>> _ = env.reset(seed=0)
        >>> memory_field(env.set_target(0), "target_kind").argmax().item()  # a frontier
        0
    """

    def __init__(self, env: gym.Env, *, overlay: bool = False) -> None:
        RecordConstructorArgs.__init__(self, overlay=overlay)
        gym.Wrapper.__init__(self, require_single(env, "SpatialMemory"))
        self.observation_space = self._begin(1, overlay, threads=1)

    def set_target(self, choice: int) -> np.ndarray:
        """Go for a row of the candidates. Returns `obs["memory"]` with that target."""
        return self._choose(choice, ())[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        memory = self._start(observation["awareness"][None], np.ones(1, bool))
        return observation | {"memory": memory[0]}, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        memory = self._step(observation["awareness"][None], info["seconds"])
        return observation | {"memory": memory[0]}, reward, terminated, truncated, info

    def render(self) -> Any:
        return self._beside(self.env.render(), 0)

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        return observation | {
            "memory": self._restore(saved, observation["awareness"][None])[0]
        }, info


class VectorSpatialMemory(_Remembers, VectorWrapper):
    """`SpatialMemory` for a vector env of at most 8,192, with the same arguments.

    `obs["memory"]` is [envs, 473], and `set_target` takes [envs]. `threads` is by default one for
    each core.

    Example:
        >>> envs = VectorSpatialMemory(gym.make_vec("StarDoom-Sketch-v0", 2))
        >>> envs.reset(seed=0)[0]["memory"].shape
        (2, 473)
    """

    def __init__(
        self, env: VectorEnv, *, overlay: bool = False, threads: int | None = None
    ) -> None:
        VectorWrapper.__init__(self, require_vector(env, "SpatialMemory"))
        threads = checks.whole_number("threads", core_count() if threads is None else threads, 1)
        self.single_observation_space = self._begin(self.num_envs, overlay, threads)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._episodes = Episodes(env)

    def set_target(self, choices: Any) -> np.ndarray:
        return self._choose(choices, (self.num_envs,))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        restarted = self._episodes.reset(options)
        observations, info = self.env.reset(seed=seed, options=options)
        return observations | {"memory": self._start(observations["awareness"], restarted)}, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        vectors, seconds = observations["awareness"], info["seconds"]
        if "final_obs" not in info:
            memory = self._step(vectors, seconds)
        else:
            ended = info["_final_obs"]
            reached = before_autoreset({"awareness": vectors}, info)["awareness"]
            memory = self._step(reached, np.where(ended, info["final_info"]["seconds"], seconds))
            for slot in np.flatnonzero(ended).tolist():
                info["final_obs"][slot] = info["final_obs"][slot] | {"memory": memory[slot].copy()}
            memory = self._start(vectors, ended)
        return observations | {"memory": memory}, rewards, terminated, truncated, info

    def render(self) -> Any:
        frames = self.env.render()
        return frames and tuple(self._beside(frame, slot) for slot, frame in enumerate(frames))

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._episodes.restore()
        return observation | {"memory": self._restore(saved, observation["awareness"])}, info
