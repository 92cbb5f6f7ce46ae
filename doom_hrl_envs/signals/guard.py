"""The wall-dash guard: a turn by a random angle, in place of walking on into a wall."""

import numpy as np

from doom_hrl_envs.core.actions import MOVE_FORWARD, TURN_LEFT, TURN_RIGHT
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.signals.layout import NEARNESS, RECORD, TOOL_NEARNESS
from doom_hrl_envs.signals.rng import uniform

MIN_DEGREES, MAX_DEGREES = 45.0, 180.0
# A held turn button turns this much a tic, and half as much in its first five tics.
_DEGREES_PER_TIC, _TICS_LOST = 3.515625, 2.5
GUARD = np.dtype([("rng", "u8"), ("tics_left", "f8"), ("button", "i8")])


@inner
def guard_buttons(
    guards: np.ndarray,
    vectors: np.ndarray,
    buttons: np.ndarray,
    tics: int,
    chance: float,
    is_guarded: np.ndarray,
) -> None:
    """Replace the motion buttons of each env that is turning. Attack and use stay as they are.

    `vectors` are the awareness that the buttons were chosen from.
    """
    for index in range(len(guards)):
        guard, seen = guards[index], vectors[index].view(RECORD)[0]
        is_dashing = guard.tics_left <= 0 < min(seen.wall_dash[0], buttons[index, MOVE_FORWARD])
        if max(seen.door[NEARNESS], seen.switch[NEARNESS]) >= TOOL_NEARNESS:
            guard.tics_left = 0
        elif is_dashing and (chance == 1 or uniform(guard) < chance):
            degrees = MIN_DEGREES + uniform(guard) * (MAX_DEGREES - MIN_DEGREES)
            guard.tics_left = degrees / _DEGREES_PER_TIC + _TICS_LOST
            guard.button = TURN_LEFT if uniform(guard) < 0.5 else TURN_RIGHT
        is_guarded[index] = guard.tics_left > 0
        if is_guarded[index]:
            guard.tics_left -= tics
            for button in range(TURN_RIGHT + 1):
                buttons[index, button] = button == guard.button


def restart_guards(guards: np.ndarray, chosen: np.ndarray, episode_seeds: np.ndarray) -> None:
    guards["tics_left"][chosen] = 0
    # Inverted, as the sketch draws from the stream of the seed itself.
    guards["rng"][chosen] = ~episode_seeds[chosen].astype(np.uint64)
