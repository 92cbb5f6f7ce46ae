"""Warning of what a user's map holds, and our awareness, routes or sketch do not model."""

import functools
import warnings
from collections.abc import Callable, Iterable, Sequence

from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.mapdata import parse_map

_MAPS_NAMED = 5
# Doors, switches, a scrolling wall, and exits.
_KNOWN_LINES = {0, *unlocks.DOORS, *unlocks.LEVERS, 48, 11, 51, 52, 124}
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
    """What geometry, and so all that is built on it, misses. Refuses another format than Doom's."""
    if game_map.file is None:
        return ()
    data = parse_map(game_map.lumps(), f"map {game_map.name}")
    gaps = [*game_map.file.rule_lumps]
    if set(things.present(data.things)["type"].tolist()) & {*things.SOLID_HANGING_BODIES}:
        gaps.append("solid hanging bodies")
    for special in sorted(set(data.sectors["special"].tolist())):
        if special & _BOOM_DAMAGE or (special > _DOOM_BITS and special & _DOOM_BITS in _HURTING):
            gaps.append("Boom damage sectors")
        elif special & ~_BOOM_SECRET not in _KNOWN_SECTORS:
            gaps.append(f"sector special {special}")
    lines = sorted(set(data.linedefs["special"].tolist()) - _KNOWN_LINES)
    return (*dict.fromkeys(gaps), *(f"line special {special}" for special in lines))
