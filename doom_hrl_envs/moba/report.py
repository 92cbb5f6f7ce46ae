"""What a step tells a player besides the observation: reward, flags, masks and `info`."""

from typing import Any

import numpy as np

from doom_hrl_envs.moba.controls import BUTTONS, NEW_BUTTONS
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.scoring import TERM_COUNT
from doom_hrl_envs.moba.state import OUTCOMES, SIDES, TERMS, TICK, Match, TeamExtras, record
from doom_hrl_envs.moba.subtasks import ACHIEVEMENT_COUNT, ACHIEVEMENTS

_COUNTS = ("seed", "level", "kills", "deaths", "last_hits", "skill_hits", "combos")
_NEW_COUNTS = ("camps", "objectives")
_WIN, _WON = TERMS.index("win"), OUTCOMES.index("win")
_OUTCOME_NAMES, _SIDE_NAMES = np.array(OUTCOMES, dtype=object), np.array(SIDES, dtype=object)

# By version.
REPORTS = [
    record(
        ("terms", "f8", (TERM_COUNT,)),
        ("achievements", "i8", (ACHIEVEMENT_COUNT,)),
        flags="terminated truncated",
        ints=" ".join(("outcome", "side", *counts)),
        floats="reward seconds gold",
    )
    for counts in (_COUNTS, _COUNTS + _NEW_COUNTS)
]


@rule
def report(out: Any, masks: np.ndarray, match: Match, side: int, achieved: np.ndarray) -> None:
    """Fill one of `REPORTS` and the "on" half of the (off, on) masks."""
    team = match.teams[side]
    out.terminated, out.truncated = match.over and not match.timed_out, match.timed_out
    out.seed, out.side, out.seconds = match.seed, side, match.tick * TICK
    out.reward, out.outcome = team.terms[_WIN], team.outcome
    out.level, out.gold, out.last_hits = team.level, team.gold, team.last_hits
    out.kills, out.deaths = team.kills, team.deaths
    out.skill_hits, out.combos = team.skill_hits, team.combos
    for term in range(TERM_COUNT):
        out.terms[term] = team.terms[term]
    for index in range(ACHIEVEMENT_COUNT):
        out.achievements[index] = achieved[index]
    for button in range(BUTTONS):
        masks[2 * button + 1] = team.available[button]


@rule
def report_extras(out: Any, masks: np.ndarray, own: TeamExtras) -> None:
    out.camps, out.objectives = own.camps, own.objectives
    for button in range(NEW_BUTTONS):
        masks[2 * (BUTTONS + button) + 1] = own.available[button]


def _numbers(report: np.dtype) -> tuple[str, ...]:
    return ("seconds", "gold", *_COUNTS, *(_NEW_COUNTS if "camps" in (report.fields or ()) else ()))


def single_info(entry: np.void, heroes: np.ndarray) -> dict[str, Any]:
    """`heroes` holds the names of the player's hero and of the opponent's."""
    values: dict[str, Any] = dict(zip(entry.dtype.names or (), entry.item(), strict=True))
    return {
        "outcome": OUTCOMES[values["outcome"]],
        "is_success": values["outcome"] == _WON,
        "side": SIDES[values["side"]],
        "hero": heroes[0],
        "opponent_hero": heroes[1],
        **{key: values[key] for key in _numbers(entry.dtype)},
        "terms": dict(zip(TERMS, values["terms"].tolist(), strict=True)),
        "achievements": dict(zip(ACHIEVEMENTS, values["achievements"].tolist(), strict=True)),
    }


def info_columns(reports: np.ndarray, heroes: np.ndarray) -> dict[str, Any]:
    """As `single_info`, with an array under each key."""
    return {
        "outcome": _OUTCOME_NAMES[reports["outcome"]],
        "is_success": reports["outcome"] == _WON,
        "side": _SIDE_NAMES[reports["side"]],
        "hero": heroes[:, 0].copy(),
        "opponent_hero": heroes[:, 1].copy(),
        **{key: reports[key] for key in _numbers(reports.dtype)},
        "terms": dict(zip(TERMS, reports["terms"].T, strict=True)),
        "achievements": dict(zip(ACHIEVEMENTS, reports["achievements"].T, strict=True)),
    }
