"""The kernel that steps a batch."""

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.moba.observe import observe
from doom_hrl_envs.moba.report import report, report_extras
from doom_hrl_envs.moba.rules.tick import extras_of, play_tick
from doom_hrl_envs.moba.subtasks import note_achievements, pay_subtasks, standing


@kernel(_nrt=False)
def advance(
    matches: np.ndarray,
    all_extras: np.ndarray | None,
    rulebook: np.ndarray,
    drill: int,
    ticks: int,
    buttons: np.ndarray,
    flat: tuple[np.ndarray, np.ndarray],
    fields: tuple[np.ndarray, np.ndarray],
    reports: np.ndarray,
    masks: np.ndarray,
    intrinsic: np.ndarray,
    achieved: np.ndarray,
) -> None:
    """Play `ticks` ticks (0 or 1) of each match, then describe it.

    Arrays are [matches, seats, ...]. `flat` holds the observations of the caller's seats and those
    of the opponent's, and `fields` their named views. A large batch does not fit the processor's
    cache, so each match is finished before the next is touched. `achieved` is by side, not by seat.
    """
    rules, seats = rulebook[0], reports.shape[1]
    for index in range(len(matches)):
        match, extras = matches[index], extras_of(all_extras, index)
        if ticks:
            before = standing(match.teams[0]), standing(match.teams[1])
            play_tick(match, buttons[index], rules, drill, extras)
            for seat in range(seats):
                side = seat ^ match.first_side
                pay_subtasks(intrinsic[index, seat], match, side, before[side], before[1 - side])
        for seat in range(2):
            side = seat ^ match.first_side
            whose, row = divmod(seat, seats)
            view = fields[whose][index, row, 0]
            observe(flat[whose][index, row], view, match, side, rules, extras)
            note_achievements(achieved[index, side], match, side)
            if seat < seats:
                report(reports[index, seat], masks[index, seat], match, side, achieved[index, side])
                if all_extras is not None:
                    report_extras(reports[index, seat], masks[index, seat], extras.teams[side])
