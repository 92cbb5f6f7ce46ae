"""Both sides of one match, as a PettingZoo `ParallelEnv`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector.utils import concatenate
from pettingzoo import ParallelEnv

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.catalog import HeroChoice, load_heroes
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.layout import BOUND
from doom_hrl_envs.moba.report import single_info
from doom_hrl_envs.moba.rulebook import Changes, load_rules
from doom_hrl_envs.moba.saves import restore_matches, save_match
from doom_hrl_envs.moba.screen import RENDER_FPS, RENDER_MODES, Screen
from doom_hrl_envs.moba.simulator import Setup, Simulator, match_seed
from doom_hrl_envs.moba.state import SIDES

Observations = dict[str, np.ndarray]
Infos = dict[str, dict[str, Any]]


class _Buttons(spaces.MultiBinary):
    """Stable-Baselines3 gives buttons as floats, which SuperSuit cannot stack into int8."""


@concatenate.register(_Buttons)
def _stack(space: _Buttons, items: Iterable[Any], out: np.ndarray) -> np.ndarray:
    stacked = np.stack(list(items))
    if not np.can_cast(stacked.dtype, out.dtype, "same_kind"):
        return stacked
    out[:] = stacked
    return out


class MobaParallelEnv(ParallelEnv):
    """Both sides of `MobaEnv`, with its spaces, rewards and ends, as agents "blue" and "red".

    Args:
        blue_hero: As `MobaEnv`'s `hero`.
        red_hero: The same.
        scenario: "duel" for that drill.
        time_limit: As in `MobaEnv`, as are `frame_skip`, `rules` and `version`.
        render_mode: "rgb_array" or "human".

    Example:
        >>> observations, infos = MobaParallelEnv(blue_hero="cinder").reset(seed=0)
        >>> observations["red"].shape, infos["blue"]["hero"]
        ((339,), 'cinder')
    """

    metadata = {  # noqa: RUF012
        "name": "StarMOBA-1v1-v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
    }
    action_layout = MOBA_ACTIONS  # an instance has its own version's

    def __init__(
        self,
        *,
        blue_hero: HeroChoice = None,
        red_hero: HeroChoice = None,
        scenario: str | None = None,
        time_limit: float | None = None,
        frame_skip: int = 1,
        rules: Changes = None,
        version: int = 0,
        render_mode: str | None = None,
    ) -> None:
        heroes = load_heroes("blue_hero", blue_hero), load_heroes("red_hero", red_hero)
        self._setup = Setup(*heroes, SIDES[:1])
        rulebook = load_rules(rules, time_limit, scenario, version)
        self._game, played = Simulator(1, None, 1, rulebook, frame_skip), rulebook.version
        self.action_layout = played.actions
        self.scenario, self.time_limit = self._game.scenario, self._game.time_limit
        self.metadata = self.metadata | {
            "name": played.env_id,
            "render_fps": RENDER_FPS / frame_skip,
        }
        # Made by the first seed, so that copies of an unseeded env draw different matches.
        self._generator: np.random.Generator | None = None
        self._screen = Screen(render_mode)
        self.render_mode = render_mode
        self.possible_agents = list(SIDES)
        self.agents: list[str] = []
        self.observation_spaces = {agent: played.observation_space() for agent in SIDES}
        self.action_spaces = {agent: _Buttons(played.buttons) for agent in SIDES}
        self.state_space = spaces.Box(-BOUND, BOUND, (2 * played.observation_size,), np.float32)

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[checks.one_of("agent", agent, SIDES)]

    def action_space(self, agent: str) -> spaces.MultiBinary:
        return self.action_spaces[checks.one_of("agent", agent, SIDES)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """`options` is ignored, as PettingZoo's checker demands of unknown ones."""
        self.agents = []
        drawn = match_seed(seed, self._generator or np.random.default_rng())
        if seed is not None:
            self._generator = np.random.default_rng(drawn)
        self._game.start(0, drawn, self._setup)
        return self._present(*self._game.look())

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            raise ResetNeeded("no match is running; call reset() before step()")
        if not isinstance(actions, Mapping) or set(actions) != set(SIDES):
            got = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise InputError(f"actions must be a dict with the keys 'blue' and 'red'; got {got}")
        buttons = np.stack([self.action_layout.check(actions[agent]) for agent in self._seating()])
        rows, reports = self._game.step(buttons)
        observations, infos = self._present(rows, reports)
        return (
            observations,
            self._by_agent(reports["reward"].tolist()),
            self._by_agent(reports["terminated"].tolist()),
            self._by_agent(reports["truncated"].tolist()),
            infos,
        )

    def state(self) -> np.ndarray:
        """For a centralised critic: blue's observation and then red's, as one vector."""
        self._game.require_start()
        return np.concatenate(list(self._by_agent(self._views).values()))

    def action_masks(self) -> dict[str, np.ndarray]:
        """For each agent, an (off, on) pair per button: whether that value is available."""
        return self._by_agent(self._game.require_start().action_masks())

    def group_masks(self) -> dict[str, np.ndarray]:
        """For each agent, which subspaces each choice of `what` uses, [7, subspaces]."""
        return self._by_agent(self._game.require_start().group_masks())

    def intrinsic_totals(self) -> np.ndarray:
        """For `IntrinsicReward`: blue's and red's sub-task rewards, summed over all steps."""
        return np.stack(list(self._by_agent(self._game.intrinsic_totals()).values()))

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """For `GoalConditioned`: blue's and red's, after the last step and now."""
        return (now := np.array(list(self._by_agent(self._game.poses()).values()))), now

    def get_state(self) -> dict[str, Any]:
        """The match as it stands, fit for `json.dump`."""
        return save_match(self._game.require_start(), 0)

    def set_state(self, state: dict[str, Any]) -> tuple[Observations, Infos]:
        """Continue from a `get_state()`. Returns observations and infos, like `reset`."""
        restore_matches(self._game, [state])
        return self._present(*self._game.look())

    def render(self) -> np.ndarray | None:
        return self._screen.render(*self._game.require_start().scene(0))

    def close(self) -> None:
        self._screen.close()

    def _seating(self) -> tuple[str, ...]:
        # A state that the single env saved may have red in the first seat.
        return SIDES[::-1] if self._game.matches[0]["first_side"] else SIDES

    def _by_agent(self, rows: Any) -> dict[str, Any]:
        return {agent: rows[self._seating().index(agent)] for agent in SIDES}

    def _present(self, observations: np.ndarray, reports: np.ndarray) -> tuple[Observations, Infos]:
        match = self._game.matches[0]
        self.agents = [] if match["over"] else list(SIDES)
        self._screen.show(*self._game.scene(0))
        self._views = observations.copy()
        # As `MultiBinary.sample` takes it: 0 keeps a button up, and 2 leaves it free.
        masks = 2 * self._game.action_masks()[:, 1::2].astype(np.int8)
        infos = [
            single_info(report, heroes) | {"action_mask": mask}
            for report, heroes, mask in zip(reports, self._game.hero_names(), masks, strict=True)
        ]
        return self._by_agent(observations), self._by_agent(infos)
