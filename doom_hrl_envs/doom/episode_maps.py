"""A map as one episode has it in the engine: with fewer monsters, or with some subgoals done."""

import dataclasses
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.draws import Draw, absent_monsters
from doom_hrl_envs.doom.engine.engine import MapSpec
from doom_hrl_envs.doom.maps import specials, things, unlocks
from doom_hrl_envs.doom.maps.bosses import boss_rules
from doom_hrl_envs.doom.maps.edits import edited_lumps
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.doom.maps.mapdata import PLAYER_START, MapData
from doom_hrl_envs.doom.maps.movers import has_movers
from doom_hrl_envs.doom.maps.wad import Lump
from doom_hrl_envs.doom.settings import DoomSettings


class EpisodeMap(NamedTuple):
    """`done` are the unlocks that the player starts with, and `data` the map if it was changed.

    A map whose own file is played keeps its name, which decides its sky and what its bosses do.
    Its changed lumps are then `edited`.
    """

    spec: MapSpec
    done: int = 0
    data: MapData | None = None
    edited: tuple[Lump, ...] = ()


def episode_map(settings: DoomSettings, draw: Draw) -> EpisodeMap:
    game_map = settings.maps[draw.map]
    if settings.monsters == 1 and not draw.subgoal:
        return EpisodeMap(game_map.marker if game_map.has_own_resources else game_map.lumps())
    source = data_of(game_map)
    parts = {name: getattr(source, name).copy() for name in ("things", "linedefs", "sectors")}
    data = dataclasses.replace(source, **parts)
    done = _skip_to(game_map, data, draw.subgoal) if draw.subgoal else 0
    if settings.monsters < 1:
        _thin_out(game_map, data, settings, draw.seed)
    lumps = edited_lumps(game_map.lumps(), source, data)
    if game_map.has_own_resources:
        return EpisodeMap(game_map.marker, done, data, (Lump(game_map.marker, b""), *lumps))
    return EpisodeMap(lumps, done, data)


def _thin_out(game_map: GameMap, data: MapData, settings: DoomSettings, seed: int) -> None:
    """Bosses whose death ends the map stay. What the death of absent ones does is done."""
    placed, kinds = data.things, data.things["type"]
    is_there = things.is_present(placed, settings.skill)
    monsters = np.flatnonzero(np.isin(kinds, list(things.MONSTERS)) & is_there)
    absent = monsters[absent_monsters(len(monsters), settings.monsters, seed)]
    rules = [rule for rule in boss_rules(game_map) if rule.boss in kinds[absent]]
    last_bosses = [rule.boss for rule in rules if rule.special.effect == specials.EXIT]
    # A thing with no flags appears at no skill.
    placed["flags"][absent[~np.isin(kinds[absent], last_bosses)]] = 0
    left = kinds[things.is_present(placed, settings.skill)]
    if gone := [rule.boss for rule in rules if rule.boss not in left]:
        # Imported late, as the plain envs start faster without the compiler.
        from doom_hrl_envs.doom.level.moving.actions import after_bosses

        data.sectors["floor"], data.sectors["ceiling"] = after_bosses(game_map, data, gone).T


def _skip_to(game_map: GameMap, data: MapData, subgoal: int) -> int:
    """Move the start, take away the keys and open the doors. Returns those unlocks."""
    from doom_hrl_envs.doom.level.builder import level_of
    from doom_hrl_envs.doom.level.moving.courses import course_of
    from doom_hrl_envs.doom.level.scenarios import SUBGOAL

    level, placed = level_of(game_map), data.things
    start = level.starts[level.starts["use"] == SUBGOAL][subgoal - 1]
    done, is_start = int(start["done"]), placed["type"] == PLAYER_START
    player = np.flatnonzero(is_start)[-1]
    for field, name in (("x", "x"), ("y", "y"), ("angle", "degrees")):
        placed[field][player] = start[name]
    taken = [kind for kind, (_, unlock) in unlocks.KEYS.items() if unlock & done]
    placed["flags"][np.isin(placed["type"], taken)] = 0
    if has_movers(game_map):
        course = course_of(game_map)
        data.sectors["floor"], data.sectors["ceiling"] = course.heights[subgoal - 1].T
        data.linedefs["special"][course.is_spent[subgoal - 1]] = 0
        return done
    for tag, unlock in unlocks.unlocks_of_tags(data).items():
        if unlock & done:
            is_lever = np.isin(data.linedefs["special"], list(unlocks.LEVERS))
            data.linedefs["special"][is_lever & (data.linedefs["tag"] == tag)] = 0
            moved = level.sectors["needs"] == unlock
            for name in ("floor", "ceiling"):
                data.sectors[name][moved] = level.sectors[name][moved]
    return done
