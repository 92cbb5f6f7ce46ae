"""The four workers' intrinsic rewards, judged on the frame that the action was chosen from."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.core.actions import ATTACK
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.signals.layout import OFFSET, PRESENT, RECORD

WORKERS = ("motion", "attack", "tool", "resource")
# Small enough that farming every term for 300 s earns less than the exit does.
DEFAULT_WEIGHTS = {"motion": 0.001, "attack": 0.001, "tool": 0.002, "resource": 0.001}
# One unit a tic, on the scale of the vector's `moved`.
_MIN_APPROACH = 1 / 12


def resource_reward(in_view: Any, collects: Any) -> Any:
    """With a resource in view, +1 for collect and -1 for skip."""
    return in_view * (2.0 * collects - 1.0)


_resource_reward = inner(resource_reward)


@inner
def add_intrinsic_rewards(
    before: np.ndarray, after: np.ndarray, events: np.ndarray, rewards: np.ndarray
) -> None:
    """Add to `rewards`, [N, WORKERS], given the awareness vectors on both sides of a step.

    The buttons are read from `after`, so they are those really pressed.
    """
    for index in range(len(events)):
        seen, felt = before[index].view(RECORD)[0], after[index].view(RECORD)[0]
        event = events[index]
        if event.stepped:
            fired, has_enemy = felt.last_action[ATTACK] > 0, seen.enemy[PRESENT] > 0
            aim = (1 if seen.on_target[0] else -1) if fired and has_enemy else 0
            finds = int(event.picked_up) + int(event.used) + int(event.new_ground)
            rewards[index, 0] += aim + finds - felt.wall_dash[0]
            rewards[index, 1] += (1 if has_enemy else -1) if fired else 0
            rewards[index, 2] += 1 if event.used else -1 if event.usable else 0
            if seen.resource[PRESENT]:
                rewards[index, 3] += _resource_reward(True, _approaches(seen, felt))


@inner
def _approaches(seen: Any, felt: Any) -> bool:
    """Whether the step moved toward the nearest resource, within 45 degrees."""
    slope, forward, rightward = seen.resource[OFFSET], felt.moved[0], felt.moved[1]
    toward = (forward + slope * rightward) / math.hypot(1.0, slope)
    return toward >= max(_MIN_APPROACH, math.hypot(forward, rightward) * math.sqrt(0.5))
