"""The paper's three scores of a set of Doom episodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.doom.game import TIME_LIMIT


def scores(episodes: Sequence[Mapping[str, Any]], limit: float = TIME_LIMIT) -> dict[str, Any]:
    """Pass rate; mean time on passed maps, or None; mean time with a failure counted as `limit`."""
    times = [episode["seconds"] for episode in episodes if episode["outcome"] == "exit"]
    return {
        "pass_rate": len(times) / len(episodes),
        "pmat": float(np.mean(times)) if times else None,
        "amat": float(sum(times) + limit * (len(episodes) - len(times))) / len(episodes),
    }
