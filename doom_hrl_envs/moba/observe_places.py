"""The scales and the frame of an observation. `team.sign` gives both sides the same view."""

from typing import Any

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.layout import COUNT, DEFENCE, METRES, POINTS, SECONDS
from doom_hrl_envs.moba.rules.lane import length
from doom_hrl_envs.moba.state import HERO, Team

# Multiplying is several times faster than dividing, and observing does little else.
PER_METRE, PER_POINT, PER_SECOND = 1 / METRES, 1 / POINTS, 1 / SECONDS
PER_DEFENCE, PER_COUNT = 1 / DEFENCE, 1 / COUNT


@rule
def see_place(out: Any, team: Team, x: float, y: float) -> None:
    hero, scale = team.units[HERO], team.sign * PER_METRE
    dx, dy = (x - hero.x) * scale, (y - hero.y) * scale
    out.dx, out.dy, out.distance = dx, dy, length(dx, dy)
