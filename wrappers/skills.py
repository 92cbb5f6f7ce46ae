"""Ordinary options: one skill acts at a time, on any buttons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.wrappers.option_runner import OptionRunner
from doom_hrl_envs.wrappers.workers import check_parts

MAX_SKILLS = 256


@dataclass(frozen=True)
class Skill:
    """An option that may press any buttons. Its functions take and give batches of N.

    Args:
        name: Its key in `transitions`.
        policy: `(observations)` to each button's state, or its chance of being down, [N, buttons].
        initiation: `(observations)` to whether it can start, [N]. By default it always can.
        termination: `(before, after)` to the chance that it stops after a step, [N]. By default 0.
        max_steps: The game step at which it stops anyway.
        reward: `(before, buttons, info)` to its own reward, [N]. By default the intrinsic one of
            its name, or 0.
        memory_size: As for `Worker`.

    Example:
        >>> run = Skill("run", lambda obs: np.tile([0, 0, 1, 0, 0, 1, 0], (len(obs["status"]), 1)))
        >>> run.policy({"status": np.zeros((2, 4))}).shape
        (2, 7)
    """

    name: str
    policy: Callable[..., Any]
    initiation: Callable[[Any], Any] | None = None
    termination: Callable[[Any, Any], Any] | None = None
    max_steps: int = 16
    reward: Callable[[Any, np.ndarray, dict[str, Any]], Any] | None = None
    memory_size: int = 0
    listens: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        check_parts(self, f"skill {self.name!r}")


class SkillRunner(OptionRunner):
    """Its workers are skills. One that is chosen where it cannot start idles for a step."""

    noun = "skill"

    def _arrange(self) -> tuple[list[int], list[str], int]:
        count = checks.whole_number("the number of skills", len(self.workers), 1, MAX_SKILLS)
        for skill in self.workers:
            if not isinstance(skill, Skill):
                raise UsageError(f"skills must be a list of Skill; got {skill!r}")
        names = [skill.name for skill in self.workers]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"two skills have the name {name!r}")
        return list(range(count)), names, len(self._layout.buttons)

    def _open_options(self) -> np.ndarray:
        # A learner cannot sample from a mask that allows nothing.
        return self._starters() | ~self._starters().any(1, keepdims=True)

    def _started(self, options: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return options, (np.arange(self.count) == options[:, None]) & self._starters()

    def _choose(self, index: int, buttons: np.ndarray, is_live: np.ndarray) -> None:
        name, is_member = self.workers[index].name, self._members[:, index]
        chances = self._ask(index, is_live)
        is_shaped = chances.shape == buttons.shape and chances.dtype.kind in "biuf"
        if not (is_shaped and ((chances >= 0) & (chances <= 1)).all()):
            raise InputError(
                f"the policy of skill {name!r} must give numbers from 0 to 1, of shape "
                f"{buttons.shape}; got {chances!r}"
            )
        is_down = self._draws[:, :-1] < chances
        self._chances[:, index] = np.where(is_down, chances, 1.0 - chances).prod(1)
        self._choices[name], buttons[is_member] = is_down.astype(np.int8), is_down[is_member]
