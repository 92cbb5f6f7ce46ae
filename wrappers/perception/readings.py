"""What the networks make of one frame, whichever they are."""

from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.sensors.percept import FAR
from doom_hrl_envs.signals.layout import HALF_NEAR


class Reading(NamedTuple):
    found: np.ndarray  # a detection's row for each thing; its kind may be a role
    distances: np.ndarray  # of each thing, in map units
    middles: np.ndarray  # of each thing, from -1 at the left edge to 1 at the right
    details: np.ndarray  # an enemy's kind, or the keys that a door needs
    log_depth: np.ndarray  # [30, 40], of map units
    free: np.ndarray  # [24], on the vector's scale
    hazard: np.ndarray  # [24], in map units; FAR for none
    gates: np.ndarray  # [24]
    on_hazard: bool
    is_blocked: bool  # whether walking forward here is a wall dash
    moved: np.ndarray | None = None  # on the vector's scale; None leaves it to the odometry


def hazard_distances(logits: np.ndarray, nearness: np.ndarray) -> np.ndarray:
    """A `Reading`'s `hazard`, from a network's two outputs for hurting floor."""
    return np.where(logits > 0, HALF_NEAR / nearness.clip(0.06, 1) - HALF_NEAR, FAR)
