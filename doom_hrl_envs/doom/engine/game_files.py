"""The files that an engine loads for a map.

Changing map is a hundred times faster than starting an engine. So a map that shares our resources
is written to a file in the engine's own folder, which the engine reads anew at each reset.
"""

from pathlib import Path
from typing import NamedTuple

from doom_hrl_envs.doom.maps.map_sets import DATA, FREEDOOM1, FREEDOOM2, GameMap
from doom_hrl_envs.doom.maps.wad import Lump

EPISODE_FILE = "episode.wad"
EPISODE_MAP = f"file:{EPISODE_FILE}"
MAPINFO = Lump(
    "MAPINFO", f'map "{EPISODE_MAP}" "episode" {{ next = "{EPISODE_MAP}" sky1 = "SKY1" }}'.encode()
)


class EngineFiles(NamedTuple):
    game: Path
    addition: Path | None
    # A changed copy of one of their maps, with its marker. The engine reads it only as it starts.
    edited: tuple[Lump, ...] = ()


def files_for(game_map: GameMap, edited: tuple[Lump, ...] = ()) -> EngineFiles:
    if not game_map.has_own_resources:
        return EngineFiles(FREEDOOM2, DATA / "resources.wad")
    assert game_map.path is not None and game_map.file is not None
    if game_map.file.is_whole_game:
        return EngineFiles(game_map.path, None, edited)
    is_episodic = game_map.marker[::2] == "EM" and game_map.marker[1::2].isdigit()
    return EngineFiles(FREEDOOM1 if is_episodic else FREEDOOM2, game_map.path, edited)
