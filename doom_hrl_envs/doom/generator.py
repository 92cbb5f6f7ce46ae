"""Making map sets: with Oblige, which runs as a separate program, or with the ladder's code."""

import functools
import importlib
import json
import math
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import MissingModuleError, RunError
from doom_hrl_envs.core.files import exclusive_folder, write_atomically, write_json
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.tiers import TIERS
from doom_hrl_envs.doom.level.geometry import Geometry
from doom_hrl_envs.doom.maps import map_sets, unlocks
from doom_hrl_envs.doom.maps.ladder import ladder_lumps
from doom_hrl_envs.doom.maps.wad import Lump, Wad, read_wad, wad_bytes

# New maps' seeds start at a multiple of this, above the tier's own, so as to repeat no test map.
FIRST_FREE_SEED = 1_000_000
MAX_SEED = 2**31 - 1
_OBLIGE_SECONDS = 300
_MAX_REJECTIONS_IN_A_ROW = 50


@functools.cache
def presets() -> dict[str, dict[str, Any]]:
    return json.loads((map_sets.DATA / "presets.json").read_text())


def first_free_seed(preset: str) -> int:
    """Each preset has a range of its own, as one seed gives like layouts under like presets."""
    return FIRST_FREE_SEED * (1 + map_sets.LEVELS.index(preset))


def run_oblige(preset: str, seed: int) -> Wad:
    """Oblige's output for a preset and seed."""
    oblige, tier = _import_oblige(), TIERS[preset]
    settings = oblige.DoomLevelGenerator(seed)
    settings.set_config({**presets()[tier.preset], **tier.changes, "length": "single"})
    program = Path(oblige.__path__[0]) / "Oblige_src" / "Oblige"
    with tempfile.TemporaryDirectory(prefix="stardoom-oblige-") as scratch:
        Path(scratch, "settings.txt").write_text(
            oblige.oblige_config_str.format(seed=seed, **settings.config)
        )
        # The package's own `generate` goes through a shell and ignores the exit code.
        command = [str(program), "--home", scratch, "--install", str(program.parent)]
        command += ["--batch", "map.wad", "--load", "settings.txt", "--keep"]
        run = subprocess.run(command, cwd=scratch, capture_output=True, timeout=_OBLIGE_SECONDS)
        if run.returncode or not Path(scratch, "map.wad").exists():
            output = (run.stdout + run.stderr).decode(errors="replace").strip()[-300:]
            raise RunError(
                f"Oblige failed on preset {preset}, seed {seed} (exit {run.returncode}): {output}"
            )
        return read_wad(Path(scratch, "map.wad"))


def lumps_of(preset: str, seed: int) -> tuple[Lump, ...]:
    layout = TIERS[preset].layout
    return ladder_lumps(layout, seed) if layout else run_oblige(preset, seed).maps["MAP01"]


def make_map(preset: str, seed: int) -> tuple[dict[str, Any], tuple[Lump, ...]] | None:
    """A manifest entry and the map's lumps, or None if no walk to the exit is found.

    A quest's walk must need a key.
    """
    lumps = lumps_of(preset, seed)
    name, sha256 = f"{preset}-{seed}", map_sets.hash_lumps(lumps)
    geometry = Geometry(map_sets.GameMap(name, sha256, preset, loaded_lumps=lumps))
    route, needed = geometry.route_length, geometry.legs[-1].done
    if math.isinf(route) or (TIERS[preset].is_quest and not needed & unlocks.ALL_KEYS):
        return None
    entry = {"name": name, "preset": preset, "seed": seed, "sha256": sha256, "route": round(route)}
    return entry | ({"feats": needed} if needed else {}), lumps


def generate_maps(
    folder: Path,
    preset: str,
    count: int,
    first_seed: int | None = None,
    workers: int | None = None,
    on_map: Callable[[], None] = lambda: None,
    mapper: Callable[[Any, list[int]], Iterator[Any]] | None = None,
) -> list[dict[str, Any]]:
    """Make `folder` hold the first `count` solvable maps from `first_seed` on.

    Maps that an earlier call finished are kept. Returns the `count` manifest entries.
    `mapper` is a `map` that makes them elsewhere, in place of this machine's threads.
    """
    checks.one_of("preset", preset, map_sets.LEVELS)
    checks.whole_number("count", count, 1, map_sets.MAX_MAPS)
    seed = first_free_seed(preset) if first_seed is None else first_seed
    checks.whole_number("seed", seed, 0, MAX_SEED - 2 * count)
    workers = checks.whole_number("workers", workers or core_count(), 1)
    with exclusive_folder(folder), ThreadPoolExecutor(workers) as pool:
        has_manifest = (folder / "manifest.json").exists()
        entries = {e["name"]: e for e in (map_sets.read_manifest(folder) if has_manifest else [])}

        def finish(seeds: range) -> Iterator[dict[str, Any] | None]:
            names = {seed: f"{preset}-{seed}" for seed in seeds}
            kept = {s for s, n in names.items() if n in entries and (folder / f"{n}.wad").exists()}
            missing = [seed for seed in seeds if seed not in kept]
            fresh = (mapper or pool.map)(functools.partial(make_map, preset), missing)
            for seed, name in names.items():
                if seed in kept:
                    yield entries[name]
                elif made := next(fresh):
                    _write_map(folder / f"{name}.wad", made[1])
                    yield made[0]
                else:
                    yield None

        done: list[dict[str, Any]] = []
        rejections = 0
        while len(done) < count:
            seeds = range(seed, seed + count - len(done))
            seed = seeds.stop
            for entry in finish(seeds):
                rejections = 0 if entry else rejections + 1
                if rejections > _MAX_REJECTIONS_IN_A_ROW:
                    raise RunError(f"preset {preset} keeps giving maps with no way out")
                if entry:
                    done.append(entry)
                    if entries.get(entry["name"]) != entry:
                        entries[entry["name"]] = entry
                        write_manifest(folder, list(entries.values()))
                    on_map()
        return done


def write_manifest(folder: Path, entries: list[dict[str, Any]]) -> None:
    header = {"format": map_sets.MANIFEST_FORMAT, "version": map_sets.MANIFEST_VERSION}
    write_json(folder / "manifest.json", header | {"maps": entries})


def _write_map(path: Path, lumps: tuple[Lump, ...]) -> None:
    data = wad_bytes([Lump("MAP01", b""), *lumps, *map_sets.shared_resources()])
    if path.exists() and path.read_bytes() != data:
        raise FileExistsError(f"{path} holds a different map; move it, or choose another folder")
    write_atomically(path, data)


def _import_oblige() -> ModuleType:
    try:
        return importlib.import_module("oblige")
    except ImportError:
        raise MissingModuleError(
            "generating maps needs Oblige; with the libraries in docs/maps.md, run in the "
            "checkout: MAKEFLAGS='OPTIMISE=-O2\\ -Dpacked=__unused__' pip install '.[generator]'"
        ) from None
