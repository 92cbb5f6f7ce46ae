"""The same games behind another action or observation space."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorActionWrapper, VectorEnv
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.wrappers.action_coding import ActionCoding
from doom_hrl_envs.wrappers.stack import button_layout, find_attribute


class ActionView(VectorActionWrapper):
    """Offers the buttons as "multi_discrete", "discrete", "tuple" or "one_button" actions."""

    def __init__(self, env: VectorEnv, view: str) -> None:
        super().__init__(env)
        self._coding = ActionCoding(button_layout(env, "ActionView"), view)
        self.single_action_space = self._coding.space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def actions(self, actions: Any) -> np.ndarray:
        return self._coding.to_buttons(actions, (self.num_envs,))

    def action_masks(self) -> np.ndarray:
        """Which choices are available, [envs, choices of all heads]."""
        inner = find_attribute(self.env, "action_masks")
        return self._coding.masks(inner() if inner else None, (self.num_envs,))
