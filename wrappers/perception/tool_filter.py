"""Telling a door from a wall, when either fills the view.

From one frame a detector often cannot, and an agent would then press use on a wall for good. A real
door is seen on the way to it, and opens when it is used.
"""

from typing import Any

import numpy as np

from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.signals.layout import DOOR, SWITCH
from doom_hrl_envs.wrappers.perception.detections import FRAME, KIND

# In map units: up against a thing, and on the way to it.
_TOUCHING, _APPROACHING = 48.0, 256.0
# A door needs 28 tics to rise above the player.
_APPROACH_TICS, _OPENING_TICS, _LOOKING_AWAY_TICS = 20, 48, 12
_LONG_AGO, _NO_FRAME = 10_000, -1
TOOL_TIMERS = np.dtype([("since_approach", "i8"), ("since_touch", "i8"), ("since_tried", "i8")])


@inner
def reset_timers(tool_timers: Any) -> None:
    # A player may start in front of a door.
    tool_timers.since_approach, tool_timers.since_touch, tool_timers.since_tried = 0, _LONG_AGO, 0


@inner
def drop_false_tools(
    tool_timers: Any,
    found: np.ndarray,
    distances: np.ndarray,
    tics: int,
    is_pressed: bool,
    looks_blocked: bool,
) -> bool:
    """Take from the frame a touched door or switch that is more likely a wall; True if so."""
    tool_timers.since_approach += tics
    tool_timers.since_touch += tics
    if tool_timers.since_touch > _LOOKING_AWAY_TICS:
        tool_timers.since_tried = 0
    elif tool_timers.since_tried or is_pressed:
        tool_timers.since_tried += tics
    came_from_nowhere = looks_blocked and tool_timers.since_approach > _APPROACH_TICS
    is_wall, has_dropped = came_from_nowhere or tool_timers.since_tried > _OPENING_TICS, False
    for index in range(len(found)):
        box = found[index]
        if not DOOR <= box[KIND] <= SWITCH:
            continue
        if distances[index] < _TOUCHING:
            tool_timers.since_touch = 0
            if is_wall:
                box[FRAME], has_dropped = _NO_FRAME, True
        elif distances[index] < _APPROACHING:
            tool_timers.since_approach = 0
    return has_dropped
