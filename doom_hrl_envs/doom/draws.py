"""What a reset draws, alike in ViZDoom and in the sketch: the map, the seed and the monsters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.doom.level.quests import needed_unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap, map_index

RESET_OPTIONS = ("map", "subgoal")


class Draw(NamedTuple):
    """`subgoal` is the number of subgoals that are done at the start."""

    map: int
    seed: int
    subgoal: int = 0


def draw_episode(
    maps: Sequence[GameMap],
    rng: np.random.Generator,
    choice: Any = None,
    subgoal: Any = None,
    cumulative_weights: np.ndarray | None = None,
) -> Draw:
    """Choosing or weighting the map does not change the seed."""
    index, seed = int(rng.integers(len(maps))), int(rng.integers(2**31))
    if choice is not None:
        index = map_index(maps, choice)
    elif cumulative_weights is not None:
        # An odd multiplier scrambles the seed, whose own remainder picks the start.
        place = seed * 0x9E3779B1 % 2**31 / 2**31 * cumulative_weights[-1]
        index = int(np.searchsorted(cumulative_weights, place, "right"))
    maps[index].check_unchanged()
    if subgoal is None:
        return Draw(index, seed)
    name = f"options['subgoal'] on map {maps[index].name}"
    before_exit = needed_unlocks(maps[index]).bit_count() if subgoal != 0 else 0
    return Draw(index, seed, checks.whole_number(name, subgoal, 0, before_exit))


def absent_monsters(count: int, share: float, seed: int) -> np.ndarray:
    """Which of a map's `count` monsters stay away. A larger share only adds to a smaller one's."""
    return np.random.default_rng([seed, 5]).permutation(count) >= round(share * count)


class DrawsEpisodes:
    """A base of the Doom envs and the sketch, single and vector."""

    maps: tuple[GameMap, ...]
    _cumulative_weights: np.ndarray | None = None

    def set_map_weights(self, weights: Sequence[float] | np.ndarray | None) -> None:
        """Draw each later episode's map in proportion to its weight, [maps]; None draws evenly."""
        if weights is None:
            self._cumulative_weights = None
            return
        given = np.asarray(weights)
        is_sound = given.shape == (len(self.maps),) and given.dtype.kind in "biuf"
        if not (is_sound and (given >= 0).all() and 0 < given.sum() < np.inf):
            raise InputError(
                f"the weights must be {len(self.maps)} finite numbers, one for each map, of which "
                "none is negative and not all are 0"
            )
        self._cumulative_weights = given.cumsum(dtype=float)

    def _draw(self, rng: np.random.Generator, choice: Any = None, subgoal: Any = None) -> Draw:
        return draw_episode(self.maps, rng, choice, subgoal, self._cumulative_weights)

    def _draw_all(self, rngs: list[Any], mask: np.ndarray, options: Any) -> dict[int, Draw]:
        """For the envs in `mask`. Nothing starts meanwhile, so a bad option changes no env."""
        options = checks.reset_options(options, *RESET_OPTIONS, "reset_mask")
        choices, subgoals = (
            batching.per_env(f"options[{key!r}]", options.get(key), len(mask))
            for key in RESET_OPTIONS
        )
        slots = np.flatnonzero(mask).tolist()
        return {slot: self._draw(rngs[slot], choices[slot], subgoals[slot]) for slot in slots}
