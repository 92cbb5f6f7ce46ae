"""The same game behind another action or observation space."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.wrappers.action_coding import ActionCoding
from doom_hrl_envs.wrappers.stack import button_layout, find_attribute, require_single, screen_space


class ActionView(gym.ActionWrapper, RecordConstructorArgs):
    """Offers the buttons as "multi_discrete", "discrete", "tuple" or "one_button" actions."""

    def __init__(self, env: gym.Env, view: str) -> None:
        RecordConstructorArgs.__init__(self, view=view)
        super().__init__(require_single(env, "ActionView"))
        self._coding = ActionCoding(button_layout(env, "ActionView"), view)
        self.action_space = self._coding.space()

    def action(self, action: Any) -> np.ndarray:
        return self._coding.to_buttons(action)

    def action_masks(self) -> np.ndarray:
        """Which choices are available, head after head, as MaskablePPO expects."""
        inner = find_attribute(self.env, "action_masks")
        return self._coding.masks(inner() if inner else None)


class PixelView(gym.ObservationWrapper, RecordConstructorArgs):
    """Observes the screen alone, for libraries that have no encoder for a Dict."""

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(require_single(env, "PixelView"))
        self.observation_space = screen_space(env)

    def observation(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        return observation["screen"]
