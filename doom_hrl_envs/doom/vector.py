"""The Doom levels as a native vector env: one engine per env, driven by a thread per core."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.screen import Screen
from doom_hrl_envs.core.vector_env import NativeVectorEnv
from doom_hrl_envs.doom import saves
from doom_hrl_envs.doom.draws import DrawsEpisodes
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.engine.threads import EngineThreads
from doom_hrl_envs.doom.env import DoomEnv, current, rules_of, state_of
from doom_hrl_envs.doom.game import Game
from doom_hrl_envs.doom.game_state import GameState, columns_of, observations_of, poses_of
from doom_hrl_envs.doom.settings import make_settings

MAX_ENVS = 512


class DoomVectorEnv(DrawsEpisodes, NativeVectorEnv):
    """Many of `DoomEnv`, each with an engine process. It takes that env's arguments too.

    Args:
        num_envs: At most 512.
        autoreset_mode: "next_step", "same_step" or "disabled".
        max_episode_steps: Truncates as Gymnasium's `TimeLimit` does.
        threads: By default, one for each core.
    """

    metadata = DoomEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    action_layout, can_hold = DOOM_ACTIONS, True

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        num_envs = checks.whole_number("num_envs", num_envs, 1, MAX_ENVS)
        super().__init__(num_envs, autoreset_mode, max_episode_steps)
        self._threads = None if threads is None else checks.whole_number("threads", threads, 1)
        self.settings = settings = make_settings(**arguments)
        fps = TICS_PER_SECOND / settings.frame_skip
        self.metadata = self.metadata | {"render_fps": fps}
        self.render_mode = render_mode
        self.maps = settings.maps
        self.single_observation_space = settings.observation_space()
        self.single_action_space = DOOM_ACTIONS.space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.games = [Game(settings) for _ in range(num_envs)]
        # What each env's last step led to, before any reset in the same step.
        self.stepped: list[GameState] = []
        self._screen = Screen(render_mode, fps)
        self._engine_threads: EngineThreads | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engine_threads": None}

    @property
    def episode_seed(self) -> np.ndarray:
        return np.array([game.seed for game in self.games])

    def request_privileges(self, *privileges: str) -> None:
        for game in self.games:
            game.request(*privileges)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        with self._resetting(seed, options) as mask:
            batching.reseed(self.rngs, seed, mask)
            draws = self._draw_all(self.rngs, mask, options)

            def restart(slot: int) -> None:
                if slot in draws:
                    self.games[slot].reset(draws[slot])

            self._run(restart)
        self.stepped = [current(game) for game in self.games]
        return self._report(self.stepped)

    def step(
        self, actions: Any
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons = DOOM_ACTIONS.check(actions, (self.num_envs,)).tolist()
        stepped = [current(game) for game in self.games]
        rewards, mode = np.zeros(self.num_envs), self._autoreset
        was_over, is_last = self._begin_step()
        is_live = ~(was_over | self.held)

        def advance(slot: int) -> None:
            if is_live[slot]:
                stepped[slot] = now = self.games[slot].step(buttons[slot])
                rewards[slot] = now.reward
                if mode is AutoresetMode.SAME_STEP and (now.outcome != "running" or is_last[slot]):
                    self._restart(slot)
            elif mode is AutoresetMode.NEXT_STEP and was_over[slot]:
                stepped[slot] = self._restart(slot)

        self._run(advance)
        self.stepped = stepped
        terminated = np.array([state.terminated for state in stepped]) & is_live
        truncated = np.array([state.truncated for state in stepped]) & is_live | is_last
        self._end_step(was_over, ended := terminated | truncated)
        observations, info = self._report([current(game) for game in self.games])
        if mode is AutoresetMode.SAME_STEP and ended.any():
            batching.add_finals(info, ended, observations_of(stepped), columns_of(stepped))
        return observations, rewards, terminated, truncated, info

    def get_state(self) -> list[saves.State]:
        """One state for each env, as the single env's."""
        states: list[Any] = [None] * self.num_envs

        def save(slot: int) -> None:
            states[slot] = state_of(self.games[slot], self.rngs[slot])

        self._run(save)
        return states

    def set_state(self, states: Sequence[saves.State]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Go on from one state for each env. Returns observations and info, as `reset` does."""
        rules = rules_of(self.settings)
        saved = [saves.unpack(s, rules, self.maps) for s in saves.one_each(states, self.num_envs)]
        self.require_reset()
        self._run(lambda slot: self.games[slot].load(saved[slot].episode, saved[slot].map))
        self.stepped = now = [current(game) for game in self.games]
        steps, outcomes = zip(*((state.steps, state.outcome) for state in now), strict=True)
        self._note_restored([one.rng for one in saved], steps, np.not_equal(outcomes, "running"))
        return self._report(now)

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Each env's `POSE` after its last step, and after any reset in that step. Privileged."""
        return poses_of(self.stepped), poses_of([current(game) for game in self.games])

    def render(self) -> Any:
        return self._screen.present([current(game).screen for game in self.games])

    def close_extras(self, **_: Any) -> None:
        if self._engine_threads is not None and self._engine_threads.pid == os.getpid():
            self._engine_threads.wait()
            self._engine_threads.close()
        self._engine_threads = None
        for game in self.games:
            game.close()
        self._screen.close()

    def _restart(self, slot: int) -> GameState:
        return self.games[slot].reset(self._draw(self.rngs[slot]))

    def _run(self, job: Callable[[int], object]) -> None:
        if self._engine_threads is None or self._engine_threads.pid != os.getpid():
            self._engine_threads = EngineThreads(self.num_envs, self._threads)
            self.closed = False
        self._engine_threads.run(job)

    def _report(self, states: list[GameState]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        everyone = np.ones(self.num_envs, bool)
        return observations_of(states), batching.with_masks(columns_of(states), everyone)
