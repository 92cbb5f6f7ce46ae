"""Reading the TOML and JSON files that people write, however their editor saved them."""

import codecs
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_limited

MAX_BYTES = 64 * 1024


def read_settings(path: Path, kind: str) -> dict[str, Any]:
    """A TOML file, or a JSON file if its name says so."""
    data = read_limited(path, kind, MAX_BYTES)
    is_json = path.suffix.lower() == ".json"
    try:
        text = re.sub("\r\n?", "\n", decode(data))
        if is_json:
            content = json.loads(text, object_pairs_hook=_without_repeats)
        else:
            content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must be a table of fields; got {content!r}")
    return content


def decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    # Only comments hold more than ASCII, so a legacy code page need not be guessed.
    return data.decode("utf-8-sig", errors="replace")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    for key in keys:
        if keys.count(key) > 1:
            raise InputError(f"{key} is given twice")
    return dict(pairs)
