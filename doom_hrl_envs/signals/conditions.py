"""When each of StarNet's workers can start and must stop, from batches of awareness vectors."""

import numpy as np

from doom_hrl_envs.signals.layout import NEARNESS, PRESENT, TOOL_NEARNESS, field
from doom_hrl_envs.signals.rewards import WORKERS

MAX_STEPS = 16


def reasons(vectors: np.ndarray) -> np.ndarray:
    """Whether each of WORKERS has a reason to act, [N, 4]. Motion always has."""
    tool = np.maximum(field(vectors, "door"), field(vectors, "switch"))[:, NEARNESS]
    found = np.ones((len(vectors), len(WORKERS)), bool)
    found[:, 1] = (field(vectors, "enemy")[:, PRESENT] > 0) | (field(vectors, "damage")[:, 0] > 0)
    found[:, 2] = tool >= TOOL_NEARNESS
    found[:, 3] = field(vectors, "resource")[:, PRESENT] > 0
    return found


def endings(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Whether each worker stops, [N, 4]: its reason is gone, or another's has just appeared."""
    now = reasons(after)
    is_new = now & ~reasons(before)
    return ~now | (is_new.sum(axis=1, keepdims=True) > is_new)
