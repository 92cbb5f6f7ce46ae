"""Warning of what a user's map holds, and our awareness, routes or sketch do not model."""

import functools
import warnings
from collections.abc import Callable, Iterable, Sequence

from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.formats import FIRST_ACTION, UNKNOWN
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.doom.maps.movers import has_movers

_MAPS_NAMED = 5
# The bytes of a BEHAVIOR lump with no script, at most.
_EMPTY_BEHAVIOR = 48
_KNOWN_THINGS = {*things.MONSTERS, *things.TARGETS, *things.RESOURCES, *things.SIZES}
_KNOWN_THINGS |= {*unlocks.KEYS, *things.INERT}
# From here on, ZDoom's things are map spots, cameras and the like.
_FIRST_MARKER = 9000
# Lights, secrets, and Doom's own hurting floors.
_KNOWN_SECTORS = {0, 1, 2, 3, 8, 9, 12, 13, 17, 4, 5, 7, 11, 16}
_HURTING = (4, 5, 7, 11, 16)
# Boom packs these bits above Doom's special.
_DOOM_BITS, _BOOM_DAMAGE, _BOOM_SECRET = 0x1F, 0x60, 0x80


class UnmodelledWarning(UserWarning):
    """A map holds something that the awareness, the routes or the sketch leave out."""


def warn_of_gaps(
    subject: str, maps: Sequence[GameMap], gaps_of: Callable[[GameMap], Iterable[str]]
) -> None:
    """One warning for all the maps. `subject` ends in its verb, as "the sketch leaves" does."""
    found = ((game_map.name, ", ".join(gaps_of(game_map))) for game_map in maps)
    if named := [f"{name} ({gaps})" for name, gaps in found if gaps]:
        more = f"; and {len(named) - _MAPS_NAMED} more maps" if len(named) > _MAPS_NAMED else ""
        message = f"{subject} out parts of {'; '.join(named[:_MAPS_NAMED])}{more}"
        warnings.warn(message, UnmodelledWarning, stacklevel=3)


@functools.lru_cache(maxsize=1024)
def geometry_gaps(game_map: GameMap) -> tuple[str, ...]:
    """What geometry, and so all that is built on it, misses."""
    if game_map.file is None:
        return ()
    data, gaps = data_of(game_map), [*game_map.file.rule_lumps]
    if len(dict(game_map.lumps()).get("BEHAVIOR", b"")) > _EMPTY_BEHAVIOR:
        gaps.append("ACS scripts")
    types = {*things.present(data.things)["type"].tolist()}
    gaps += [f"thing type {n}" for n in sorted(types - _KNOWN_THINGS) if n < _FIRST_MARKER]
    if types & {*things.HANGING_BODIES} and not has_movers(game_map):
        gaps.append("solid hanging bodies")
    for special in sorted(set(data.sectors["special"].tolist())):
        if special >= UNKNOWN:
            gaps.append(f"sector special {special - UNKNOWN}")
        elif special & _BOOM_DAMAGE or (special > _DOOM_BITS and special & _DOOM_BITS in _HURTING):
            gaps.append("Boom damage sectors")
        elif special & ~_BOOM_SECRET not in _KNOWN_SECTORS:
            gaps.append(f"sector special {special}")
    lines = [number for number, special in data.specials().items() if special is None]
    return (*dict.fromkeys(gaps), *map(name_of_special, lines))


def name_of_special(number: int) -> str:
    if FIRST_ACTION <= number < UNKNOWN:
        return "line specials that move sectors"
    return f"line special {number - UNKNOWN * (number >= UNKNOWN)}"
