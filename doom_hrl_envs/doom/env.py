"""The Doom levels as a Gymnasium env."""

from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs import checks
from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.game import Game, Moment, draw_episode, make_rules
from doom_hrl_envs.screen import RENDER_MODES, Screen
from doom_hrl_envs.specs import PlainSpec


class DoomEnv(PlainSpec, gym.Env):
    """Reach the exit of a Doom map. `docs/environments.md` lists the arguments."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": TICS_PER_SECOND / 4}  # noqa: RUF012
    action_layout = DOOM_ACTIONS

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        self.rules = rules = make_rules(**arguments)
        self.maps = rules.maps
        self.game = Game(rules)
        self.observation_space = rules.observation_space()
        self.action_space = DOOM_ACTIONS.space()
        self.metadata = self.metadata | {"render_fps": TICS_PER_SECOND / rules.frame_skip}
        self.render_mode = render_mode
        self._screen = Screen(render_mode, self.metadata["render_fps"])
        self._stepped: Moment | None = None

    @property
    def episode_seed(self) -> int:
        return self.game.seed

    @property
    def moments(self) -> tuple[Moment | None, Moment]:
        """What the last step led to, which a reset leaves in place, and the present one."""
        return self._stepped, current(self.game)

    def request_privileges(self, *privileges: str) -> None:
        self.game.request(*privileges)

    def require_reset(self) -> None:
        """Refuse to step until a reset has succeeded."""
        self.game.moment = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        self.require_reset()
        options = checks.reset_options(options, "map")
        super().reset(seed=seed)
        moment = self.game.reset(*draw_episode(self.maps, self.np_random, options.get("map")))
        if self.render_mode == "human":
            self.render()
        return moment.observation(), moment.info()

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


def current(game: Game) -> Moment:
    if game.moment is None:
        raise gym.error.ResetNeeded("there is no frame yet; call reset() first")
    return game.moment
