"""One match against an opponent, as a Gymnasium env."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from doom_hrl_envs.core.specs import PlainSpec
from doom_hrl_envs.moba.catalog import HeroChoice
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.opponents import OpponentChoice, load_opponent
from doom_hrl_envs.moba.report import single_info
from doom_hrl_envs.moba.rulebook import Changes, load_rules
from doom_hrl_envs.moba.saves import restore_matches, save_match
from doom_hrl_envs.moba.screen import RENDER_FPS, RENDER_MODES, Screen
from doom_hrl_envs.moba.simulator import Setup, Simulator, match_seed


class MobaEnv(PlainSpec, gym.Env[np.ndarray, np.ndarray]):
    """One side of a 1v1 MOBA against an opponent: `StarMOBA-1v1-v0` and `-v1`.

    ## Description
    Push one lane with waves of minions, and destroy the enemy's tower and then its crystal.

    ## Action Space
    `MultiBinary(26)` in the subspaces what, move, aim_direction, aim_distance and target, as
    `MOBA_ACTIONS` names them. A step is 0.25 s. `action_masks()` says what is available.

    ## Observation Space
    float32 [339], the same view for either side. `named` gives its fields by name.

    ## Rewards
    +1 for a win, -1 for a loss, and otherwise 0. `RewardCurriculum` gives dense ones.

    ## Episode End
    Terminated when a crystal falls; truncated as a draw after 15 minutes, which are 3,600 steps.

    ## Arguments
    - `hero`, `opponent_hero`: a name from `ALL_HEROES`, a hero file, or a list or "all" to draw
      from; by default one of the four `HEROES`.
    - `opponent` ("normal"): a bot, a shipped policy, an `.onnx` policy, or a function.
    - `side`: "blue" or "red"; by default drawn.
    - `scenario`: a short drill in place of the match: "last_hit", "duel" or "siege".
    - `time_limit` (900, or the drill's): seconds until a draw.
    - `frame_skip` (1): ticks of 0.25 s for which an action is held.
    - `rules`: changes to the numbers of `data/game.toml`, as a dict.
    - `version` (0, or the id's): of the game.
    - `render_mode`: "rgb_array" or "human".

    ## Version History
    - v1: adds jungle camps, an objective and a choice of item builds, and says what each skill
      does. It has the 31 buttons of `MOBA_ACTIONS_V1` and 550 values, which begin with v0's.
    - v0: the first version.

    Example:
        >>> gym.make("StarMOBA-1v1-v0", hero="shade").reset(seed=0)[1]["hero"]
        'shade'
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    action_layout = MOBA_ACTIONS  # an instance has its own version's

    def __init__(
        self,
        *,
        hero: HeroChoice = None,
        opponent: OpponentChoice = "normal",
        opponent_hero: HeroChoice = None,
        side: str | None = None,
        scenario: str | None = None,
        time_limit: float | None = None,
        frame_skip: int = 1,
        rules: Changes = None,
        version: int = 0,
        render_mode: str | None = None,
    ) -> None:
        self._setup = Setup.of(hero, opponent_hero, side)
        other = load_opponent(opponent, is_batched=False)
        rulebook = load_rules(rules, time_limit, scenario, version)
        self._game = Simulator(1, other, 1, rulebook, frame_skip)
        self.action_layout = rulebook.version.actions
        self.scenario, self.time_limit = self._game.scenario, self._game.time_limit
        self.metadata = self.metadata | {"render_fps": RENDER_FPS / frame_skip}
        self._screen = Screen(render_mode)
        self.render_mode = render_mode
        self.action_space = self.action_layout.space()
        self.observation_space = rulebook.version.observation_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may set `hero`, `opponent_hero` and `side` for this match."""
        self._game.started[:] = False
        setup, drawn = self._setup.overridden(options), match_seed(seed, self.np_random)
        super().reset(seed=None if seed is None else drawn)
        self._game.start(0, drawn, setup)
        return self._present(*self._game.look())

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._game.require_start().matches[0]["over"]:
            raise ResetNeeded("the match is over; call reset() before step()")
        observations, reports = self._game.step(self.action_layout.check(action))
        observation, info = self._present(observations, reports)
        ending = reports[0]
        terminated, truncated = bool(ending["terminated"]), bool(ending["truncated"])
        return observation, float(ending["reward"]), terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """An (off, on) pair per button: whether that value is available."""
        return self._game.require_start().action_masks()[0]

    def group_masks(self) -> np.ndarray:
        """Which subspaces each choice of `what` uses in this match, [7, subspaces]."""
        return self._game.require_start().group_masks()[0]

    def take_reports(self) -> list[np.ndarray]:
        """For `RewardCurriculum`, which must see the steps that a wrapper in between repeats."""
        return self._game.take_reports()

    def intrinsic_totals(self) -> np.ndarray:
        """For `IntrinsicReward`: the sub-tasks' rewards, summed over all steps so far."""
        return self._game.intrinsic_totals()

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """For `GoalConditioned`: where the last step left the hero, and where it is now."""
        return (now := self._game.poses()), now

    def get_state(self) -> dict[str, Any]:
        """The match as it stands, fit for `json.dump`."""
        return save_match(self._game.require_start(), 0)

    def set_state(self, state: dict[str, Any]) -> tuple[np.ndarray, dict[str, Any]]:
        """Continue from a `get_state()`. Returns the observation and info, like `reset`."""
        restore_matches(self._game, [state])
        return self._present(*self._game.look())

    def render(self) -> Any:
        return self._screen.render(*self._game.require_start().scene(0))

    def close(self) -> None:
        self._screen.close()

    def _present(
        self, observations: np.ndarray, reports: np.ndarray
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._screen.show(*self._game.scene(0))
        return observations[0], single_info(reports[0], self._game.hero_names()[0])
