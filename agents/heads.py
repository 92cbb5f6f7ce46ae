"""Drawing actions from a policy's logits. Needs no torch, so shipped policies use it too."""

from collections.abc import Sequence

import numpy as np

from doom_hrl_envs.actions import ActionLayout, one_or_none


def gumbel_noise(rng: np.random.Generator, shape: Sequence[int]) -> np.ndarray:
    """In the form that numpy draws fastest. The largest logit after it is a sample."""
    return -np.log(rng.standard_exponential(tuple(shape), np.float32) + 1e-30)


class Heads:
    """One categorical head per group of buttons: none of them, or one."""

    def __init__(self, layout: ActionLayout) -> None:
        groups = [group for subspace in layout.subspaces for group in subspace.groups]
        self._tables = [one_or_none(len(group)) for group in groups]
        self.sizes = [len(table) for table in self._tables]
        self.width = sum(self.sizes)
        self._borders = np.cumsum(self.sizes)[:-1]

    def choose(self, noisy_logits: np.ndarray) -> np.ndarray:
        """Each head's choice, [N, heads]. With Gumbel noise on the logits, that is a sample."""
        return np.stack([head.argmax(1) for head in np.split(noisy_logits, self._borders, 1)], 1)

    def buttons(self, choices: np.ndarray) -> np.ndarray:
        return np.concatenate([table[choices[:, i]] for i, table in enumerate(self._tables)], 1)
