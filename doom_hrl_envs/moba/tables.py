"""Reading hero and reward files, with errors that name the field and what it may be."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from doom_hrl_envs import checks
from doom_hrl_envs.settings_files import read_settings

REQUIRED: Any = object()
DATA = Path(__file__).with_name("data")


def read_table(source: str | os.PathLike[str], kind: str, fields: Collection[str]) -> "Table":
    """A TOML file, or a JSON file if its name says so, of version 1."""
    path = Path(source).expanduser()
    return versioned_table(read_settings(path, kind), f"{path}: ", fields, REQUIRED)


def versioned_table(content: Any, where: str, fields: Collection[str], default: Any) -> "Table":
    # The version goes first: a newer file's unknown fields are not the cause.
    version = Table(content, where, None).value("version", default)
    if version != 1:
        raise ValueError(
            f"{where}version must be 1, the newest this release reads; got {version!r}"
        )
    return Table(content, where, ("version", *fields))


class Table:
    """A mapping whose keys and names ignore letter case. `fields=None` allows any key."""

    def __init__(self, content: Any, where: str, fields: Collection[str] | None) -> None:
        if not isinstance(content, Mapping):
            raise ValueError(f"{where.rstrip('.: ')} must be a table of fields; got {content!r}")
        self.where = where
        self.content: dict[str, Any] = {}
        for given, value in content.items():
            key = str(given).strip().lower()
            if fields is not None and key not in fields:
                raise ValueError(f"{where}{given} is unknown; choose from {', '.join(fields)}")
            if key in self.content:
                raise ValueError(f"{where}{key} is given twice")
            self.content[key] = value

    def value(self, key: str, default: Any = REQUIRED) -> Any:
        if key not in self.content and default is REQUIRED:
            raise ValueError(f"{self.where}{key} is missing")
        return self.content.get(key, default)

    def number(self, key: str, low: float, high: float, default: Any = REQUIRED) -> float:
        return checks.number(self.where + key, self.value(key, default), low, high)

    def whole(self, key: str, low: int, high: int, default: Any = REQUIRED) -> int:
        return checks.whole_number(self.where + key, self.value(key, default), low, high)

    def choice(self, key: str, choices: Collection[Any], default: Any = REQUIRED) -> Any:
        if key not in self.content and default is REQUIRED:
            raise ValueError(f"{self.where}{key} is missing; choose from {', '.join(choices)}")
        return pick(self.where + key, self.value(key, default), choices)

    def table(self, key: str, fields: Collection[str] | None, default: Any = REQUIRED) -> "Table":
        return Table(self.value(key, default), f"{self.where}{key}.", fields)

    def entries(self, key: str, fewest: int, most: int, default: Any = REQUIRED) -> list[Any]:
        value = self.value(key, default)
        if not isinstance(value, list | tuple) or not fewest <= len(value) <= most:
            count = str(most) if fewest == most else f"{fewest} to {most}"
            got = len(value) if isinstance(value, list | tuple) else repr(value)
            raise ValueError(f"{self.where}{key} must be a list of {count} entries; got {got}")
        return list(value)


def pick(name: str, value: Any, choices: Collection[Any]) -> Any:
    return checks.one_of(name, value.strip().lower() if isinstance(value, str) else value, choices)
