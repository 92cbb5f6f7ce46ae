"""What `stardoom evaluate` and `demo` need from an agent."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.core.registration import SKETCH_ID


@runtime_checkable
class Agent(Protocol):
    """Plays one episode in each slot of a vector env.

    An episode must depend on its seed alone, not on its slot or on the other episodes.

    It may also have any of these:

    - `current_options() -> list[str]`: for each slot, a short label of the option or goal behind
      the action just chosen. Results record it, and videos and reports show it.
    - `picture(slot) -> np.ndarray`: its own map, uint8 [480, 480, 3], for the video.
    - `managers`, a tuple of names, and a settable `manager`, which `--manager` chooses.
    - `wrappers(env) -> env`: Gymnasium wrappers for a single env, as in its training. It is then
      attached to one slot, inside those.
    - `env_id`: the env that it plays when a command names none.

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


def wrappers_of(agent: Any) -> Callable[..., Any] | None:
    """The function that puts a single env into the agent's own wrappers, if it has one."""
    wrappers = getattr(agent, "wrappers", None)
    return wrappers if callable(wrappers) else None


def env_of(agent: Any) -> str | None:
    """The id of the env that the agent implies, if any."""
    env_id = getattr(agent, "env_id", None)
    return env_id if isinstance(env_id, str) else None


def arguments_for(agent: Any, env_id: str) -> dict[str, Any]:
    """The sketch makes its own awareness, so it must be told the agent's version."""
    version = getattr(agent, "awareness_version", 1)
    return {"awareness_version": version} if env_id == SKETCH_ID and version != 1 else {}
