"""Arrays that are worked out from a map, kept in the cache folder."""

import contextlib
import hashlib
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from doom_hrl_envs.core.cache import cache_folder
from doom_hrl_envs.core.compiled import digest_of
from doom_hrl_envs.core.files import atomic_path
from doom_hrl_envs.doom.maps.bosses import named_rules
from doom_hrl_envs.doom.maps.map_sets import GameMap

T = TypeVar("T")


def stored_files(game_map: GameMap) -> list[Path]:
    return list((cache_folder() / "levels").glob(f"*/{game_map.sha256}*.npz"))


def cached_arrays(
    kind: type[T], game_map: GameMap, source: Path, build: Callable[[GameMap], Any]
) -> T:
    """`kind` is a named tuple of arrays, which `build` in the file `source` makes."""
    name = game_map.sha256
    if rules := named_rules(game_map):
        name += "-" + hashlib.sha256(repr(rules).encode()).hexdigest()[:8]
    path = cache_folder() / "levels" / digest_of(source) / f"{name}.npz"
    # A missing, empty, truncated or garbled file each fails in a way of its own.
    with contextlib.suppress(Exception), np.load(path) as stored:
        return kind(**stored)
    built = build(game_map)
    # As `np.savez_compressed` writes it, which takes seconds for a large level.
    with (
        contextlib.suppress(OSError),
        atomic_path(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for field, array in built._asdict().items():
            with archive.open(f"{field}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return built
