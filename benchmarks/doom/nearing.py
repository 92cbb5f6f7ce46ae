"""When an agent first comes near the exit, which is how the paper's appendix scores navigation."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.doom import engine
from doom_hrl_envs.doom.geometry import geometry_of

# In map units of walk. The appendix gives no distance; this is about a second's run.
NEAR = 256


class Nearing(VectorWrapper):
    """Goes under the agent's own wrappers, and keeps its findings out of `info`."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self._games = envs.unwrapped.games  # type: ignore[attr-defined]
        for game in self._games:
            game.request("pose")
        self._seeds: list[Any] = [None] * self.num_envs
        # By map and episode seed.
        self.seconds: dict[tuple[str, int], float] = {}

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        for slot in np.flatnonzero(options["reset_mask"]):
            self._seeds[slot] = seed[slot]
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        for game, seed in zip(self._games, self._seeds, strict=True):
            now = game.moment
            if (key := (now.game_map.sha256, seed)) not in self.seconds:
                place = now.variables[engine.X : engine.Y + 1]
                if now.outcome == "exit" or geometry_of(now.game_map).path_distance(*place) <= NEAR:
                    self.seconds[key] = now.tic / engine.TICS_PER_SECOND
        return stepped
