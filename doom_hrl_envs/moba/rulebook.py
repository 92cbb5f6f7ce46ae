"""The game's numbers as kernels take them, with a user's changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, create_model

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.config import Config, setting
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba import state
from doom_hrl_envs.moba.controls import BUILDS
from doom_hrl_envs.moba.data_files import fill, read_data
from doom_hrl_envs.moba.rules import drills
from doom_hrl_envs.moba.state import TICK
from doom_hrl_envs.moba.versions import Version, numbered

MAX_SECONDS = 7200
Changes = Mapping[str, Any] | None
# The game divides by these, or counts them in ticks.
_ABOVE_ZERO = (
    *("first_wave", "wave_period", "level_cost", "recall_seconds", "heal_cooldown"),
    *("pack_seconds", "kill_credit_seconds", "health", "period", "reach", "radius"),
    *("anger_seconds", "shop_seconds", "first", "respawn"),
)
_SHARES = ("_share", "_regeneration", "_damage")


class Rulebook(NamedTuple):
    """`numbers` is an array of one record, and `drill` a code from `rules/drills.py`.

    `new_numbers` are version 1's, likewise.
    """

    numbers: np.ndarray
    drill: int
    version: Version
    new_numbers: np.ndarray | None

    def for_both_sides(self) -> "Rulebook":
        if self.drill not in (drills.MATCH, drills.DUEL):
            raise InputError("with two players the only scenario is 'duel'; the others have one")
        return self


def load_rules(
    changes: Changes = None,
    time_limit: float | None = None,
    scenario: str | None = None,
    version: int = 0,
) -> Rulebook:
    chosen = numbered(version)
    names = list(drills.SECONDS)
    drill = 0 if scenario is None else names.index(checks.named("scenario", scenario, names[1:]))
    time_limit = drills.SECONDS[names[drill]] if time_limit is None else time_limit
    game, rulebook = read_data("game"), np.zeros(1, state.RULES)
    fill(rulebook[0], game["rules"])
    if time_limit is not None:
        rulebook["time_limit"] = checks.number("time_limit", time_limit, TICK, MAX_SECONDS)
    if drill == drills.DUEL:
        rulebook["first_wave"] = 2 * MAX_SECONDS
    own = {} if changes is None else _checked(changes, chosen)
    new_numbers = _new_numbers(own) if chosen.number else None
    for kind, name in enumerate(state.UNIT_KINDS):
        fill(rulebook[0]["units"][kind], game["units"][name] | own.pop(name, {}))
    fill(rulebook[0], own)
    return Rulebook(rulebook, drill, chosen, new_numbers)


def _new_numbers(changes: dict[str, Any]) -> np.ndarray:
    """Takes its own out of `changes`."""
    data, numbers = read_data("v1"), np.zeros(1, state.EXTRA_RULES)
    fill(numbers[0], {key: changes.pop(key, value) for key, value in data["rules"].items()})
    for record, name in zip(numbers[0]["monsters"], state.MONSTER_KINDS, strict=True):
        fill(record, data["monsters"][name] | changes.pop(name, {}))
    items = [item for build in BUILDS[1:] for item in data["builds"][build]]
    for record, name in zip(numbers[0]["builds"], items, strict=True):
        stats = dict(read_data("game")["items"][name])
        record["cost"] = stats.pop("cost")
        fill(record["stats"], stats)
    return numbers


def _checked(changes: Any, version: Version) -> dict[str, Any]:
    game, new = read_data("game"), read_data("v1")
    fields = _fields({key: value for key, value in game["rules"].items() if key != "time_limit"})
    fields["siege_every"] = (int, setting(1, 1, 1000))
    if version.number:
        fields |= _fields(new["rules"]) | {"boosted_waves": (int, setting(0, 0, 100))}
    for name, numbers in (game["units"] | (new["monsters"] if version.number else {})).items():
        # A hero's health is in its own file.
        own = {key: value for key, value in numbers.items() if (name, key) != ("hero", "health")}
        unit = create_model(name, __base__=Config, **_fields(own))
        fields[name] = (unit, Field(default_factory=unit))
    rules = create_model("Rules", __base__=Config, **fields).parse(changes, "rules.")
    given = rules.model_dump(exclude_unset=True)
    for key in ("first_wave", "wave_period"):
        if given.get(key, 0) % TICK:
            raise InputError(f"rules.{key} must be a multiple of {TICK} s; got {given[key]}")
    return given


def _fields(numbers: dict[str, float]) -> dict[str, Any]:
    return {
        key: (float, setting(value, TICK * (key in _ABOVE_ZERO), _most(key)))
        for key, value in numbers.items()
    }


def _most(key: str) -> float:
    return 1 if key.endswith(_SHARES) else 100_000
