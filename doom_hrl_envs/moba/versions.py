"""The game's versions. Each one's observation and buttons begin with those of the one before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from gymnasium import spaces

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import ActionLayout
from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.moba.controls import MOBA_ACTIONS, MOBA_ACTIONS_V1
from doom_hrl_envs.moba.layout import (
    BOUND,
    OBSERVATION,
    OBSERVATION_V1,
    checked_size,
    observation_span,
)


@dataclass(frozen=True)
class Version:
    number: int
    actions: ActionLayout
    observation: np.dtype

    @property
    def env_id(self) -> str:
        return MOBA_IDS[self.number]

    @property
    def observation_size(self) -> int:
        return self.observation.itemsize // 4

    @property
    def buttons(self) -> int:
        return len(self.actions.buttons)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Of the heads of the multi-discrete view."""
        return tuple(len(subspace.choices) for subspace in self.actions.subspaces)

    def observation_space(self) -> spaces.Box:
        return spaces.Box(-BOUND, BOUND, (self.observation_size,), np.float32)

    def available(self, observations: np.ndarray) -> np.ndarray:
        """1 for each button that works now, [N, buttons]."""
        return observations[:, observation_span("buttons").start :][:, : self.buttons]

    def allowed_choices(self, observations: np.ndarray) -> np.ndarray:
        """The mask of the multi-discrete view, [N, sum(sizes)]."""
        return (1 - self.available(observations)) @ self._presses.T == 0

    @cached_property
    def _presses(self) -> np.ndarray:
        """The buttons behind each logit: its own head makes that choice, and the others none."""
        heads = np.eye(len(self.sizes), dtype=int).repeat(self.sizes, 0)
        choices = np.concatenate([np.arange(size) for size in self.sizes])
        return self.actions.to_buttons(heads * choices[:, None]).astype(np.float32)


VERSIONS = (Version(0, MOBA_ACTIONS, OBSERVATION), Version(1, MOBA_ACTIONS_V1, OBSERVATION_V1))
BY_SIZE = {version.observation_size: version for version in VERSIONS}
BY_ID = {version.env_id: version for version in VERSIONS}


def numbered(number: int) -> Version:
    return VERSIONS[checks.whole_number("version", number, 0, len(VERSIONS) - 1)]


def version_of(observations: np.ndarray) -> Version:
    return BY_SIZE[checked_size(observations)]
