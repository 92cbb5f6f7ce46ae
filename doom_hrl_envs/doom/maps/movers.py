"""Which maps have lifts, teleporters or moving floors."""

import functools

import numpy as np

from doom_hrl_envs.doom.maps import specials, unlocks
from doom_hrl_envs.doom.maps.bosses import boss_rules
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of

# The line specials that the sketch has too: doors, levers, and exits by switch or by walking.
_SIMPLE = frozenset({*unlocks.DOORS, *unlocks.LEVERS, 11, 51, 52, 124})
_ENDS_MAP = 11


@functools.lru_cache(maxsize=1024)
def has_movers(game_map: GameMap) -> bool:
    """Whether a map has more than doors and levers, so that `level.moving` plans its route."""
    if game_map.file is None:
        return False
    data = data_of(game_map)
    followed = {n for n, one in data.specials().items() if one not in (None, specials.HARMLESS)}
    levers = data.linedefs[np.isin(data.linedefs["special"], list(unlocks.LEVERS))]
    return (
        bool(followed - _SIMPLE)
        or len(np.unique(levers["tag"])) > unlocks.MAX_TAGS
        or any(rule.boss in data.things["type"] for rule in boss_rules(game_map))
        or _ENDS_MAP in data.sectors["special"]
    )
