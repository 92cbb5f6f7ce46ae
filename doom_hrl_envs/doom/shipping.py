"""Rebuilds the shipped maps: `python -m doom_hrl_envs.doom.shipping WORK_FOLDER`."""

import sys
import zipfile
from pathlib import Path

from doom_hrl_envs.doom import maps
from doom_hrl_envs.doom.generator import generate_maps, write_manifest
from doom_hrl_envs.doom.wad import Lump, wad_bytes
from doom_hrl_envs.files import atomic_path

COUNTS = dict.fromkeys(maps.PAPER_LEVELS, (20, 10, 20))
COUNTS |= {"navigation": (20, 10, 50), "competition": (0, 0, 10), "quest": (20, 10, 20)}


def first_seed(level: str, split: str) -> int:
    return 100_000 * (1 + maps.LEVELS.index(level)) + 10_000 * maps.SPLITS.index(split)


def rebuild(work: Path) -> None:
    entries = [
        entry | {"split": split}
        for level, counts in COUNTS.items()
        for split, count in zip(maps.SPLITS, counts, strict=True)
        if count
        for entry in generate_maps(work, level, count, first_seed(level, split))
    ]
    with atomic_path(maps.DATA / "maps.zip") as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for entry in entries:
            (game_map,) = maps.maps_in_file(work / f"{entry['name']}.wad")
            data = wad_bytes([Lump("MAP01", b""), *game_map.lumps()])
            # ZipInfo has a fixed date, so the same maps give the same archive.
            archive.writestr(zipfile.ZipInfo(f"{entry['name']}.wad"), data, zipfile.ZIP_LZMA)
    write_manifest(maps.DATA, entries)


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]))
