"""The sketch as a single env: a batch of one."""

from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs import checks
from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.batching import unbatch
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.sketch.vector import SketchVectorEnv
from doom_hrl_envs.specs import PlainSpec


class SketchEnv(PlainSpec, gym.Env):
    """`docs/sketch.md` lists the arguments."""

    metadata = {key: SketchVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012
    action_layout = DOOM_ACTIONS

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        self.batch = SketchVectorEnv(
            autoreset_mode="disabled", render_mode=render_mode, **arguments
        )
        self.rules, self.maps = self.batch.rules, self.batch.maps
        self.observation_space = self.batch.single_observation_space
        self.action_space = self.batch.single_action_space
        self.metadata = self.metadata | {"render_fps": self.batch.metadata["render_fps"]}
        self.render_mode = render_mode
        self._is_running = False

    @property
    def events(self) -> np.ndarray:
        return self.batch.events

    @property
    def path_distance(self) -> float:
        return float(self.batch.path_distance[0])

    @property
    def path_direction(self) -> np.ndarray:
        return self.batch.path_direction[0]

    @property
    def episode_seed(self) -> int:
        return int(self.batch.episode_seed[0])

    def get_tally(self) -> Tally:
        return self.batch.get_tally()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        self._is_running = False
        options = checks.reset_options(options, "map")
        super().reset(seed=seed)
        self.batch.rngs[0] = self.np_random
        observations, info = self.batch.reset(options={"map": [options.get("map")]})
        self._is_running = True
        return unbatch(observations, 0), unbatch(info, 0)

    def step(self, action: Any) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise gym.error.ResetNeeded("no episode is running; call reset() first")
        results = self.batch.step(DOOM_ACTIONS.check(action)[None])
        observation, reward, terminated, truncated, info = (unbatch(part, 0) for part in results)
        self._is_running = not (terminated or truncated)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        frames = self.batch.render()
        return frames[0] if frames else None

    def close(self) -> None:
        self.batch.close()
