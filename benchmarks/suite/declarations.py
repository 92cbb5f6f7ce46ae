"""What an agent's author declares about its training. Nothing can check it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from doom_hrl_envs import checks

TRACKS = ("sparse", "shaped", "sketch", "scripted", "undeclared")
_CURVE_POINTS = 500


@dataclass(frozen=True)
class Training:
    """`steps` and `maps` count all that the agent learned from, a teacher's included.

    `curve` holds (steps, score) pairs, for the report's learning curves.
    """

    track: str = "undeclared"
    steps: float | None = None
    maps: int | None = None
    curve: Iterable[tuple[float, float]] = ()

    def checked(self, budgets: dict[str, int]) -> dict[str, Any]:
        """As a result file holds it."""
        track = checks.one_of("the track", self.track.lower(), [*budgets, *TRACKS[3:]])
        if track in budgets and self.steps is None:
            raise ValueError(f"the {track} track needs the number of training steps")
        counts = {"steps": self.steps, "maps": self.maps}
        for name, count in counts.items():
            if count is not None:
                whole = int(count) if isinstance(count, float) and count.is_integer() else count
                counts[name] = checks.whole_number(f"the training {name}", whole, 0)
        points = [[float(steps), float(score)] for steps, score in self.curve]
        if not all(math.isfinite(value) for point in points for value in point):
            raise ValueError("the learning curve must hold only finite numbers")
        return {"track": track, **counts, "curve": points[:: len(points) // _CURVE_POINTS + 1]}


_STARNET = Training("sketch", 144_000_000, 980)
BUILT_IN_TRAINING = {
    **{name: Training("scripted") for name in ("random", "rule", "expert")},
    **{name: Training("scripted") for name in ("easy", "normal", "hard")},
    **{"starnet": _STARNET, "starnet-oracle": _STARNET},
    "ppo-oracle": Training("sketch", 128_000_000, 980),
    "feudal": Training("sketch", 8_000_000, 100),
    "doomnet-oracle": Training("sketch", 15_000_000, 100),
    "doomnet": Training("sketch", 16_600_000, 100),
    "ppg": Training("shaped", 36_000_000),
    **{f"baseline-{n}": Training("shaped", n * 6_000_000) for n in (1, 2, 3)},
}
