"""What an agent's author declares about its training. Nothing can check it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError

TRACKS = ("sparse", "shaped", "sketch-sparse", "sketch", "scripted", "undeclared")
_CURVE_POINTS = 500


@dataclass(frozen=True)
class Training:
    """What an agent's author declares about its training, a teacher's included.

    Args:
        track: "sparse", "shaped", "sketch-sparse", "sketch" or "scripted".
        steps: The env steps that it learned from.
        maps: The number of maps that it learned on.
        curve: (steps, score) pairs, for the report's learning curves.

    Example:
        >>> Training("sparse", steps=1e7, maps=100).track
        'sparse'
    """

    track: str = "undeclared"
    steps: float | None = None
    maps: int | None = None
    curve: Iterable[tuple[float, float]] = ()

    def checked(self, budgets: dict[str, int]) -> dict[str, Any]:
        """As a result file holds it."""
        track = checks.one_of("the track", self.track.lower(), [*budgets, *TRACKS[-2:]])
        if track in budgets and self.steps is None:
            raise InputError(f"the {track} track needs the number of training steps")
        counts = {"steps": self.steps, "maps": self.maps}
        for name, count in counts.items():
            if count is not None:
                whole = int(count) if isinstance(count, float) and count.is_integer() else count
                counts[name] = checks.whole_number(f"the training {name}", whole, 0)
        points = [[float(steps), float(score)] for steps, score in self.curve]
        if not all(math.isfinite(value) for point in points for value in point):
            raise InputError("the learning curve must hold only finite numbers")
        return {"track": track, **counts, "curve": points[:: len(points) // _CURVE_POINTS + 1]}


BUILT_IN_TRAINING = {
    name: Training(row.track, row.steps, row.maps) for name, row in SHIPPED.items()
}
