"""The sketch as a single env: a batch of one."""

from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.specs import PlainSpec
from doom_hrl_envs.doom.draws import RESET_OPTIONS
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.doom.saves import State
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.sketch.vector import SketchVectorEnv


class SketchEnv(PlainSpec, gym.Env):
    """A compiled model of the Doom levels that draws no frames: `StarDoom-Sketch-v0`.

    ## Description
    The same maps and task as `DoomEnv`, for pre-training. Publish scores from ViZDoom.

    ## Action Space
    `MultiBinary(7)`, as in `DoomEnv`.

    ## Observation Space
    A `Dict` of `awareness`, float32 [117] from -1 to 1 (in a quest 156; in version 2, 267),
    and `DoomEnv`'s `status`.

    ## Rewards
    +10 for the exit, -1 for a death, -1 for a time-out, and otherwise 0.

    ## Episode End
    Terminated by the exit or a death; truncated at `time_limit`.

    ## Arguments
    Those of `DoomEnv`, with Levels 1 to 5 pooled by default, and:
    - `depth`, `exit_labels` (True), `awareness_version` (1): as in `Awareness`.
    - `mirror`, `random_start` (0): the chances that an episode is mirrored, or starts anywhere.
    - `monster_strength` ((1, 1)): the range of a factor on monsters' damage.
    - `noise`, `misses` (0): the relative error of distances, and the chance of a missed sighting.

    ## Version History
    - v0: the first version.

    Example:
        >>> gym.make("StarDoom-Sketch-v0").reset(seed=0)[0]["awareness"].shape
        (117,)
    """

    metadata = {key: SketchVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012
    action_layout = DOOM_ACTIONS
    awareness_source, knows_route = "engine", True

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        self.batch = SketchVectorEnv(
            autoreset_mode="disabled", render_mode=render_mode, **arguments
        )
        self.settings, self.maps = self.batch.settings, self.batch.maps
        self.awareness_version = self.batch.awareness_version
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
        options = checks.reset_options(options, *RESET_OPTIONS)
        super().reset(seed=seed)
        self.batch.rngs[0] = self.np_random
        observations, info = self.batch.reset(options={key: [own] for key, own in options.items()})
        self._is_running = True
        return unbatch(observations, 0), unbatch(info, 0)

    def step(self, action: Any) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise gym.error.ResetNeeded("no episode is running; call reset() first")
        results = self.batch.step(DOOM_ACTIONS.check(action)[None])
        observation, reward, terminated, truncated, info = (unbatch(part, 0) for part in results)
        self._is_running = not (terminated or truncated)
        return observation, reward, terminated, truncated, info

    def set_map_weights(self, weights: Any) -> None:
        """As `DoomEnv`'s."""
        self.batch.set_map_weights(weights)

    def get_state(self) -> State:
        """The episode as it stands, fit for pickle."""
        return self.batch.get_state()[0]

    def set_state(self, state: State) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Go on from a `get_state()`. Returns the observation and info, as `reset` does."""
        observations, info = self.batch.set_state([state])
        self.np_random, self._is_running = self.batch.rngs[0], info["outcome"][0] == "running"
        return unbatch(observations, 0), unbatch(info, 0)

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.batch.poses()[1],) * 2

    def level(self, index: int) -> Level:
        return self.batch.level(index)

    def render(self) -> Any:
        frames = self.batch.render()
        return frames[0] if frames else None

    def close(self) -> None:
        self.batch.close()
