"""What a game must know of a map's keys and switches, found without the compiler if it can be."""

import functools
from typing import Any

from doom_hrl_envs.core.tiers import TIERS
from doom_hrl_envs.doom.maps import unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of, shipped_manifest
from doom_hrl_envs.doom.maps.movers import has_movers


@functools.lru_cache(maxsize=1024)
def watched_tags(game_map: GameMap) -> dict[int, int]:
    """The unlock of each tag."""
    if game_map.level in TIERS and not TIERS[game_map.level].is_quest:
        return {}
    if has_movers(game_map):
        return _course(game_map).tags()
    return unlocks.unlocks_of_tags(data_of(game_map))


@functools.lru_cache(maxsize=1024)
def needed_unlocks(game_map: GameMap) -> int:
    """Those of the map's plan."""
    if has_movers(game_map):
        return int(_course(game_map).subgoals["unlock"].sum())
    for entry in shipped_manifest():
        if entry["sha256"] == game_map.sha256:
            return entry.get("feats", 0)
    from doom_hrl_envs.doom.level.geometry import geometry_of

    return geometry_of(game_map).legs[-1].done


def blocker_of(game_map: GameMap) -> str:
    """Why a map has no route, by the planner for maps with movers; empty if it finds one."""
    return str(_course(game_map).blocker)


def _course(game_map: GameMap) -> Any:
    from doom_hrl_envs.doom.level.moving.courses import course_of

    return course_of(game_map)
