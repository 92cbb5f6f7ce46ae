"""Builds the shipped maps: `python -m doom_hrl_envs.doom.shipping WORK_FOLDER [TIER ...]`."""

import json
import sys
import zipfile
from pathlib import Path

from doom_hrl_envs.core.errors import RunError
from doom_hrl_envs.core.files import atomic_path, write_atomically
from doom_hrl_envs.core.tiers import TIERS
from doom_hrl_envs.doom.generator import generate_maps, make_map, write_manifest
from doom_hrl_envs.doom.maps import map_sets
from doom_hrl_envs.doom.maps.wad import Lump, wad_bytes


def rebuild_ladder(names: list[str]) -> None:
    """These maps are not stored, only each one's hash, route length and unlocks."""
    path = map_sets.DATA / "ladder.json"
    content = json.loads(path.read_bytes())
    for name in names:
        rows = content["maps"][name] = []
        for _, seed in map_sets.seeds_of(name):
            if not (made := make_map(name, seed)):
                raise RunError(f"seed {seed} of {name} gives a map with no way out")
            rows.append([made[0][key] for key in ("sha256", "route", "feats")])
    write_atomically(path, json.dumps(content).replace("], [", "],\n[").encode() + b"\n")


def rebuild(work: Path, *names: str) -> None:
    """Generate the named tiers, or else all, and keep the other tiers' maps."""
    tiers = map_sets.tiers_of(names or tuple(TIERS))
    rebuild_ladder([tier.name for tier in tiers if tier.layout])
    if not (tiers := [tier for tier in tiers if not tier.layout]):
        return
    stored = map_sets.read_manifest(map_sets.DATA)
    kept = [entry for entry in stored if entry["preset"] not in (names or TIERS)]
    made = [
        entry | {"split": split}
        for tier in tiers
        for split, count in zip(map_sets.SPLITS, tier.maps, strict=True)
        if count
        for entry in generate_maps(work, tier.name, count, map_sets.first_seed(tier.name, split))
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
