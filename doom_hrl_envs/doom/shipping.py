"""Builds the shipped maps: `python -m doom_hrl_envs.doom.shipping WORK_FOLDER [TIER ...]`."""

import sys
import zipfile
from pathlib import Path

from doom_hrl_envs.core.files import atomic_path
from doom_hrl_envs.core.tiers import TIERS
from doom_hrl_envs.doom.generator import generate_maps, write_manifest
from doom_hrl_envs.doom.maps import map_sets
from doom_hrl_envs.doom.maps.wad import Lump, wad_bytes


def first_seed(level: str, split: str) -> int:
    return 100_000 * (1 + map_sets.LEVELS.index(level)) + 10_000 * map_sets.SPLITS.index(split)


def rebuild(work: Path, *names: str) -> None:
    """Generate the named tiers, or else all, and keep the other tiers' maps."""
    tiers = map_sets.tiers_of(names or tuple(TIERS))
    kept = [
        entry for entry in map_sets.shipped_manifest() if entry["preset"] not in (names or TIERS)
    ]
    made = [
        entry | {"split": split}
        for tier in tiers
        for split, count in zip(map_sets.SPLITS, tier.maps, strict=True)
        if count
        for entry in generate_maps(work, tier.name, count, first_seed(tier.name, split))
    ]
    path = map_sets.DATA / "maps.zip"
    with zipfile.ZipFile(path) as archive:
        wads = {entry["name"]: archive.read(f"{entry['name']}.wad") for entry in kept}
    for entry in made:
        (game_map,) = map_sets.maps_in_file(work / f"{entry['name']}.wad")
        wads[entry["name"]] = wad_bytes([Lump("MAP01", b""), *game_map.lumps()])
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, data in wads.items():
            # ZipInfo has a fixed date, so the same maps give the same archive.
            archive.writestr(zipfile.ZipInfo(f"{name}.wad"), data, zipfile.ZIP_LZMA)
    write_manifest(map_sets.DATA, kept + made)


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]), *sys.argv[2:])
