"""Many matches in one call, as a Gymnasium vector env."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.vector_env import NativeVectorEnv
from doom_hrl_envs.moba.catalog import HeroChoice
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.drawing import draw_match
from doom_hrl_envs.moba.opponents import OpponentChoice, load_opponent
from doom_hrl_envs.moba.report import info_columns
from doom_hrl_envs.moba.rulebook import Changes, load_rules
from doom_hrl_envs.moba.saves import restore_matches, save_match
from doom_hrl_envs.moba.screen import RENDER_FPS
from doom_hrl_envs.moba.simulator import MAX_SEED, Setup, Simulator, match_seed

MAX_ENVS = 65_536


class MobaVectorEnv(NativeVectorEnv):
    """Many of `MobaEnv` in one compiled call. It takes that env's arguments too.

    Args:
        num_envs: At most 65,536.
        autoreset_mode: "next_step", "same_step" or "disabled".
        max_episode_steps: Truncates as Gymnasium's `TimeLimit` does.
        threads: By default, one for each core.
        self_play: The caller drives both sides: slots 2n and 2n + 1 play match n.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": RENDER_FPS}  # noqa: RUF012
    action_layout = MOBA_ACTIONS  # an instance has its own version's

    def __init__(
        self,
        num_envs: int = 1,
        *,
        hero: HeroChoice = None,
        opponent: OpponentChoice | None = None,
        opponent_hero: HeroChoice = None,
        side: str | None = None,
        scenario: str | None = None,
        time_limit: float | None = None,
        frame_skip: int = 1,
        rules: Changes = None,
        version: int = 0,
        self_play: bool = False,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        num_envs = checks.whole_number("num_envs", num_envs, 1, MAX_ENVS)
        super().__init__(num_envs, autoreset_mode, max_episode_steps)
        if checks.one_of("self_play", self_play, (False, True)):
            if num_envs % 2:
                raise InputError(f"self_play needs an even num_envs, two per match; got {num_envs}")
            if opponent is not None:
                raise InputError("with self_play the caller drives both sides; leave out opponent")
            other = None
        else:
            other = load_opponent("normal" if opponent is None else opponent, is_batched=True)
        if threads is not None:
            threads = checks.whole_number("threads", threads, 1, 1024)
        # One side of a match cannot stand still while the other moves.
        self.can_hold = not self_play
        self._setup = Setup.of(hero, opponent_hero, side)
        rulebook = load_rules(rules, time_limit, scenario, version)
        count, self.action_layout = self.num_envs // (1 + self_play), rulebook.version.actions
        self._game = Simulator(count, other, threads, rulebook, frame_skip)
        self._final_poses: np.ndarray | None = None
        self.scenario, self.time_limit = self._game.scenario, self._game.time_limit
        self.metadata = self.metadata | {"render_fps": RENDER_FPS / frame_skip}
        self.render_mode = checks.one_of("render_mode", render_mode, (None, "rgb_array"))
        self.single_action_space = self.action_layout.space()
        self.single_observation_space = rulebook.version.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Match n gets `seed + n`, or its first slot's entry in a list of seeds.

        `options` may hold `reset_mask`, and `hero`, `opponent_hero` and `side` for these matches:
        each one value, or a list with an entry per slot.
        """
        with self._resetting(seed, options) as mask:
            chosen, seeds = self._matches_to_reset(mask), self._seeds(seed)
            columns = {
                key: self._per_match(f"options[{key!r}]", value)
                for key, value in (options or {}).items()
                if key != "reset_mask"
            }
            setups = {
                index: self._setup.overridden({key: own[index] for key, own in columns.items()})
                for index in np.flatnonzero(chosen).tolist()
            }
            self._seed_matches(seeds, chosen)
            for index, setup in setups.items():
                self._start(index, seeds[index], setup)
        return self._present()

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        game = self._game.require_start()
        buttons = self.action_layout.check(actions, (self.num_envs,))
        was_over, is_last = self._begin_step()
        observations, reports = game.step(
            buttons, self.held if self.can_hold and self.held.any() else None
        )
        if self._autoreset == AutoresetMode.NEXT_STEP:
            self._restart(was_over[:: game.seats], observations, reports)
        rewards = reports["reward"].copy()
        is_live = ~(was_over | self.held)
        terminated = reports["terminated"] & is_live
        truncated = reports["truncated"] & is_live | is_last
        self._end_step(was_over, ended := terminated | truncated)
        if is_last.any():
            game.matches["over"] |= is_last[:: game.seats]
        final: dict[str, Any] = {}
        self._final_poses = None
        if self._autoreset == AutoresetMode.SAME_STEP and ended.any():
            columns = info_columns(reports.copy(), game.hero_names())
            self._final_poses = game.poses()
            batching.add_finals(final, ended, observations.copy(), columns)
            self._restart(game.matches["over"], observations, reports)
        return observations, rewards, terminated, truncated, self._info(reports) | final

    def action_masks(self) -> np.ndarray:
        """An (off, on) pair per button: whether that value is available, [envs, 2 x buttons]."""
        return self._game.require_start().action_masks()

    def group_masks(self) -> np.ndarray:
        """Which subspaces each choice of `what` uses in these matches, [envs, 7, subspaces]."""
        return self._game.require_start().group_masks()

    def take_reports(self) -> list[np.ndarray]:
        """For `RewardCurriculum`, which must see the steps that a wrapper in between repeats."""
        return self._game.take_reports()

    def intrinsic_totals(self) -> np.ndarray:
        """For `IntrinsicReward`: the sub-tasks' rewards, summed over all steps so far."""
        return self._game.intrinsic_totals()

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """For `GoalConditioned`: where the last step left the heroes, and where they are now."""
        now = self._game.poses()
        return now if self._final_poses is None else self._final_poses, now

    def get_state(self) -> list[dict[str, Any]]:
        """One state per match, each as the single env's."""
        game = self._game.require_start()
        return [save_match(game, index) for index in range(len(game.matches))]

    def set_state(self, states: Sequence[dict[str, Any]]) -> tuple[np.ndarray, dict[str, Any]]:
        """Continue from one state per match. Returns observations and info, like `reset`."""
        count = len(self._game.matches)
        if not isinstance(states, Sequence) or len(states) != count:
            raise InputError(f"set_state needs a list of {count} states, one per match")
        restore_matches(self._game, states)
        matches, seats = self._game.matches, self._game.seats
        self._steps[:] = self._game.steps_of(matches["tick"]).repeat(seats)
        self.is_over[:] = matches["over"].repeat(seats)
        self._seed_matches([None] * count, np.ones(count, bool))
        self._has_failed = False
        return self._present()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        game = self._game.require_start()
        frames = [draw_match(*game.scene(index)) for index in range(len(game.matches))]
        return tuple(frame for frame in frames for _ in range(self._game.seats))

    def _per_match(self, name: str, value: Any) -> list[Any]:
        return batching.per_env(name, value, self.num_envs)[:: self._game.seats]

    def _seed_matches(self, seeds: list[int | None], chosen: np.ndarray) -> None:
        """Both slots of a match share its generator."""
        rngs = self.rngs[:: self._game.seats]
        batching.reseed(rngs, seeds, chosen)
        self.rngs = [rng for rng in rngs for _ in range(self._game.seats)]

    def _start(self, index: int, seed: int | None, setup: Setup) -> None:
        self._game.start(index, match_seed(seed, self.rngs[index * self._game.seats]), setup)

    def _matches_to_reset(self, mask: np.ndarray) -> np.ndarray:
        seats = mask.reshape(-1, self._game.seats)
        if (seats[:, 0] != seats[:, -1]).any():
            raise InputError("with self_play, reset_mask must name both slots of a match")
        if not (seats[:, 0] | self._game.started).all():
            raise InputError("the first reset must include every env; leave out reset_mask")
        return seats[:, 0]

    def _seeds(self, seed: Any) -> list[int | None]:
        count = len(self._game.matches)
        if seed is not None and np.ndim(seed) == 0:
            first = checks.whole_number("seed", seed, 0, MAX_SEED - count)
            return [first + index for index in range(count)]
        return [
            None if entry is None else checks.whole_number("seed", entry, 0, MAX_SEED)
            for entry in self._per_match("seed", seed)
        ]

    def _restart(self, chosen: np.ndarray, observations: np.ndarray, reports: np.ndarray) -> None:
        game = self._game
        for index in np.flatnonzero(chosen).tolist():
            self._start(index, None, self._setup)
            slots = slice(index * game.seats, (index + 1) * game.seats)
            observations[slots], reports[slots] = game.look(slice(index, index + 1))

    def _present(self) -> tuple[np.ndarray, dict[str, Any]]:
        observations, reports = self._game.look()
        return observations, self._info(reports)

    def _info(self, reports: np.ndarray) -> dict[str, Any]:
        columns = info_columns(reports, self._game.hero_names())
        return batching.with_masks(columns, np.ones(self.num_envs, bool))
