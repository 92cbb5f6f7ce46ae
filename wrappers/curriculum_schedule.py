"""The reward curriculum's config and its stage, shared by the single and the vector wrapper."""

import os
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from doom_hrl_envs import checks
from doom_hrl_envs.files import check_format
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.state import TERMS
from doom_hrl_envs.moba.tables import DATA, Table, read_table, versioned_table
from doom_hrl_envs.wrappers.stack import find_shared, require_arrays

Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | None

STAGES = 3
_FIELDS = ("advance", "steps", "win_rates", "window", "terms")
_TERM_FIELDS = ("stage", "weight", "factor")
_PROGRESS = "stardoom-curriculum-progress"


def _thresholds(config: Table, defaults: Table, key: str) -> list[Any]:
    return config.entries(key, STAGES - 1, STAGES - 1, defaults.value(key))


class Schedule:
    """Anything that `config` leaves out keeps its value from the packaged curriculum.toml."""

    def __init__(self, config: Config, stage: int | None) -> None:
        defaults = read_table(DATA / "curriculum.toml", "reward config", _FIELDS)
        if isinstance(config, str | os.PathLike):
            given = read_table(config, "reward config", _FIELDS)
        else:
            given = versioned_table({} if config is None else config, "config.", _FIELDS, 1)
        self._read_advance(given, defaults)
        self._read_terms(given.table("terms", TERMS, {}), defaults.value("terms"))
        self.stage, self.steps = 1, 0
        self._wins: deque[bool] = deque(maxlen=self._window)
        if stage is not None:
            self.hold(stage)

    def _read_advance(self, given: Table, defaults: Table) -> None:
        ways = ("steps", "win_rate", "manual")
        self._advance = given.choice("advance", ways, defaults.value("advance"))
        self._window = given.whole("window", 1, 1_000_000, defaults.value("window"))
        self._win_rates = [
            checks.number(f"{given.where}win_rates", rate, 0, 1)
            for rate in _thresholds(given, defaults, "win_rates")
        ]
        self._first_steps = [
            checks.number(f"{given.where}steps", steps, 0, 1e18)
            for steps in _thresholds(given, defaults, "steps")
        ]
        if self._first_steps != sorted(self._first_steps):
            raise ValueError(f"{given.where}steps must not fall; got {given.value('steps')}")

    def _read_terms(self, given: Table, defaults: dict[str, Any]) -> None:
        terms = [(given.table(name, _TERM_FIELDS, {}), defaults[name]) for name in TERMS]
        self._stages = np.array([t.whole("stage", 1, STAGES, d["stage"]) for t, d in terms])
        self._weights = np.array([t.number("weight", -1e6, 1e6, d["weight"]) for t, d in terms])
        # The bounds keep factor ** seconds finite, even in float32, up to the time limit.
        self._factors = np.array([t.number("factor", 0.5, 1.05, d["factor"]) for t, d in terms])

    def hold(self, stage: int) -> None:
        self.stage, self._advance = checks.whole_number("stage", stage, 1, STAGES), "manual"

    def weigh(self, info: Mapping[str, Any]) -> np.ndarray:
        """Each term's reward for a step, [terms] or [envs, terms]."""
        amounts = np.array([info["terms"][name] for name in TERMS]).T
        return self.weigh_reports({"terms": amounts, "seconds": info["seconds"]})

    def weigh_reports(self, reports: Any) -> np.ndarray:
        scales = np.exp(np.multiply.outer(reports["seconds"], np.log(self._factors)))
        return reports["terms"] * scales * (self._weights * (self._stages <= self.stage))

    def count(self, steps: int, outcomes: Iterable[str]) -> None:
        """Take note of steps played and of matches that ended, and move on if it is time."""
        self.steps += steps
        self._wins.extend(outcome == "win" for outcome in outcomes)
        if self._advance == "steps":
            self.stage = 1 + sum(self.steps >= first for first in self._first_steps)
        elif self._advance == "win_rate" and self.stage < STAGES:
            is_full = len(self._wins) == self._window
            if is_full and sum(self._wins) / self._window >= self._win_rates[self.stage - 1]:
                self.stage += 1
                self._wins.clear()

    def save(self) -> dict[str, Any]:
        return {
            "format": _PROGRESS,
            "version": 1,
            "stage": self.stage,
            "steps": self.steps,
            "held": self._advance == "manual",
            "wins": [bool(win) for win in self._wins],
        }

    def restore(self, progress: Mapping[str, Any]) -> None:
        check_format(progress, _PROGRESS, 1, Path("the progress"))
        table = Table(progress, "progress.", None)
        self.stage, self.steps = table.whole("stage", 1, STAGES), table.whole("steps", 0, 2**63)
        self._wins = deque(table.entries("wins", 0, 1_000_000), maxlen=self._window)
        if table.value("held"):
            self.hold(self.stage)


class StagedReward:
    """What both `RewardCurriculum` wrappers offer besides `reset` and `step`."""

    def _begin(self, env: Any, config: Config, stage: int | None) -> None:
        require_arrays(env, "RewardCurriculum")
        if find_shared(env, "action_layout") != MOBA_ACTIONS:
            raise TypeError(f"RewardCurriculum needs a StarMOBA env; got {env}")
        self._schedule, self._base = Schedule(config, stage), env.unwrapped
        self._repeats()

    def _repeats(self) -> tuple[Any, int]:
        """The rewards of the game steps that a repeating wrapper has left out of `info`.

        They are [envs, terms], or 0. Also how many such steps there were.
        """
        if hasattr(self._base, "take_reports"):
            skipped = self._base.take_reports()[:-1]
            return sum(map(self._schedule.weigh_reports, skipped)), sum(map(len, skipped))
        by_env = [reports[:-1] for reports in self._base.call("take_reports")]
        nothing = np.zeros((1, len(TERMS)))
        terms = [sum(map(self._schedule.weigh_reports, own), nothing) for own in by_env]
        return np.concatenate(terms), sum(map(len, by_env))

    @property
    def stage(self) -> int:
        """1, 2 or 3. Setting it also stops it from advancing by itself."""
        return self._schedule.stage

    @stage.setter
    def stage(self, stage: int) -> None:
        self._schedule.hold(stage)

    def get_progress(self) -> dict[str, Any]:
        """The stage and its counters, fit for `json.dump`."""
        return self._schedule.save()

    def set_progress(self, progress: Mapping[str, Any]) -> None:
        self._schedule.restore(progress)
