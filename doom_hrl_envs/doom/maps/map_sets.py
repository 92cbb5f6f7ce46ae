"""Map sets: the shipped levels and splits, and a user's WADs."""

import functools
import hashlib
import os
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import vizdoom

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.core.files import read_json
from doom_hrl_envs.core.tiers import ALL_TIERS, FREEDOOM, TIERS, Tier
from doom_hrl_envs.doom.maps.contents import Contents, read_contents
from doom_hrl_envs.doom.maps.mapdata import MapData, parse_map
from doom_hrl_envs.doom.maps.pk3 import read_archive
from doom_hrl_envs.doom.maps.wad import Lump, WadError, parse_wad, read_wad
from doom_hrl_envs.doom.maps.wad_files import WadFile

DATA = Path(__file__).parents[1] / "data"
ENGINE_FOLDER = Path(vizdoom.__file__).parent
FREEDOOM1, FREEDOOM2 = ENGINE_FOLDER / "freedoom1.wad", ENGINE_FOLDER / "freedoom2.wad"
MANIFEST_FORMAT, LADDER_FORMAT = "stardoom-maps", "stardoom-ladder"
MANIFEST_VERSION = 1

LEVELS = tuple(TIERS)
SPLITS = ("train", "validation", "test")
MAX_MAPS = 10_000
_SUFFIXES = (".wad", ".pk3")


@dataclass(frozen=True)
class GameMap:
    """One map. `path` is None for a shipped one, and `marker` is its name inside its WAD."""

    name: str
    sha256: str
    level: str
    path: Path | None = None
    marker: str = "MAP01"
    # Its WAD brings textures or rules of its own, so an engine has to load that very file.
    has_own_resources: bool = False
    # Kept, so that the map stays what `sha256` says even if its file changes.
    loaded_lumps: tuple[Lump, ...] = field(default=(), compare=False, repr=False)
    file: WadFile | None = field(default=None, compare=False, repr=False)

    def is_named(self, name: str) -> bool:
        return name.upper() in (self.name.upper(), self.marker if self.file else None)

    def lumps(self) -> tuple[Lump, ...]:
        return self.loaded_lumps or _shipped_lumps(self.name, self.level)

    def check_unchanged(self) -> None:
        if not (self.file and self.file.was_edited()):
            return
        edited = f"{self.path} has changed since the env was made"
        if self.has_own_resources:
            raise WadError(f"{edited}; make the env again")
        warnings.warn(f"{edited}, which goes on playing the map as it was", stacklevel=2)


@functools.lru_cache(maxsize=1024)
def contents_of(game_map: GameMap) -> Contents:
    return read_contents(game_map.lumps(), f"map {game_map.name}")


@functools.lru_cache(maxsize=128)
def data_of(game_map: GameMap) -> MapData:
    return parse_map(game_map.lumps(), f"map {game_map.name}")


MapSource = str | os.PathLike[str] | GameMap


def hash_lumps(lumps: Sequence[Lump]) -> str:
    digest = hashlib.sha256()
    for name, data in lumps:
        digest.update(f"{name}:{len(data)}:".encode())
        digest.update(data)
    return digest.hexdigest()


def read_manifest(folder: Path) -> list[dict[str, Any]]:
    path = folder / "manifest.json"
    entries = read_json(path, MANIFEST_FORMAT, MANIFEST_VERSION).get("maps")
    needed = {"name", "preset", "seed", "sha256"}
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and needed <= entry.keys() for entry in entries
    ):
        raise InputError(f"{path} is damaged: each of its maps needs {', '.join(sorted(needed))}")
    return entries


@functools.cache
def shipped_manifest() -> list[dict[str, Any]]:
    """Oblige's maps, and then those that are made from their seeds."""
    entries = read_manifest(DATA)
    for level, rows in read_json(DATA / "ladder.json", LADDER_FORMAT, 1)["maps"].items():
        for (split, seed), (sha256, route, needed) in zip(seeds_of(level), rows, strict=True):
            entry = {"name": f"{level}-{seed}", "preset": level, "seed": seed, "split": split}
            entries.append(entry | {"sha256": sha256, "route": route, "feats": needed})
    return entries


def first_seed(level: str, split: str) -> int:
    return 100_000 * (1 + LEVELS.index(level)) + 10_000 * SPLITS.index(split)


def seeds_of(level: str) -> list[tuple[str, int]]:
    """The split and seed of each map of a tier whose generator rejects none."""
    counts = zip(SPLITS, TIERS[level].maps, strict=True)
    return [(split, first_seed(level, split) + n) for split, count in counts for n in range(count)]


@functools.cache
def shared_resources() -> tuple[Lump, ...]:
    """The skies, patches and flats that Oblige adds to a map. All our maps use one such set."""
    return read_wad(DATA / "resources.wad").resources


def tiers_of(level: str | Sequence[str]) -> list[Tier]:
    names = [level] if isinstance(level, str) else list(level)
    return [ALL_TIERS[checks.one_of("level", name, tuple(ALL_TIERS))] for name in names or [""]]


def map_names(level: Any) -> list[str]:
    """The names in a `level` argument that chooses maps; none if it names tiers."""
    names = list(level) if isinstance(level, list | tuple) else [level]
    are_maps = all(isinstance(name, str) and name not in ALL_TIERS for name in names)
    return names if are_maps else []


