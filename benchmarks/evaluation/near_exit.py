"""When an agent first comes near the exit, which is how the paper's appendix scores navigation."""

from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, Observer
from doom_hrl_envs.benchmarks.evaluation.traces import games_of
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.level.geometry import geometry_of

# In map units of walk. The appendix gives no distance; this is about a second's run.
NEAR = 256


class NearExit(Observer):
    """Adds `seconds_to_near`, which is None for an episode that never neared the exit."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self._games = games_of(envs)
        for game in self._games:
            game.request("pose")
        self._seconds: dict[int, float] = {}

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self._seconds = {n: s for n, s in self._seconds.items() if not options["reset_mask"][n]}
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        for slot, now in enumerate(map(current, self._games)):
            if slot not in self._seconds:
                place = now.variables[engine.X : engine.Y + 1]
                if now.outcome == "exit" or geometry_of(now.game_map).path_distance(*place) <= NEAR:
                    self._seconds[slot] = now.tic / engine.TICS_PER_SECOND
        return stepped

    def facts(self, slot: int, episode: Episode) -> Episode:
        return {"seconds_to_near": self._seconds.get(slot)}
