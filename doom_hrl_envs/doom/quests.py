"""What a game must know of a map's keys and switches, found without the compiler if it can be."""

import functools

from doom_hrl_envs.doom import feats
from doom_hrl_envs.doom.mapdata import map_format, parse_map
from doom_hrl_envs.doom.maps import GameMap, shipped_manifest


@functools.lru_cache(maxsize=1024)
def watched_tags(game_map: GameMap) -> dict[int, int]:
    if game_map.level not in ("quest", "custom") or map_format(lumps := game_map.lumps()) != "Doom":
        return {}
    return feats.feats_of_tags(parse_map(lumps, f"map {game_map.name}"))


@functools.lru_cache(maxsize=1024)
def needed_feats(game_map: GameMap) -> int:
    """Those of the map's plan."""
    for entry in shipped_manifest():
        if entry["sha256"] == game_map.sha256:
            return entry.get("feats", 0)
    from doom_hrl_envs.doom.geometry import geometry_of

    return geometry_of(game_map).legs[-1].done
