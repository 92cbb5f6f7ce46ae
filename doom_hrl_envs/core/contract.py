"""What an env may offer the wrappers and the trainer. Having a protocol's members is enough.

In a vector env, arrays have a first axis for the envs. `docs/extending.md` has an example.
"""

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from doom_hrl_envs.core.actions import ActionLayout

if TYPE_CHECKING:
    from doom_hrl_envs.signals.tally import Tally

# What really happened in a step. Events feed training rewards, and no agent observes them.
EVENTS = np.dtype(
    [
        ("progress", "f4"),  # fall in path distance to the exit
        ("health_change", "f4"),
        ("damage_dealt", "f4"),
        ("stepped", "?"),  # False where an env was reset or stood still; all else is then zero
        ("usable", "?"),  # on the frame before, use would have worked a shut door or a switch
        ("used", "?"),  # a press did so
        ("picked_up", "?"),
        ("new_ground", "?"),  # the player entered a 64-unit square for the first time
    ],
    align=True,
)

# Where a player truly is. `handed` is -1 in a mirrored episode, and `map` is an index.
POSE = np.dtype(
    [(name, "f8") for name in ("x", "y", "angle", "handed")] + [("unlocks", "i8"), ("map", "i8")]
)


class HasActionLayout(Protocol):
    """`MultiBinary` actions with named subspaces, for `ActionView` and `CombinedOptions`.

    Example:
        >>> import gymnasium as gym
        >>> from doom_hrl_envs.wrappers import find
        >>> find(gym.make("StarDoom-Sketch-v0"), HasActionLayout).action_layout.span("attack")
        slice(5, 6, None)
    """

    action_layout: ActionLayout


class HasActionMasks(Protocol):
    """Actions that are not always available, which `ActionView` carries through.

    Example:
        >>> import gymnasium as gym
        >>> from doom_hrl_envs.wrappers import find
        >>> find(gym.make("StarDoom-Sketch-v0"), HasActionMasks) is None
        True
    """

    def action_masks(self) -> np.ndarray:
        """Bools, [2 x buttons]: for each button, whether it may be up, and then down."""


class HasState(Protocol):
    """An episode that can be saved and taken up again.

    Example:
        >>> import gymnasium as gym
        >>> from doom_hrl_envs.wrappers import find
        >>> env = gym.make("StarMOBA-1v1-v0")
        >>> first, _ = env.reset(seed=0)
        >>> game = find(env, HasState)
        >>> bool((game.set_state(game.get_state())[0] == first).all())
        True
    """

    def get_state(self) -> Any:
        """Plain data that holds all that the episode's future depends on."""

    def set_state(self, state: Any) -> tuple[Any, dict[str, Any]]:
        """Go on from a `get_state()`. Returns the observation and info, as `reset` does."""


class HasEvents(Protocol):
    """What happened in each step, for `IntrinsicReward`, `PathReward` and shaped rewards.

    Example:
        >>> import gymnasium as gym
        >>> from doom_hrl_envs.wrappers import find
        >>> find(gym.make("StarDoom-Sketch-v0"), HasEvents).events["progress"].shape
        (1,)
    """

    @property
    def events(self) -> np.ndarray:
        """The last step's `EVENTS` record of each env, [envs]. A single env has one."""

    def get_tally(self) -> "Tally":
        """The running totals, which the env keeps up to date at each reset and step."""


class HasRoute(Protocol):
    """The shortest way to the goal, for critics and auxiliary losses. Keep it from the policy.

    Example:
        >>> import gymnasium as gym
        >>> from doom_hrl_envs.wrappers import find
        >>> envs = gym.make_vec("StarDoom-Sketch-v0", 2)
        >>> _ = envs.reset(seed=0)
        >>> find(envs, HasRoute).path_direction.shape
        (2, 2)
    """

    @property
    def path_distance(self) -> Any:
        """Its length in map units: a number, or [envs]."""

    @property
    def path_direction(self) -> np.ndarray:
        """Which way it leads, as (ahead, right) of length 1: [2], or [envs, 2]."""
