"""The same game behind another action or observation space."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.wrappers.action_coding import ActionCoding
from doom_hrl_envs.wrappers.stack import button_layout, find_attribute, part_space, require_single


class ActionView(gym.ActionWrapper, RecordConstructorArgs):
    """Offers the buttons as "multi_discrete", "discrete", "tuple" or "one_button" actions.

    It also takes a PettingZoo `ParallelEnv`, and then gives one.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if not hasattr(env, "possible_agents"):
            return super().__new__(cls)
        # Imported late, as the Doom envs start faster without PettingZoo.
        from doom_hrl_envs.wrappers.parallel import ParallelActionView

        return ParallelActionView(env, *arguments, **keywords)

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


class _PartView(gym.ObservationWrapper, RecordConstructorArgs):
    _key: str

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(require_single(env, type(self).__name__))
        self.observation_space = part_space(env, self._key, type(self).__name__)

    def observation(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        return observation[self._key]


class PixelView(_PartView):
    """Observes the screen alone, for libraries that have no encoder for a Dict."""

    _key = "screen"


class AwarenessView(_PartView):
    """Observes the awareness vector alone."""

    _key = "awareness"
