"""A map set's levels stored end to end, after checking that the sketch can model them."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom import things
from doom_hrl_envs.doom.maps import GameMap
from doom_hrl_envs.doom.structure import EXIT_TRIPWIRE, unmodelled_specials
from doom_hrl_envs.signals.level import Level
from doom_hrl_envs.signals.survey import level_of
from doom_hrl_envs.sketch import world
from doom_hrl_envs.sketch.tables import BODIES, PICKUPS

_UNMODELLED_THINGS = {
    number: name
    for number, name in (things.MONSTERS | things.RESOURCES).items()
    if number not in BODIES["number"] and number not in PICKUPS["number"]
}
_MAPS_NAMED = 5


class UnmodelledWarning(UserWarning):
    """A map holds something that the sketch leaves out."""


class Atlas(NamedTuple):
    arrays: Level
    offsets: np.ndarray

    def level(self, index: int) -> Level:
        spans = zip(self.arrays, self.offsets[index], self.offsets[index + 1], strict=True)
        return Level(*(array[start:stop] for array, start, stop in spans))


def build_atlas(maps: Sequence[GameMap]) -> Atlas:
    levels = [level_of(game_map) for game_map in maps]
    gaps = []
    for game_map, level in zip(maps, levels, strict=True):
        check_size(game_map, level)
        if left_out := unmodelled(level):
            gaps.append(f"{game_map.name} ({', '.join(left_out)})")
    if gaps:
        more = f"; and {len(gaps) - _MAPS_NAMED} more maps" if len(gaps) > _MAPS_NAMED else ""
        message = f"the sketch leaves out parts of {'; '.join(gaps[:_MAPS_NAMED])}{more}"
        warnings.warn(message, UnmodelledWarning, stacklevel=2)
    sizes = [[0] * len(Level._fields)] + [[len(array) for array in level] for level in levels]
    arrays = Level(*map(np.concatenate, zip(*levels, strict=True)))
    return Atlas(arrays, np.cumsum(sizes, axis=0))


def unmodelled(level: Level) -> list[str]:
    names = {_UNMODELLED_THINGS.get(number) for number in level.things["type"].tolist()}
    tripwires = level.lines["special"][level.lines["kind"] == EXIT_TRIPWIRE]
    specials = sorted({*unmodelled_specials(level.lines), *tripwires.tolist()})
    return sorted(name for name in names if name) + [f"line special {n}" for n in specials]


def check_size(game_map: GameMap, level: Level, has_things: bool = True) -> None:
    types = level.things["type"] if has_things else np.empty(0)
    for what, count, limit in (
        ("monsters and barrels", np.isin(types, BODIES["number"][1:]).sum(), world.MAX_BODIES - 1),
        ("items", np.isin(types, PICKUPS["number"]).sum(), world.MAX_ITEMS),
        ("doors", level.frame["doors"][0], world.MAX_DOORS),
        ("sound zones", level.zones.max() + 1, world.MAX_ZONES),
    ):
        if count > limit:
            raise ValueError(
                f"map {game_map.name} has {count} {what}, and the sketch holds at most {limit}"
            )
