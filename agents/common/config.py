"""Typed training settings: a frozen dataclass, filled from a file and from flags."""

import contextlib
import dataclasses
import difflib
import json
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from doom_hrl_envs import checks
from doom_hrl_envs.settings_files import read_settings

C = TypeVar("C")


def setting(default: Any, low: float = 0, high: float = math.inf) -> Any:
    """A numeric field with its range."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def choice(*choices: str) -> Any:
    """A text field whose default is the first of its choices."""
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


def gather(file: Path | None, flags: Sequence[str]) -> dict[str, Any]:
    """The values of a TOML or JSON file, overridden by flags of the form `name=value`."""
    written = read_settings(file, "config") if file else {}
    values = {_key(name): value for name, value in written.items()}
    if len(values) < len(written):
        raise ValueError(f"{file} gives a setting twice, in different spellings")
    if (version := values.pop("version", 1)) != 1:
        raise ValueError(f"{file} is of version {version!r}, and this release reads version 1")
    for flag in flags:
        name, equals, text = flag.partition("=")
        if not equals:
            raise ValueError(f"--set needs name=value; got {flag!r}")
        values[_key(name)] = _flag_value(text.strip())
    return values


def _flag_value(text: str) -> Any:
    """As in TOML, or as in Python, which also has `False` and `.99`; or else the text itself."""
    spelled = text.lower() if text.lower() in ("true", "false") else text
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {spelled}")["value"]
    return float(text) if re.fullmatch(r"[+-]?(\.\d+|\d+\.)([eE][+-]?\d+)?", text) else text


def build(kind: type[C], values: Mapping[str, Any]) -> C:
    """The dataclass with these values, each checked against its field's type and range."""
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    for name in values.keys() - fields.keys():
        close = difflib.get_close_matches(name, fields, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(fields)}"
        raise ValueError(f"unknown setting {name!r}; {hint}")
    return kind(**{name: _checked(fields[name], value) for name, value in values.items()})


def as_values(config: Any) -> dict[str, Any]:
    """The config as it reads back from JSON."""
    return json.loads(json.dumps(dataclasses.asdict(config)))


def _key(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _checked(field: dataclasses.Field, value: Any) -> Any:
    name, default = f"setting {field.name}", field.default
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise ValueError(f"{name} must be true or false; got {value!r}")
        return value
    if isinstance(default, int):
        low, high = field.metadata["range"]
        # Step counts are usually written as 3e7.
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        return checks.whole_number(name, value, low, None if math.isinf(high) else high)
    if isinstance(default, float):
        low, high = field.metadata["range"]
        return checks.number(name, value, low, min(high, 1e6))
    if isinstance(default, tuple):
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
            raise ValueError(f"{name} must be a list of texts; got {value!r}")
        return tuple(texts)
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a text; got {value!r}")
    choices = field.metadata.get("choices")
    return checks.one_of(name, value.lower(), choices) if choices else value
