"""What a game must know of a map's keys and switches, found without the compiler if it can be."""

import functools

from doom_hrl_envs.core.tiers import TIERS
from doom_hrl_envs.doom.maps import unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap, shipped_manifest
from doom_hrl_envs.doom.maps.mapdata import map_format, parse_map


@functools.lru_cache(maxsize=1024)
def watched_tags(game_map: GameMap) -> dict[int, int]:
    is_plain = game_map.level in TIERS and not TIERS[game_map.level].is_quest
    if is_plain or map_format(lumps := game_map.lumps()) != "Doom":
        return {}
    return unlocks.unlocks_of_tags(parse_map(lumps, f"map {game_map.name}"))


@functools.lru_cache(maxsize=1024)
def needed_unlocks(game_map: GameMap) -> int:
    """Those of the map's plan."""
    for entry in shipped_manifest():
        if entry["sha256"] == game_map.sha256:
            return entry.get("feats", 0)
    from doom_hrl_envs.doom.level.geometry import geometry_of

    return geometry_of(game_map).legs[-1].done
