"""Drawing actions from a policy's logits. Needs no torch, so shipped policies use it too."""

import functools
from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS, combine, one_or_none
from doom_hrl_envs.core.errors import NotFiniteError
from doom_hrl_envs.wrappers.action_coding import ActionCoding

DOOM_HEADS = ("groups", "multi_discrete", "discrete", "one_button", "joint")


def gumbel_noise(rng: np.random.Generator, shape: Sequence[int]) -> np.ndarray:
    """In the form that numpy draws fastest. The largest logit after it is a sample."""
    return -np.log(rng.standard_exponential(tuple(shape), np.float32) + 1e-30)


def checked_logits(logits: np.ndarray) -> np.ndarray:
    """With NaN, the first choice would always win, and the policy would seem merely bad."""
    if not (logits < np.inf).all():
        raise NotFiniteError("the policy gave NaN or infinite logits")
    return logits


class Heads:
    """Independent categorical heads, each with a table of the buttons that its choices press."""

    def __init__(self, tables: Sequence[np.ndarray]) -> None:
        self.tables = tables
        self.sizes = [len(table) for table in self.tables]
        self.width = sum(self.sizes)
        self._borders = np.cumsum(self.sizes)[:-1]

    def split(self, logits: np.ndarray) -> list[np.ndarray]:
        return np.split(logits, self._borders, 1)

    def choose(self, noisy_logits: np.ndarray) -> np.ndarray:
        """Each head's choice, [N, heads]. With Gumbel noise on the logits, that is a sample."""
        return np.stack([head.argmax(1) for head in self.split(noisy_logits)], 1)

    def buttons(self, choices: np.ndarray) -> np.ndarray:
        return np.concatenate([table[choices[:, i]] for i, table in enumerate(self.tables)], 1)


@functools.cache
def doom_heads(name: str = "groups") -> Heads:
    """A head per group of buttons, those of an `ActionView`, or one for all 128 combinations."""
    if checks.one_of("a policy's heads", name, DOOM_HEADS) == "groups":
        groups = [group for subspace in DOOM_ACTIONS.subspaces for group in subspace.groups]
        return Heads([one_or_none(len(group)) for group in groups])
    if name == "joint":
        return Heads([combine([one_or_none(1)] * len(DOOM_ACTIONS.buttons))])
    return Heads(ActionCoding(DOOM_ACTIONS, name).tables)
