"""What DoomNet observes of a ViZDoom env."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.agents.doomnet.network import pixel_space
from doom_hrl_envs.agents.pixel_policy import SCREEN, senses_of


class FramesAndSenses(VectorWrapper):
    """The frame, `status` and the last buttons, as `PixelAgent` gives them to its network."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self.single_observation_space = pixel_space(SCREEN)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return _view(observations, np.zeros(self.action_space.shape or ())), info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended = terminated | truncated
        for slot in np.flatnonzero(ended):
            info["final_obs"][slot] = _view(info["final_obs"][slot], actions[slot])
        return _view(observations, actions * ~ended[:, None]), rewards, terminated, truncated, info


def _view(observations: Any, buttons: np.ndarray) -> dict[str, np.ndarray]:
    return {"screen": observations["screen"], "senses": senses_of(observations["status"], buttons)}
