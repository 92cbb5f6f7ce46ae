"""The paper's random turn away from a wall, for a vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.wrappers.guarding import Guards
from doom_hrl_envs.wrappers.stack import require_vector
from doom_hrl_envs.wrappers.vector.episodes import Episodes, add_step_info


class WallDashGuard(VectorWrapper):
    """Adds `info["action_taken"]`, and `info["guarded"]`: whether the guard chose its motion."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(require_vector(env, "WallDashGuard"))
        self._guards, self._episodes = Guards(env, self.num_envs), Episodes(env)
        self._seconds = np.zeros(self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        restarted = self._episodes.reset(options)
        observations, info = self.env.reset(seed=seed, options=options)
        self._guards.look()
        self._guards.restart(restarted)
        self._seconds = np.where(restarted, info["seconds"], self._seconds)
        return observations, add_step_info(info, self._idle(), {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons = DOOM_ACTIONS.check(actions, (self.num_envs,)).copy()
        is_guarded = self._guards.steer(buttons) & ~self._episodes.is_over
        has_played = ~self._episodes.is_over
        observations, rewards, terminated, truncated, info = self.env.step(buttons)
        self._guards.look()
        self._guards.allow_for_repeats(info["seconds"] - self._seconds)
        self._guards.restart(self._episodes.step(terminated | truncated))
        self._seconds = info["seconds"].copy()
        columns = {"action_taken": self._guards.pressed() * has_played[:, None]}
        info = add_step_info(info, columns | {"guarded": is_guarded}, self._idle())
        return observations, rewards, terminated, truncated, info

    def _idle(self) -> dict[str, np.ndarray]:
        buttons = np.zeros((self.num_envs, len(DOOM_ACTIONS.buttons)), np.int8)
        return {"action_taken": buttons, "guarded": np.zeros(self.num_envs, bool)}
