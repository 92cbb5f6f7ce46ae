"""The game's own numbers, from the files in `data/`."""

import functools
from pathlib import Path
from typing import Any

from doom_hrl_envs.core.settings_files import read_settings

DATA = Path(__file__).with_name("data")


@functools.cache
def read_data(name: str) -> dict[str, Any]:
    return read_settings(DATA / f"{name}.toml", name)


def fill(record: Any, values: dict[str, Any]) -> None:
    for key, value in values.items():
        record[key] = value
