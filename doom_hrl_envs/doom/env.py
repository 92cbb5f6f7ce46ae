"""The Doom levels as a Gymnasium env."""

from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.screen import RENDER_MODES, Screen
from doom_hrl_envs.core.specs import PlainSpec
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.game import Game, GameState, draw_episode, make_settings


class DoomEnv(PlainSpec, gym.Env):
    """A generated Doom level in ViZDoom: `StarDoom-Level1-v0` and the other Doom ids.

    ## Description
    Find the map's exit switch and press it, alive. A quest's exit lies behind keys and switches.

    ## Action Space
    `MultiBinary(7)`: move left, move right, move forward, turn left, turn right, attack and use.
    An action is held for `frame_skip` tics of 1/35 s. Use acts on the press.

    ## Observation Space
    A `Dict` of `screen`, uint8 [height, width, 3], and `status`, float32 [4]: health, armour,
    ammunition and the weapon's slot. A quest's `status` also has the blue, yellow and red key.

    ## Rewards
    +10 for the exit, -1 for a death, -1 for a time-out, and otherwise 0.

    ## Episode End
    Terminated by the exit, a death, or a user's map's own script; truncated at `time_limit`. In
    the competition, a death restarts the map. `info["outcome"]` says which.

    ## Arguments
    - `level`: a tier's name, or a list of them to pool.
    - `split`: "train", "validation" or "test".
    - `maps`: a WAD, a folder of them, or a list of these, in place of the split.
    - `skill` (3): 1 to 5.
    - `frame_skip` (4): tics per step.
    - `resolution` ((160, 120)): width and height in pixels.
    - `time_limit` (300; in a quest 600): seconds of game time.
    - `scenario`: "attack", "tool" or "resource", for a short practice episode.
    - `render_mode`: "rgb_array" or "human".

    `reset(options={"map": ...})` picks a map by number or name.

    ## Version History
    - v0: the first version.

    Example:
        >>> with gym.make("StarDoom-Level1-v0") as env:
        ...     env.reset(seed=0)[0]["screen"].shape
        (120, 160, 3)
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": TICS_PER_SECOND / 4}  # noqa: RUF012
    action_layout = DOOM_ACTIONS

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        self.settings = settings = make_settings(**arguments)
        self.maps = settings.maps
        self.game = Game(settings)
        self.observation_space = settings.observation_space()
        self.action_space = DOOM_ACTIONS.space()
        self.metadata = self.metadata | {"render_fps": TICS_PER_SECOND / settings.frame_skip}
        self.render_mode = render_mode
        self._screen = Screen(render_mode, self.metadata["render_fps"])
        self._stepped: GameState | None = None

    @property
    def episode_seed(self) -> int:
        return self.game.seed

    @property
    def states(self) -> tuple[GameState | None, GameState]:
        """What the last step led to, which a reset leaves in place, and the present one."""
        return self._stepped, current(self.game)

    def request_privileges(self, *privileges: str) -> None:
        self.game.request(*privileges)

    def require_reset(self) -> None:
        """Refuse to step until a reset has succeeded."""
        self.game.state = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        self.require_reset()
        options = checks.reset_options(options, "map")
        super().reset(seed=seed)
        state = self.game.reset(*draw_episode(self.maps, self.np_random, options.get("map")))
        if self.render_mode == "human":
            self.render()
        return state.observation(), state.info()

    def step(self, action: Any) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        self._stepped = now = self.game.step(DOOM_ACTIONS.check_one(action))
        if self.render_mode == "human":
            self.render()
        return now.observation(), now.reward, now.terminated, now.truncated, now.info()

    def render(self) -> Any:
        frames = self._screen.present([current(self.game).screen])
        return frames[0] if frames else None

    def close(self) -> None:
        self.game.close()
        self._screen.close()


def current(game: Game) -> GameState:
    if game.state is None:
        raise gym.error.ResetNeeded("there is no frame yet; call reset() first")
    return game.state
