"""A map set's levels stored end to end, after checking that the sketch can model them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.doom.draws import absent_monsters
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.structure import EXIT_TRIPWIRE, unmodelled_specials
from doom_hrl_envs.doom.maps import things
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.unmodelled import (
    UnmodelledWarning,
    geometry_gaps,
    name_of_special,
    warn_of_gaps,
)
from doom_hrl_envs.sketch import world
from doom_hrl_envs.sketch.tables import BODIES, PICKUPS

_UNMODELLED_THINGS = {
    number: name
    for number, name in (things.MONSTERS | things.TARGETS | things.RESOURCES).items()
    if number not in BODIES["number"] and number not in PICKUPS["number"]
}
_IS_MONSTER, _IS_BODY = (
    np.isin(np.arange(2**16), numbers) for numbers in ([*things.MONSTERS], BODIES["number"][1:])
)
# The sketch's monsters open every door that needs no key or switch.
_PLAYERS_DOORS = {31, 117, 118}

__all__ = ["Atlas", "UnmodelledWarning", "absent_bodies", "build_atlas", "check_size"]


class Atlas(NamedTuple):
    arrays: Level
    offsets: np.ndarray

    def level(self, index: int) -> Level:
        spans = zip(self.arrays, self.offsets[index], self.offsets[index + 1], strict=True)
        return Level(*(array[start:stop] for array, start, stop in spans))


def build_atlas(maps: Sequence[GameMap], skill: int) -> Atlas:
    by_map = {}
    with progress_bar("preparing maps", len(maps)) as bar, ThreadPoolExecutor(core_count()) as pool:
        for game_map, level in zip(maps, pool.map(level_of, maps), strict=True):
            by_map[game_map] = level
            bar(advance=1)
    for game_map, level in by_map.items():
        check_size(game_map, level, skill)
    warn_of_gaps("the sketch leaves", maps, lambda one: _gaps(one, by_map[one], skill))
    levels = [by_map[game_map] for game_map in maps]
    sizes = [[0] * len(Level._fields)] + [[len(array) for array in level] for level in levels]
    arrays = Level(*map(np.concatenate, zip(*levels, strict=True)))
    return Atlas(arrays, np.cumsum(sizes, axis=0))


def absent_bodies(level: Level, skill: int, share: float, seed: int) -> np.ndarray:
    """A slot's `absent`: the monsters that the engine would leave out."""
    types = things.present(level.things, skill)["type"]
    is_absent, is_monster = np.zeros(len(types), bool), _IS_MONSTER[types]
    is_absent[is_monster] = absent_monsters(is_monster.sum(), share, seed)
    flags = np.zeros(world.MAX_BODIES, bool)
    flags[np.flatnonzero(is_absent[_IS_BODY[types]])] = True
    return flags


def _gaps(game_map: GameMap, level: Level, skill: int) -> list[str]:
    types = things.present(level.things, skill)["type"].tolist()
    gaps = sorted({_UNMODELLED_THINGS[number] for number in types if number in _UNMODELLED_THINGS})
    tripwires = level.lines["special"][level.lines["kind"] == EXIT_TRIPWIRE]
    specials = sorted({*unmodelled_specials(level.lines), *tripwires.tolist()})
    gaps += [*geometry_gaps(game_map), *map(name_of_special, specials)]
    if doors := sorted(_PLAYERS_DOORS & {*level.lines["special"].tolist()}):
        gaps.append(f"doors that monsters cannot open, of type {' and '.join(map(str, doors))}")
    return list(dict.fromkeys(gaps))


def check_size(game_map: GameMap, level: Level, skill: int | None) -> None:
    """Only the things that appear at `skill` count, and none if that is None."""
    types = np.empty(0) if skill is None else things.present(level.things, skill)["type"]
    for what, count, limit in (
        ("monsters and barrels", np.isin(types, BODIES["number"][1:]).sum(), world.MAX_BODIES - 1),
        ("items", np.isin(types, PICKUPS["number"]).sum(), world.MAX_ITEMS),
        ("doors", level.frame["doors"][0], world.MAX_DOORS),
        ("sound zones", level.zones.max() + 1, world.MAX_ZONES),
    ):
        if count > limit:
            raise InputError(
                f"map {game_map.name} has {count} {what}, and the sketch holds at most {limit}"
            )
