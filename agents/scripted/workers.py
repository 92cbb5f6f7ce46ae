"""StarNet's four workers for `CombinedOptions`, with scripted policies on the awareness vector."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import TURN_LEFT, TURN_RIGHT, USE
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.signals import conditions, layout
from doom_hrl_envs.signals.layout import NEARNESS, OFFSET, PRESENT, RAY_SLOPES, field
from doom_hrl_envs.signals.rewards import WORKERS, resource_reward
from doom_hrl_envs.wrappers.workers import RAW_AWARENESS, AwarenessWorker, Worker

SKIP, COLLECT = range(2)
_ARMS_LENGTH = layout.nearness(64)
_FIGHTING_RANGE, _DOOR_RANGE = layout.nearness(640), layout.nearness(512)
# On the scale of the vector's `free`: 64 units.
_CRAMPED = 2 / 7
_MOTION_CHOICES = 18


def scripted_workers(policies: Mapping[str, Callable[..., Any]] | None = None) -> list[Worker]:
    """StarNet's four workers, with scripts that read only the awareness vector.

    Args:
        policies: Policies to use in place of some scripts, by the worker's name.

    Returns:
        The workers for `CombinedOptions`, in the order of their bits.

    Example:
        >>> [worker.name for worker in scripted_workers()]
        ['motion', 'attack', 'tool', 'resource']
    """
    chosen: dict[str, Callable[..., Any]] = {
        "motion": _move,
        "attack": _shoot,
        "tool": _use,
        "resource": _collect,
    }
    for name, policy in (policies or {}).items():
        chosen[checks.one_of("a worker's name", name, WORKERS)] = policy
    return [
        AwarenessWorker(
            name,
            2 if name == "resource" else name,
            chosen[name],
            initiation=partial(_can_start, index),
            termination=partial(_stops, index),
            max_steps=conditions.MAX_STEPS,
            listens=("resource",) if name == "motion" else (),
            reward=_reward_for_collecting if name == "resource" else None,
        )
        for index, name in enumerate(WORKERS)
    ]


def vectors_in(observations: Any) -> np.ndarray:
    if not isinstance(observations, dict) or "awareness" not in observations:
        raise UsageError("these workers need obs['awareness']; wrap the env in Awareness first")
    return observations[RAW_AWARENESS if RAW_AWARENESS in observations else "awareness"]


def _can_start(worker: int, observations: Any) -> np.ndarray:
    return conditions.reasons(vectors_in(observations))[:, worker]


def _stops(worker: int, before: Any, after: Any) -> np.ndarray:
    return conditions.endings(vectors_in(before), vectors_in(after))[:, worker]


def _reward_for_collecting(before: Any, choices: np.ndarray, info: dict[str, Any]) -> np.ndarray:
    return resource_reward(field(vectors_in(before), "resource")[:, PRESENT], choices == COLLECT)


def _move(observations: Any, resource: np.ndarray) -> np.ndarray:
    """Head for an enemy, the switch, a wanted resource, a door or open ground, in that order."""
    vectors = vectors_in(observations)
    free, last = field(vectors, "free"), field(vectors, "last_action")
    # A way is only as open as the rays beside it.
    room = np.minimum(np.minimum(free[:, :-2], free[:, 2:]), free[:, 1:-1])
    heading = RAY_SLOPES[1:-1][(room - 0.1 * abs(RAY_SLOPES[1:-1])).argmax(axis=1)]
    is_cornered = room.max(axis=1) < _CRAMPED
    heading = np.where(is_cornered, np.where(last[:, TURN_LEFT] > 0, -1.0, 1.0), heading)
    enemy = field(vectors, "enemy")
    is_fighting = enemy[:, NEARNESS] > _FIGHTING_RANGE
    for name, is_wanted in (
        ("door", field(vectors, "door")[:, NEARNESS] > _DOOR_RANGE),
        ("resource", resource == COLLECT),
        ("switch", True),
        ("enemy", is_fighting),
    ):
        goal = field(vectors, name)
        is_goal = (goal[:, PRESENT] > 0) & is_wanted
        heading, is_cornered = np.where(is_goal, goal[:, OFFSET], heading), is_cornered & ~is_goal
    # A turn that is already under way is twice as fast.
    slack = np.where(last[:, TURN_LEFT] + last[:, TURN_RIGHT] > 0, 0.16, 0.065)
    turn = np.select([heading < -slack, heading > slack], [1, 2], 0)
    lean = np.where(is_fighting, heading / 0.03, (free[:, -3] - free[:, 2]) / 0.15)
    strafe = np.select([lean < -1, lean > 1], [1, 2], 0)
    choices = 6 * strafe + 3 * ~(is_cornered | is_fighting) + turn
    # A little chance keeps a policy without memory from walking one loop for ever.
    return 0.9 * np.eye(_MOTION_CHOICES)[choices] + 0.1 / _MOTION_CHOICES


def _shoot(observations: Any) -> np.ndarray:
    vectors = vectors_in(observations)
    enemy = field(vectors, "enemy")
    is_close = (enemy[:, PRESENT] > 0) & (abs(enemy[:, OFFSET]) < 0.12)
    return is_close | (field(vectors, "on_target")[:, 0] > 0)


def _use(observations: Any) -> np.ndarray:
    """Use acts on the press, and a second press shuts a door that is still opening."""
    vectors = vectors_in(observations)
    door, switch = (field(vectors, name)[:, 3:5].max(axis=1) for name in ("doors", "switches"))
    has_waited = field(vectors, "since_use")[:, 0] > 0.4
    is_released = field(vectors, "last_action")[:, USE] == 0
    return ((door > _ARMS_LENGTH) & has_waited) | ((switch > 0) & is_released)


def _collect(observations: Any) -> np.ndarray:
    return field(vectors_in(observations), "resource")[:, PRESENT] > 0
