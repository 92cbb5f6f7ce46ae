"""What an agent's author declares about its training. Nothing can check it."""

import csv
import io
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from doom_hrl_envs import checks
from doom_hrl_envs.files import read_limited

TRACKS = ("sparse", "shaped", "sketch", "scripted", "undeclared")
MAX_CURVE_BYTES, _CURVE_POINTS = 2**28, 500
# What our own runs log, most telling first.
_LOGGED = ("validation/wins_over_hard", "validation/pass_rate")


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


def read_curve(path: Path) -> list[tuple[float, float]]:
    """The validation scores of one of our run folders, or a CSV file's first two columns."""
    if path.is_dir():
        log = read_limited(path / "metrics.jsonl", "log", MAX_CURVE_BYTES).splitlines()
        rows = [json.loads(line) for line in log if b"validation/" in line]
        return [(row["steps"], row[key]) for row in rows for key in row if key.endswith(_LOGGED)]
    text = read_limited(path, "curve", MAX_CURVE_BYTES).decode("utf-8-sig", "replace")
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    table = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    points = []
    for number, cells in enumerate((row for row in table if "".join(row).strip()), 1):
        try:
            points.append((float(cells[0]), float(cells[1])))
        except (ValueError, IndexError):
            if number > 1:  # the first may be a header
                raise ValueError(
                    f"row {number} of {path} does not begin with two numbers"
                ) from None
    if not points:
        raise ValueError(f"{path} has no rows of steps and a score")
    return points
