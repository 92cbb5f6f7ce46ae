"""What `stardoom evaluate` and `demo` need from an agent."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium.vector import VectorEnv


@runtime_checkable
class Agent(Protocol):
    """Plays one episode in each slot of a vector env.

    An episode must depend on its seed alone, not on its slot or on the other episodes.

    Example:
        >>> class Walker:
        ...     def attach(self, envs):
        ...         return envs
        ...
        ...     def begin(self, slot, seed):
        ...         pass
        ...
        ...     def act(self, observations, infos):
        ...         return np.tile([0, 0, 1, 0, 0, 0, 0], (len(infos["outcome"]), 1))
        >>> isinstance(Walker(), Agent)
        True
    """

    def attach(self, envs: VectorEnv) -> VectorEnv:
        """Called once, before the first reset. Returns `envs` in any wrappers the agent needs."""
        ...

    def begin(self, slot: int, seed: int) -> None:
        """A new episode starts in `slot`: clear its memory and seed its random choices."""
        ...

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        """One action per slot, [slots, ...], for a batch from the envs that `attach` returned."""
        ...
