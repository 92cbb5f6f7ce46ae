"""A batch of matches. Every API is a thin adapter around this class."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from gymnasium.error import ResetNeeded

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.config import Config
from doom_hrl_envs.core.contract import POSE
from doom_hrl_envs.core.errors import RunError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.threads import share_out
from doom_hrl_envs.moba.advance import advance
from doom_hrl_envs.moba.catalog import HeroChoice, load_heroes
from doom_hrl_envs.moba.opponents import Opponent
from doom_hrl_envs.moba.report import REPORTS
from doom_hrl_envs.moba.rulebook import Rulebook, load_rules
from doom_hrl_envs.moba.rules import drills
from doom_hrl_envs.moba.rules.lane import UNITS_A_METRE
from doom_hrl_envs.moba.rules.tick import start_match
from doom_hrl_envs.moba.state import DASH, EXTRAS, HERO, MATCH, SIDES
from doom_hrl_envs.moba.subtasks import ACHIEVEMENT_COUNT, DEFAULT_WEIGHTS, NOT_YET

# Below this many matches each, threads cost more than they save.
MATCHES_PER_THREAD = 128
MAX_SEED = 2**63 - 1
MAX_FRAME_SKIP, _LONGEST_REPEAT = 64, 256


class _Options(Config):
    hero: Any = None
    opponent_hero: Any = None
    side: Any = None


class Setup(NamedTuple):
    """What a match is drawn from: the heroes of each seat, and the first seat's sides."""

    heroes: list[np.ndarray]
    opponent_heroes: list[np.ndarray]
    sides: tuple[str, ...]

    @classmethod
    def of(cls, hero: HeroChoice, opponent_hero: HeroChoice, side: str | None) -> "Setup":
        sides = SIDES if side is None else (checks.named("side", side, SIDES),)
        return cls(load_heroes("hero", hero), load_heroes("opponent_hero", opponent_hero), sides)

    def overridden(self, options: Mapping[str, Any] | None) -> "Setup":
        """This set-up with any `hero`, `opponent_hero` and `side` of a reset's options."""
        if not options:
            return self
        given = _Options.parse(options, "options.").model_dump(exclude_unset=True)
        new = Setup.of(given.get("hero"), given.get("opponent_hero"), given.get("side"))
        return Setup(
            new.heroes if "hero" in given else self.heroes,
            new.opponent_heroes if "opponent_hero" in given else self.opponent_heroes,
            new.sides if "side" in given else self.sides,
        )


def match_seed(seed: int | None, generator: np.random.Generator) -> int:
    if seed is None:
        return int(generator.integers(MAX_SEED))
    return checks.whole_number("seed", seed, 0, MAX_SEED)


