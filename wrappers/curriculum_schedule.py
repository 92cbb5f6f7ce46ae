"""The reward curriculum's config and its stage."""

import os
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, create_model, model_validator

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.config import Config, setting
from doom_hrl_envs.core.files import check_format
from doom_hrl_envs.core.settings_files import read_settings
from doom_hrl_envs.moba.data_files import read_data
from doom_hrl_envs.moba.state import TERMS

RewardConfig: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | None

STAGES = 3
_PROGRESS = "stardoom-curriculum-progress"
_DEFAULTS = read_data("curriculum")


def _term(stage: int, weight: float, factor: float) -> tuple[Any, Any]:
    model = create_model(
        "Term",
        __base__=Config,
        stage=(int, setting(stage, 1, STAGES)),
        weight=(float, setting(weight, -1e6, 1e6)),
        # The bounds keep factor ** seconds finite, even in float32, up to the time limit.
        factor=(float, setting(factor, 0.5, 1.05)),
    )
    return model, Field(default_factory=model)


def _thresholds(name: str) -> Any:
    return Field(tuple(_DEFAULTS[name]), min_length=STAGES - 1, max_length=STAGES - 1)


_TERMS: dict[str, Any] = {name: _term(**_DEFAULTS["terms"][name]) for name in TERMS}
_Terms: Any = create_model("Terms", __base__=Config, **_TERMS)


class _Rewards(Config):
    version: Literal[1]
    advance: Literal["steps", "win_rate", "manual"] = _DEFAULTS["advance"]
    steps: tuple[Annotated[float, setting(..., 0, 1e18)], ...] = _thresholds("steps")
    win_rates: tuple[Annotated[float, setting(..., 0, 1)], ...] = _thresholds("win_rates")
    window: int = setting(_DEFAULTS["window"], 1, 1_000_000)
    terms: _Terms = Field(default_factory=_Terms)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if list(self.steps) != sorted(self.steps):
            raise ValueError(f"steps must not fall; got {list(self.steps)}")
        return self


class _RewardsInCode(_Rewards):
    version: Literal[1] = 1


class _Progress(Config):
    format: str
    version: int
    stage: int = setting(..., 1, STAGES)
    steps: int = setting()
    held: bool
    wins: tuple[bool, ...]


class Schedule:
    """Anything that `config` leaves out keeps its value from the packaged curriculum.toml."""

    def __init__(self, config: RewardConfig, stage: int | None) -> None:
        if isinstance(config, str | os.PathLike):
            path = Path(config).expanduser()
            given = _Rewards.parse(read_settings(path, "reward config"), f"{path}: ")
        else:
            given = _RewardsInCode.parse({} if config is None else config, "config.")
        self._advance, self._window = given.advance, given.window
        self._first_steps, self._win_rates = given.steps, given.win_rates
        terms = [(term.stage, term.weight, term.factor) for _, term in given.terms]
        self._stages, self._weights, self._factors = np.transpose(terms)
        self.stage, self.steps = 1, 0
        self._wins: deque[bool] = deque(maxlen=self._window)
        if stage is not None:
            self.hold(stage)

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
        saved = _Progress.parse(progress, "progress.")
        self.stage, self.steps = saved.stage, saved.steps
        self._wins = deque(saved.wins, maxlen=self._window)
        if saved.held:
            self.hold(self.stage)
