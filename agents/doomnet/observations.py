"""What DoomNet observes of a ViZDoom env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.agents.doomnet.network import pixel_space, thinned, thinned_shape
from doom_hrl_envs.agents.doomnet.teacher import Teacher
from doom_hrl_envs.agents.policies.pixel_policy import senses_of


class FramesAndSenses(VectorWrapper):
    """The frame, `status` and the last buttons, as the network sees them in play.

    A teacher's `advice` travels with them to the loss. The network does not read it.
    """

    def __init__(self, env: VectorEnv, stride: int, teacher: Teacher | None) -> None:
        super().__init__(env)
        self._stride, self._teacher = stride, teacher
        self.single_observation_space = pixel_space(thinned_shape(stride), teacher is not None)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        starts, no_buttons = np.ones(self.num_envs, bool), np.zeros(self.action_space.shape or ())
        return self._advised(observations, no_buttons, starts), info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended = terminated | truncated
        for slot in np.flatnonzero(ended):
            info["final_obs"][slot] = self._view(info["final_obs"][slot], actions[slot])
        observations = self._advised(observations, actions * ~ended[:, None], ended)
        return observations, rewards, terminated, truncated, info

    def _advised(self, observations: Any, buttons: np.ndarray, starts: np.ndarray) -> Any:
        view = self._view(observations, buttons)
        if self._teacher:
            view["advice"] = self._teacher.advice(observations["awareness"], starts)
        return view

    def _view(self, observations: Any, buttons: np.ndarray) -> dict[str, np.ndarray]:
        screen = np.ascontiguousarray(thinned(observations["screen"], self._stride))
        return {"screen": screen, "senses": senses_of(observations["status"], buttons)}
