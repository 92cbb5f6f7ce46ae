"""From an env's observations to a Stable-Baselines3 model's: its parts, statistics and stacks."""

import sys
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.normalisation import Normaliser
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.moba.versions import VERSIONS
from doom_hrl_envs.signals import layout


def moba_id_of(seen: spaces.Space) -> str | None:
    """Of the MOBA that has such an observation, if any."""
    return next((one.env_id for one in VERSIONS if seen.shape == (one.observation_size,)), None)


def awareness_version_of(seen: spaces.Space) -> int | None:
    """By its length, or that of a stack; None for a model that reads no awareness."""
    vector = seen.get("awareness") if isinstance(seen, spaces.Dict) else seen
    if vector is None or len(shape := vector.shape or ()) != 1:
        return None
    return 2 if shape[0] % layout.size(True, 2) == 0 else 1


class ModelInputs:
    """`seen` is the model's observation space. A longer one is taken for `VecFrameStack`'s."""

    def __init__(self, seen: Any, envs: VectorEnv, normalise: Normaliser | None) -> None:
        given: Any = envs.single_observation_space
        self._key, self._normalise = None, normalise
        if isinstance(given, spaces.Dict) and not isinstance(seen, spaces.Dict):
            self._key = "screen" if len(seen.shape) == 3 else "awareness"
        wanted: Any = dict(seen.spaces) if isinstance(seen, spaces.Dict) else {self._key: seen}
        offered: Any = dict(given.spaces) if isinstance(given, spaces.Dict) else {None: given}
        if missing := wanted.keys() - offered.keys():
            raise InputError(
                f"the model observes {sorted(map(str, missing))}, which this env lacks"
            )
        self._is_dict, self._keys = isinstance(seen, spaces.Dict), list(wanted)
        depths = {key: _stack_depth(wanted[key], offered[key]) for key in wanted}
        if len(set(depths.values())) > 1 or not all(depths.values()):
            shapes = [[own[key].shape for key in wanted] for own in (wanted, offered)]
            raise InputError(
                "the model observes the shapes {}, and this env gives {}".format(*shapes)
            )
        (self._depth,) = set(depths.values())
        self._stacks: dict[Any, np.ndarray] = {}
        # VecNormalize may have been inside VecFrameStack, or outside it.
        given_shapes = [offered[key].shape for key in wanted]
        self._normalises_first = normalise is not None and normalise.fits(given_shapes)

    def announce(self, told: set[int]) -> None:
        """Once, as four Level vectors are as long as three of a quest."""
        if self._depth > 1 and self._depth not in told:
            told.add(self._depth)
            print(f"stacking {self._depth} observations, as VecFrameStack does", file=sys.stderr)

    def begin(self, slot: int) -> None:
        for stack in self._stacks.values():
            stack[slot] = 0

    def __call__(self, observations: Any) -> Any:
        if self._is_dict:
            seen: Any = {key: observations[key] for key in self._keys}
        else:
            seen = observations[self._key] if self._key else observations
        if self._normalise and self._normalises_first:
            seen = self._normalise(seen)
        if self._depth > 1 and self._is_dict:
            seen = {key: self._stacked(key, part) for key, part in seen.items()}
        elif self._depth > 1:
            seen = self._stacked(None, seen)
        return self._normalise(seen) if self._normalise and not self._normalises_first else seen

    def _stacked(self, key: Any, newest: np.ndarray) -> np.ndarray:
        width = newest.shape[-1]
        if key not in self._stacks:
            self._stacks[key] = np.zeros((*newest.shape[:-1], width * self._depth), newest.dtype)
        self._stacks[key] = np.concatenate([self._stacks[key][..., width:], newest], -1)
        return self._stacks[key]


def _stack_depth(wanted: spaces.Space, offered: spaces.Space) -> int:
    """How many observations make one of the model's; 0 if none do."""
    ours, theirs = offered.shape or (), wanted.shape or ()
    if ours == theirs:
        return 1
    if len(ours) == len(theirs) == 3 and theirs[1:] == ours[:2]:  # SB3 puts channels first
        theirs = (*theirs[1:], theirs[0])
    is_stack = ours and theirs and theirs[:-1] == ours[:-1] and theirs[-1] % ours[-1] == 0
    return theirs[-1] // ours[-1] if is_stack else 0
