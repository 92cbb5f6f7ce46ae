"""A map as one episode has it in the engine: with fewer monsters, or with some subgoals done."""

from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.draws import Draw, absent_monsters
from doom_hrl_envs.doom.engine.engine import MapSpec
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.mapdata import PLAYER_START, MapData, parse_map
from doom_hrl_envs.doom.maps.wad import Lump
from doom_hrl_envs.doom.settings import DoomSettings


class EpisodeMap(NamedTuple):
    """`done` are the unlocks that the player starts with."""

    spec: MapSpec
    done: int = 0


def episode_map(settings: DoomSettings, draw: Draw) -> EpisodeMap:
    game_map = settings.maps[draw.map]
    if settings.monsters == 1 and not draw.subgoal:
        return EpisodeMap(game_map.marker if game_map.has_own_resources else game_map.lumps())
    source = parse_map(game_map.lumps(), f"map {game_map.name}")
    data = MapData(*(array.copy() for array in vars(source).values()))
    placed, done = data.things, 0
    # A thing with no flags appears at no skill.
    if settings.monsters < 1:
        is_monster = np.isin(placed["type"], list(things.MONSTERS))
        monsters = np.flatnonzero(is_monster & things.is_present(placed, settings.skill))
        placed["flags"][monsters[absent_monsters(len(monsters), settings.monsters, draw.seed)]] = 0
    if draw.subgoal:
        done = _skip_to(game_map, data, draw.subgoal)
    edited = {"THINGS": placed, "LINEDEFS": data.linedefs, "SECTORS": data.sectors}
    lumps = (Lump(n, edited[n].tobytes() if n in edited else own) for n, own in game_map.lumps())
    return EpisodeMap(tuple(lumps), done)


def _skip_to(game_map: GameMap, data: MapData, subgoal: int) -> int:
    """Move the start, take away the keys and open the doors. Returns those unlocks."""
    # Imported late, as the plain envs start faster without the compiler.
    from doom_hrl_envs.doom.level.builder import level_of
    from doom_hrl_envs.doom.level.scenarios import SUBGOAL

    level, placed = level_of(game_map), data.things
    start = level.starts[level.starts["use"] == SUBGOAL][subgoal - 1]
    done, is_start = int(start["done"]), placed["type"] == PLAYER_START
    player = np.flatnonzero(is_start)[-1]
    for field, name in (("x", "x"), ("y", "y"), ("angle", "degrees")):
        placed[field][player] = start[name]
    taken = [kind for kind, (_, unlock) in unlocks.KEYS.items() if unlock & done]
    placed["flags"][np.isin(placed["type"], taken)] = 0
    for tag, unlock in unlocks.unlocks_of_tags(data).items():
        if unlock & done:
            is_lever = np.isin(data.linedefs["special"], list(unlocks.LEVERS))
            data.linedefs["special"][is_lever & (data.linedefs["tag"] == tag)] = 0
            moved = level.sectors["needs"] == unlock
            for name in ("floor", "ceiling"):
                data.sectors[name][moved] = level.sectors[name][moved]
    return done
