"""Workers, and Definition 3.1 of the StarNet paper: how several combine into one option.

Bit k of a combined option's number says whether worker k takes part.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import UsageError

MAX_WORKERS = 10
RAW_AWARENESS = "raw_awareness"


@dataclass(frozen=True)
class Worker:
    """An option on one subspace of the actions. Its functions take and give batches of N.

    Args:
        name: Its key in `transitions` and in `info["intrinsic"]`.
        subspace: A subspace's name; or a number of choices, for a worker that presses nothing.
        policy: `(observations, **heard)` to choices [N], or their probabilities [N, choices].
        initiation: `(observations)` to whether it can start, [N]. By default it always can.
        termination: `(before, after)` to the chance that it stops after a step, [N]. By default 0.
        max_steps: The game step at which it stops anyway.
        listens: Workers whose choices its policy gets as keywords, with -1 where they are idle.
        reward: `(before, choices, info)` to its own reward, [N]. By default its intrinsic one.
        memory_size: Above 0, the policy is called in every step, active or not. It takes `memory`,
            float32 [N, memory_size] and zero at an episode's start, and also gives the next one.

    Example:
        >>> forward = Worker("walk", "motion", lambda obs: np.full(len(obs["status"]), 3))
        >>> forward.policy({"status": np.zeros((2, 4))}).tolist()
        [3, 3]
    """

    name: str
    subspace: str | int
    policy: Callable[..., Any]
    initiation: Callable[[Any], Any] | None = None
    termination: Callable[[Any, Any], Any] | None = None
    max_steps: int = 16
    listens: tuple[str, ...] = ()
    reward: Callable[[Any, np.ndarray, dict[str, Any]], Any] | None = None
    memory_size: int = 0

    def __post_init__(self) -> None:
        check_parts(self, f"worker {self.name!r}")
        if not isinstance(self.subspace, str):
            checks.whole_number(f"subspace of worker {self.name!r}", self.subspace, 1)


def check_parts(option: Any, owner: str) -> None:
    """What a `Worker` and a `Skill` have in common."""
    checks.whole_number(f"max_steps of {owner}", option.max_steps, 1)
    checks.whole_number(f"memory_size of {owner}", option.memory_size, 0)
    for part in ("policy", "initiation", "termination", "reward"):
        given = getattr(option, part)
        if not callable(given) and (given is not None or part == "policy"):
            raise UsageError(f"{part} of {owner} must be a function; got {given!r}")


class AwarenessWorker(Worker):
    """One that reads the awareness vector as `Awareness` or the sketch gave it.

    Under a wrapper that may have changed the observation, that is added as `RAW_AWARENESS`.
    """


def members_of(options: Any, workers: int) -> np.ndarray:
    """Which workers take part in each option, [..., workers]."""
    return np.asarray(options)[..., None] >> np.arange(workers) & 1 == 1


def option_of(members: np.ndarray) -> np.ndarray:
    return members @ (1 << np.arange(members.shape[-1]))


def combined_probability(members: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Eq. 3: the product of the members' probabilities of their choices. [N, workers] -> [N]."""
    return np.where(members, probabilities, 1.0).prod(axis=-1)


def combined_initiation(can_start: np.ndarray) -> np.ndarray:
    """Eq. 4: an option can start where all its members can. [N, workers] -> [N, 2 ** workers]."""
    options = np.arange(2 ** can_start.shape[-1])
    return options & option_of(~can_start)[..., None] == 0


def combined_termination(members: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Eq. 5: the members' greatest chance of stopping. The empty option lasts one step."""
    return np.where(members.any(axis=-1), np.where(members, chances, 0.0).max(axis=-1), 1.0)
