"""The Doom levels as a Gymnasium env."""

from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.screen import RENDER_MODES, Screen
from doom_hrl_envs.core.specs import PlainSpec
from doom_hrl_envs.doom import saves
from doom_hrl_envs.doom.draws import RESET_OPTIONS, DrawsEpisodes
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.game import Game
from doom_hrl_envs.doom.game_state import GameState, poses_of
from doom_hrl_envs.doom.settings import DoomSettings, make_settings


class DoomEnv(DrawsEpisodes, PlainSpec, gym.Env):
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
    - `level`: a tier's name, or a list of them to pool. With `maps`, and in Freedoom, it may
      name maps instead, such as "MAP07".
    - `tier`: the tier whose rules hold when `level` names maps. Each id sets its own.
    - `split`: "train", "validation" or "test".
    - `maps`: a WAD or PK3, a folder of them, or a list of these, in place of the split.
    - `skill` (3): 1 to 5.
    - `frame_skip` (4): tics per step.
    - `resolution` ((160, 120)): width and height in pixels.
    - `time_limit` (300; a quest and each Freedoom level have their own): seconds of game time.
    - `scenario`: "attack", "tool" or "resource", for a short practice episode.
    - `monsters` (1): the share of the map's monsters that appear, from 0 to 1.
    - `messages` (True; False in Quest1 to Quest3 and Freedoom): whether the game's last message,
      such as which key a door needs, stays written across the frames.
    - `render_mode`: "rgb_array" or "human".

    `reset(options={"map": ...})` picks a map by number or name, and `{"subgoal": k}` starts with a
    quest's first k subgoals done.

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
        options = checks.reset_options(options, *RESET_OPTIONS)
        super().reset(seed=seed)
        state = self.game.reset(self._draw(self.np_random, *map(options.get, RESET_OPTIONS)))
        if self.render_mode == "human":
            self.render()
        return state.observation(), state.info()

    def step(self, action: Any) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        self._stepped = now = self.game.step(DOOM_ACTIONS.check_one(action))
        if self.render_mode == "human":
            self.render()
        return now.observation(), now.reward, now.terminated, now.truncated, now.info()

    def get_state(self) -> saves.State:
        """The episode as it stands, fit for pickle."""
        return state_of(self.game, self.np_random)

    def set_state(self, state: saves.State) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Go on from a `get_state()`. Returns the observation and info, as `reset` does."""
        index, rng, episode = saves.unpack(state, rules_of(self.settings), self.maps)
        now, self.np_random = self.game.load(episode, index), rng
        return now.observation(), now.info()

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """As a batch of one; see `DoomVectorEnv.poses`."""
        return (poses_of([current(self.game)]),) * 2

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


def rules_of(settings: DoomSettings) -> dict[str, Any]:
    return {"game": "ViZDoom"} | settings.rules()


def state_of(game: Game, rng: np.random.Generator) -> saves.State:
    episode = game.save()
    return saves.pack(rules_of(game.settings), current(game).game_map, rng, episode)
