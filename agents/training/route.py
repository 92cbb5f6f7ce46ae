"""The way to the exit, which the Doom agents' critics and compass heads are told in training."""

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.core.contract import HasEvents, HasRoute
from doom_hrl_envs.wrappers.offers import require


class RouteReader:
    def __init__(self, envs: VectorEnv) -> None:
        self._route, self._game = (
            require(envs, HasRoute, "training"),
            require(envs, HasEvents, "training"),
        )

    def before_step(self) -> dict[str, np.ndarray]:
        self._distance, self._direction = self._route.path_distance, self._route.path_direction
        return {"path_distance": self._distance, "path_direction": self._direction}

    def direction(self, timed_out: np.ndarray | None) -> np.ndarray:
        """For envs that timed out, that from before their last step."""
        return self._route.path_direction if timed_out is None else self._direction[timed_out]

    def distance(self, timed_out: np.ndarray | None) -> np.ndarray:
        """As `Actor.values` asks for it. Envs that timed out have already begun anew."""
        if timed_out is None:
            return self._route.path_distance
        return (self._distance - self._game.events["progress"])[timed_out]
