"""The files that an engine loads for a map.

Changing map inside one WAD is several times faster than starting an engine, so maps that share
our resources are packed into a single WAD in the cache folder.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import vizdoom

from doom_hrl_envs.core.cache import cached_file
from doom_hrl_envs.doom.maps.map_sets import DATA, GameMap, shared_resources
from doom_hrl_envs.doom.maps.wad import Lump, ends_with_directory, wad_bytes

_ENGINE_FOLDER = Path(vizdoom.__file__).parent
FREEDOOM1 = _ENGINE_FOLDER / "freedoom1.wad"
FREEDOOM2 = _ENGINE_FOLDER / "freedoom2.wad"


class EngineFiles(NamedTuple):
    game: Path
    addition: Path | None


def locate_maps(maps: Sequence[GameMap]) -> list[tuple[EngineFiles, str]]:
    """For each map, the files to load and the map's name in them."""
    packed = {game_map.sha256: game_map for game_map in maps if not game_map.has_own_resources}
    markers = {sha256: f"SD{index:05}" for index, sha256 in enumerate(packed)}
    bundle = EngineFiles(FREEDOOM2, _bundle(packed, markers) if packed else None)
    return [
        (_own_files(game_map), game_map.marker)
        if game_map.has_own_resources
        else (bundle, markers[game_map.sha256])
        for game_map in maps
    ]


def _own_files(game_map: GameMap) -> EngineFiles:
    assert game_map.path is not None
    with game_map.path.open("rb") as file:
        if file.read(4) == b"IWAD":
            return EngineFiles(game_map.path, None)
    is_episodic = game_map.marker[::2] == "EM" and game_map.marker[1::2].isdigit()
    return EngineFiles(FREEDOOM1 if is_episodic else FREEDOOM2, game_map.path)


def _bundle(packed: dict[str, GameMap], markers: dict[str, str]) -> Path:
    mapinfo = "".join(
        f'map {marker} "{marker}" {{ next = "{marker}" sky1 = "SKY1" }}\n'
        for marker in markers.values()
    ).encode()
    key = hashlib.sha256("".join(packed).encode() + mapinfo + (DATA / "resources.wad").read_bytes())

    def write(path: Path) -> None:
        lumps = [Lump("MAPINFO", mapinfo), *shared_resources()]
        for sha256, game_map in packed.items():
            lumps += [Lump(markers[sha256], b""), *game_map.lumps()]
        path.write_bytes(wad_bytes(lumps))

    return cached_file(f"bundles/{key.hexdigest()[:24]}.wad", ends_with_directory, write)