def select_maps(
    level: str | Sequence[str],
    split: str | None,
    maps: MapSource | Sequence[MapSource] | None,
    tier: str | None = None,
) -> tuple[GameMap, ...]:
    """The maps that an env's `level`, `split` and `maps` arguments name. `tier` is the id's own."""
    names = map_names(level)
    if maps is None and names and tier == FREEDOOM.name:
        maps = shipped_maps(FREEDOOM.name, split)
    tiers = tiers_of(level) if maps is None or not names else []
    if split is not None:
        checks.one_of("split", split, SPLITS)
    if maps is None:
        return tuple(game_map for one in tiers for game_map in shipped_maps(one.name, split))
    sources = maps if isinstance(maps, list | tuple) and maps else [maps]
    found = tuple(game_map for source in sources for game_map in load_maps(source, names))
    for name in names:
        if not any(game_map.is_named(name) for game_map in found):
            held = [*dict.fromkeys(one.marker for source in sources for one in load_maps(source))]
            listed = ", ".join(held if len(held) <= 8 else [*held[:4], "...", *held[-3:]])
            raise InputError(f"level {name!r} is no tier, and none of the maps: {listed}")
    return found


@functools.cache
def shipped_maps(level: str, split: str | None = None) -> tuple[GameMap, ...]:
    """The default split is "train", or "test" for a tier that has no other."""
    split = split or ("train" if ALL_TIERS[level].maps[0] else "test")
    if (level, split) == (FREEDOOM.name, "test"):
        return (*_freedoom_maps(FREEDOOM1), *_freedoom_maps(FREEDOOM2))
    found = tuple(
        GameMap(entry["name"], entry["sha256"], level)
        for entry in shipped_manifest()
        if (entry["preset"], entry["split"]) == (level, split)
    )
    if not found:
        raise InputError(f"level {level!r} has no maps in split {split!r}; use split='test'")
    return found


@functools.cache
def _freedoom_maps(path: Path) -> list[GameMap]:
    return [replace(one, name=one.marker, level=FREEDOOM.name) for one in maps_in_file(path)]


def refuse_held_out(training: Sequence[GameMap], others: Sequence[GameMap]) -> None:
    """No training map may be among `others`, or be a shipped validation or test map."""
    held_out = {entry["sha256"] for entry in shipped_manifest() if entry["split"] != "train"}
    held_out |= {game_map.sha256 for game_map in others}
    for game_map in training:
        if game_map.sha256 in held_out:
            raise InputError(f"training map {game_map.name} is also a validation or test map")


def load_maps(source: Any, names: Sequence[str] = ()) -> tuple[GameMap, ...]:
    """The maps of a WAD, or of all WADs in a folder in the order of their names.

    With `names`, only the maps so named are read.
    """
    if isinstance(source, GameMap):
        return (source,) if not names or any(map(source.is_named, names)) else ()
    found: list[GameMap] = []
    for path in wad_files(source):
        found += maps_in_file(path, names)
        if len(found) > MAX_MAPS:
            raise WadError(f"{source} holds more than {MAX_MAPS:,} maps, which is the limit")
    return tuple(found)


def wad_files(source: Any) -> list[Path]:
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"maps must be the path of a WAD or of a folder; got {source!r}")
    path = Path(source).expanduser().absolute()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise FileNotFoundError(f"maps: there is no WAD or folder at {path}")
    files = sorted(
        file
        for file in path.iterdir()
        if file.suffix.lower() in _SUFFIXES and file.is_file() and not file.name.startswith(".")
    )
    if not files:
        raise WadError(f"{path} holds no .wad files, and no .pk3")
    if len(files) > MAX_MAPS:
        raise WadError(f"{path} holds more than {MAX_MAPS:,} WADs, which is the limit")
    return files


def maps_in_file(path: Path, names: Sequence[str] = ()) -> list[GameMap]:
    wad = read_archive(path)
    if not wad.maps:
        raise WadError(f"{path} holds no maps")
    has_own_resources = wad.resources != shared_resources()
    found, file = [], WadFile.of(path, wad)
    for marker, lumps in wad.maps.items():
        name = path.stem if len(wad.maps) == 1 else f"{path.stem}:{marker}"
        if names and not {name.upper(), marker} & {one.upper() for one in names}:
            continue
        if not (marker.isascii() and marker.replace("_", "").replace("-", "").isalnum()):
            raise WadError(f"{path} has a map named {marker!r}; use letters, digits, _ and -")
        parse_map(lumps, f"map {marker} of {path}")
        found.append(
            GameMap(name, hash_lumps(lumps), "custom", path, marker, has_own_resources, lumps, file)
        )
    return found


def map_index(maps: Sequence[GameMap], choice: Any) -> int:
    """The index of the map that the reset option `map` names, by index or by name."""
    if not isinstance(choice, str):
        return checks.whole_number("options['map']", choice, 0, len(maps) - 1)
    for index, game_map in enumerate(maps):
        if game_map.name.lower() == choice.lower():
            return index
    raise InputError(f"no map is named {choice!r}; the names run {maps[0].name} to {maps[-1].name}")


@functools.lru_cache(maxsize=256)
def _shipped_lumps(name: str, level: str) -> tuple[Lump, ...]:
    if layout := TIERS[level].layout:
        # Imported late, as the other tiers start faster without it.
        from doom_hrl_envs.doom.maps.ladder import ladder_lumps

        return ladder_lumps(layout, int(name.rpartition("-")[2]))
    with zipfile.ZipFile(DATA / "maps.zip") as archive:
        return parse_wad(archive.read(f"{name}.wad"), name).maps["MAP01"]
