"""The same game behind another action or observation space."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core.contract import HasActionMasks
from doom_hrl_envs.wrappers.action_coding import ActionCoding
from doom_hrl_envs.wrappers.offers import find
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import (
    TakesParallelEnvs,
    button_layout,
    part_space,
    refuse_inside,
    require_single,
    require_vector,
)


class ActionView(TakesParallelEnvs, gym.ActionWrapper, RecordConstructorArgs):
    """Offers the buttons in another action space, and carries masks through.

    Args:
        env: One with an `action_layout`. Given a PettingZoo `ParallelEnv`, the result is one too.
        view: "multi_discrete" or "tuple", with a head per subspace; "discrete", with every
            combination; or for Doom "one_button".

    Example:
        >>> ActionView(gym.make("StarDoom-Sketch-v0"), "discrete").action_space
        Discrete(72)
    """

    _parallel = "parallel:ParallelActionView"

    def __init__(self, env: gym.Env, view: str) -> None:
        RecordConstructorArgs.__init__(self, view=view)
        super().__init__(require_single(env, "ActionView"))
        self._coding = ActionCoding(button_layout(env, "ActionView"), view)
        self.action_space, self._masked = self._coding.space(), find(env, HasActionMasks)

    def action(self, action: Any) -> np.ndarray:
        return self._coding.to_buttons(action)

    def action_masks(self) -> np.ndarray:
        """Which choices are available, head after head, as MaskablePPO expects."""
        return self._coding.masks(self._masked.action_masks() if self._masked else None)


class _PartView(Restorable, gym.ObservationWrapper, RecordConstructorArgs):
    _key: str

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(require_single(env, type(self).__name__))
        self.observation_space = part_space(env, self._key, type(self).__name__)

    def observation(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        return observation[self._key]

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        return observation[self._key], info


class PixelView(_PartView):
    """Observes the screen alone, uint8 [height, width, 3].

    Args:
        env: One whose `Dict` observation has `screen`.

    Example:
        >>> PixelView(gym.make("StarDoom-Level1-v0")).observation_space.shape
        (120, 160, 3)
    """

    _key = "screen"


class AwarenessView(_PartView):
    """Observes the awareness vector alone, float32 [117], or [156] in a quest.

    Args:
        env: One whose `Dict` observation has `awareness`.

    Example:
        >>> AwarenessView(gym.make("StarDoom-Sketch-v0")).observation_space.shape
        (117,)
    """

    _key = "awareness"


class VectorActionView(VectorActionWrapper):
    """`ActionView` for a vector env, with the same arguments.

    Actions are [envs, heads], or [envs] for one head, or a tuple of [envs].

    Example:
        >>> envs = VectorActionView(gym.make_vec("StarDoom-Sketch-v0", 2), "multi_discrete")
        >>> envs.action_space.shape
        (2, 3)
    """

    def __init__(self, env: VectorEnv, view: str) -> None:
        super().__init__(require_vector(env, "ActionView"))
        self._coding = ActionCoding(button_layout(env, "ActionView"), view)
        self.single_action_space, self._masked = self._coding.space(), find(env, HasActionMasks)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def actions(self, actions: Any) -> np.ndarray:
        return self._coding.to_buttons(actions, (self.num_envs,))

    def action_masks(self) -> np.ndarray:
        """Which choices are available, [envs, choices of all heads]."""
        inner = self._masked.action_masks() if self._masked else None
        return self._coding.masks(inner, (self.num_envs,))


class _VectorPartView(Restorable, VectorWrapper):
    """Unlike Gymnasium's base class for observations, it allows same-step autoreset."""

    _key: str

    def __init__(self, env: VectorEnv) -> None:
        name = type(self).__name__.removeprefix("Vector")
        super().__init__(require_vector(env, name))
        refuse_inside(env, name, "DictInfoToList")
        self.single_observation_space = part_space(env, self._key, name)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations[self._key], info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for slot in np.flatnonzero(info.get("_final_obs", ())):
            info["final_obs"][slot] = info["final_obs"][slot][self._key]
        return observations[self._key], rewards, terminated, truncated, info

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        return observation[self._key], info


class VectorPixelView(_VectorPartView):
    """`PixelView` for a vector env, with the same arguments.

    Observations are [envs, height, width, 3].

    Example:
        >>> VectorPixelView(gym.make_vec("StarDoom-Level1-v0", 2)).observation_space.shape
        (2, 120, 160, 3)
    """

    _key = "screen"


class VectorAwarenessView(_VectorPartView):
    """`AwarenessView` for a vector env, with the same arguments.

    Observations are [envs, 117].

    Example:
        >>> VectorAwarenessView(gym.make_vec("StarDoom-Sketch-v0", 2)).observation_space.shape
        (2, 117)
    """

    _key = "awareness"
