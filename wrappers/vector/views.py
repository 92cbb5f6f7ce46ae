"""The same games behind another action or observation space."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.wrappers.action_coding import ActionCoding
from doom_hrl_envs.wrappers.stack import (
    button_layout,
    find_masks,
    part_space,
    refuse_inside,
    require_vector,
)


class ActionView(VectorActionWrapper):
    """Offers the buttons as "multi_discrete", "discrete", "tuple" or "one_button" actions."""

    def __init__(self, env: VectorEnv, view: str) -> None:
        super().__init__(require_vector(env, "ActionView"))
        self._coding = ActionCoding(button_layout(env, "ActionView"), view)
        self.single_action_space = self._coding.space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def actions(self, actions: Any) -> np.ndarray:
        return self._coding.to_buttons(actions, (self.num_envs,))

    def action_masks(self) -> np.ndarray:
        """Which choices are available, [envs, choices of all heads]."""
        inner = find_masks(self.env)
        return self._coding.masks(inner() if inner else None, (self.num_envs,))


class _PartView(VectorWrapper):
    """Unlike Gymnasium's base class for observations, it allows same-step autoreset."""

    _key: str

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(require_vector(env, type(self).__name__))
        refuse_inside(env, type(self).__name__, "DictInfoToList")
        self.single_observation_space = part_space(env, self._key, type(self).__name__)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations[self._key], info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for slot in np.flatnonzero(info.get("_final_obs", ())):
            info["final_obs"][slot] = info["final_obs"][slot][self._key]
        return observations[self._key], rewards, terminated, truncated, info


class PixelView(_PartView):
    """Observes the screen alone."""

    _key = "screen"


class AwarenessView(_PartView):
    """Observes the awareness vector alone."""

    _key = "awareness"
