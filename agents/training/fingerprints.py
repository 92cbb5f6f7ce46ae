"""Fingerprints of the files that a run depends on, so that resuming notices a change."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.core.settings_files import read_settings
from doom_hrl_envs.doom.maps.map_sets import load_maps

_MAPS = ("maps", "extra_maps", "validation_maps")
# The settings that name files.
PATH_SETTINGS = (
    *("init", "teacher", "rewards", "data", "rare_data", *_MAPS),
    *("opponents", "validation_opponent", "heroes", "opponent_heroes"),
)


def paths_in(value: Any) -> list[str]:
    return [str(path) for path in (value if isinstance(value, list | tuple) else [value]) if path]


def fingerprints(values: Mapping[str, Any]) -> dict[str, str]:
    """By a name for the user. They are of the content, so a file may be saved anew."""
    found = {
        f"{name} {path}": _fingerprint(name, Path(path).expanduser())
        for name in PATH_SETTINGS
        for path in paths_in(values.get(name))
        # A shipped teacher is a name, and a missing file is refused where it is read.
        if Path(path).expanduser().exists()
    }
    if values.get("env") in MOBA_IDS:
        from doom_hrl_envs.moba.data_files import DATA

        for path in sorted(DATA.glob("*.toml")):
            found[f"the MOBA's {path.name}"] = _fingerprint("rewards", path)
    return found


def require_unchanged(stored: Mapping[str, str], now: Mapping[str, str], folder: Path) -> None:
    for name in stored.keys() & now.keys():
        if stored[name] != now[name]:
            raise InputError(
                f"{name} has changed since {folder} was started, so it cannot resume; put that "
                "back, or start anew in another folder"
            )


def _fingerprint(setting: str, path: Path) -> str:
    digest = hashlib.sha256()
    if setting in _MAPS:
        for game_map in load_maps(path):
            is_whole_file = game_map.has_own_resources and game_map.file
            digest.update((game_map.file if is_whole_file else game_map).sha256.encode())  # type: ignore[union-attr]
    elif setting == "rewards":
        digest.update(json.dumps(read_settings(path, "settings"), sort_keys=True).encode())
    else:
        names = ("manifest.json", "best.safetensors", "last.safetensors")
        for file in [file for file in (path, *(path / n for n in names)) if file.is_file()][:1]:
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256")
    return digest.hexdigest()[:16]