class Simulator:
    """The caller plays seat 0 of each match, and seat 1 too if there is no `opponent`.

    Results have a row per played seat, match after match.
    """

    def __init__(
        self,
        count: int,
        opponent: Opponent | None,
        threads: int | None = 1,
        rulebook: Rulebook | None = None,
        frame_skip: int = 1,
    ) -> None:
        rulebook = rulebook or load_rules()
        rulebook = rulebook if opponent else rulebook.for_both_sides()
        self.rulebook, self.drill, self.version, self.new_numbers = rulebook
        if opponent:
            opponent.require_fit(self.version)
        self.extras = np.zeros(count, EXTRAS) if self.version.number else None
        self.frame_skip = checks.whole_number("frame_skip", frame_skip, 1, MAX_FRAME_SKIP)
        self.matches = np.zeros(count, MATCH)
        self.opponent = opponent
        self.seats = 1 if opponent else 2
        self.started = np.zeros(count, bool)
        self.memory = np.zeros((count, opponent.memory_size if opponent else 0), np.float32)
        # By side: the tick of each achievement.
        self.achieved = np.full((count, 2, ACHIEVEMENT_COUNT), NOT_YET)
        # Summed over all matches so far, so that a reader misses no step.
        self._intrinsic = np.zeros((count, self.seats, len(DEFAULT_WEIGHTS)))
        self._names = np.empty((count, self.seats, 2), object)
        self._masks = np.ones((count, self.seats, 2 * self.version.buttons), bool)
        self._buttons = np.zeros((count, 2, self.version.buttons), np.int8)
        self._opponent_views = np.zeros((count, 1, self.version.observation_size), np.float32)
        self._opponent_streams = np.zeros(count, np.int64)
        if threads is None:
            most = min(numba.config.NUMBA_NUM_THREADS, core_count())
            threads = min(most, max(count // MATCHES_PER_THREAD, 1))
        self._threads = min(threads, count)
        self._reports: deque[np.ndarray] | None = None

    def start(self, index: int, seed: int, setup: Setup) -> None:
        # Every draw is made even if its result is fixed, so that fixing one leaves the others.
        *streams, hero, opponent_hero, side = np.random.default_rng(seed).integers(2**62, size=5)
        self.matches[index : index + 1].view(np.uint8)[:] = 0
        match = self.matches[index]
        match["seed"] = seed
        match["first_side"] = first = SIDES.index(setup.sides[side % len(setup.sides)])
        for seat, (pool, draw) in enumerate(zip(setup, (hero, opponent_hero), strict=False)):
            team = match["teams"][seat ^ first]
            team["spec"], team["stream"] = pool[draw % len(pool)], streams[seat]
        if self.extras is not None:
            self.extras[index : index + 1].view(np.uint8)[:] = 0
            self.extras["rules"][index : index + 1] = self.new_numbers
        start_match(self.matches, self.extras, index, self.rulebook, self.drill)
        self.memory[index], self.achieved[index] = 0, NOT_YET
        self.adopt(index)

    def adopt(self, index: int) -> None:
        """Take note of a match that has just been started or restored."""
        teams = [self.team(index, seat) for seat in range(2)]
        names = [team["spec"]["name"].decode() for team in teams]
        self._names[index] = [names, names[::-1]][: self.seats]
        self._opponent_streams[index] = teams[1]["stream"]
        self.started[index] = True

    def require_start(self) -> "Simulator":
        if not self.started.all():
            raise ResetNeeded("there is no match yet; call reset() first")
        return self

    def scene(self, index: int) -> tuple[np.void, np.void | None]:
        """All that a picture of a match needs."""
        return self.matches[index], None if self.extras is None else self.extras[index]

    def team(self, index: int, seat: int) -> np.void:
        match = self.matches[index]
        return match["teams"][seat ^ match["first_side"]]

    def look(self, part: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Observations and reports of the matches as they stand. Call it after starting any."""
        observations, reports = self._blank(len(self.matches[part]))
        self._advance(part, 0, observations, reports)
        return self._rows(observations, reports)

    def step(
        self, buttons: np.ndarray, held: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Play `frame_skip` ticks. Finished matches stay as they are, as do `held` ones."""
        paused = (
            np.zeros(0, np.intp) if held is None else np.flatnonzero(held & ~self.matches["over"])
        )
        if len(paused):
            memory, self.matches["over"][paused] = self.memory[paused], True
        self._buttons[:, : self.seats] = buttons.reshape(-1, self.seats, self.version.buttons)
        observations, reports = self._tick()
        for _ in range(self.frame_skip - 1):
            before, (observations, reports) = reports, self._tick()
            for name in ("reward", "terms"):
                reports[name] += before[name]
        if len(paused):
            self.memory[paused], self.matches["over"][paused] = memory, False
            reports["terminated"][paused] = False
        if self._reports is not None:
            self._reports.append(reports.flatten())
        return self._rows(observations, reports)

    def intrinsic_totals(self) -> np.ndarray:
        """Of each sub-task's reward, [rows, sub-tasks]."""
        return self._intrinsic.reshape(-1, len(DEFAULT_WEIGHTS)).copy()

    def steps_of(self, ticks: np.ndarray) -> np.ndarray:
        """The step in which each tick falls."""
        return np.where(ticks < 0, ticks, -(-ticks // self.frame_skip))

    def take_reports(self) -> list[np.ndarray]:
        """Those of each step since the last call. The first call starts the record."""
        taken, self._reports = list(self._reports or ()), deque(maxlen=_LONGEST_REPEAT + 1)
        if len(taken) > _LONGEST_REPEAT:
            raise RunError(f"a wrapper may repeat an action at most {_LONGEST_REPEAT} times")
        return taken

    def poses(self) -> np.ndarray:
        """Each row's hero as a `POSE`, facing the enemy's base."""
        sides = self._sides()
        own, heroes = (np.arange(len(sides))[:, None], sides), self.matches["teams"]["units"]
        poses = np.zeros(sides.shape, POSE)
        poses["angle"], poses["handed"] = np.pi * sides, 1
        for axis in "xy":
            poses[axis] = UNITS_A_METRE * heroes[axis][..., HERO][own]
        return poses.ravel()

    @property
    def scenario(self) -> str | None:
        return list(drills.SECONDS)[self.drill]

    @property
    def time_limit(self) -> float:
        return self.rulebook["time_limit"].item()

    def hero_names(self) -> np.ndarray:
        """Each row's hero and its opponent's, [rows, 2]."""
        return self._names.reshape(-1, 2)

    def action_masks(self) -> np.ndarray:
        return self._masks.reshape(-1, 2 * self.version.buttons).copy()

    def group_masks(self) -> np.ndarray:
        """Which subspaces each choice of `what` uses, [rows, choices, subspaces]."""
        sides = self._sides()
        skills = self.matches["teams"]["spec"]["skills"][np.arange(len(sides))[:, None], sides]
        skills = skills.reshape(sides.size, -1)
        what = self.version.actions.subspaces[0]
        used = np.zeros((sides.size, len(what.choices), len(self.version.actions.subspaces)), bool)
        nothing, attack, casts, heal = 0, 1, slice(2, 5), 5
        used[:, :, 0] = used[:, nothing, 1] = used[:, heal, 1] = used[:, attack, 4] = True
        used[:, casts, 1] = skills["kind"] != DASH
        used[:, casts, 2:5] = skills["range"][..., None] > 0
        used[:, :, 5:] = True
        return used

    def _sides(self) -> np.ndarray:
        """Of each played seat, [matches, seats]."""
        return self.matches["first_side"][:, None] ^ np.arange(self.seats)

    def _tick(self) -> tuple[np.ndarray, np.ndarray]:
        """The opponent chooses anew in every tick, so that `frame_skip` does not weaken it."""
        if self.opponent and not self.opponent.is_divisible:
            self._ask(self.opponent, slice(None))
        observations, reports = self._blank(len(self.matches))

        def step_part(part: slice) -> None:
            if self.opponent and self.opponent.is_divisible:
                self._ask(self.opponent, part)
            self._advance(part, 1, observations[part], reports[part])

        share_out(step_part, len(self.matches), self._threads)
        return observations, reports

    def _rows(self, observations: np.ndarray, reports: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.frame_skip > 1:
            reports["achievements"] = self.steps_of(reports["achievements"])
        return observations.reshape(-1, self.version.observation_size), reports.reshape(-1)

    def _blank(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        rows, size = (count, self.seats), self.version.observation_size
        return np.empty((*rows, size), np.float32), np.empty(rows, REPORTS[self.version.number])

    def _advance(
        self, part: slice, ticks: int, observations: np.ndarray, reports: np.ndarray
    ) -> None:
        views, fields = self._opponent_views[part], self.version.observation
        advance(
            self.matches[part],
            None if self.extras is None else self.extras[part],
            self.rulebook,
            self.drill,
            ticks,
            self._buttons[part],
            (observations, views),
            (observations.view(fields), views.view(fields)),
            reports,
            self._masks[part],
            self._intrinsic[part],
            self.achieved[part],
        )

    def _ask(self, opponent: Opponent, part: slice) -> None:
        ticks = self.matches["tick"][part].copy()
        self._buttons[part, 1] = opponent.act(
            self._opponent_views[part, 0], self._opponent_streams[part], ticks, self.memory[part]
        )
