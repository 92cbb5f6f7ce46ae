"""A run's settings as the user gave them: a file, and flags that override it."""

import contextlib
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from doom_hrl_envs.core.config import key_of
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.settings_files import read_settings


def gather(file: Path | None, flags: Sequence[str]) -> dict[str, Any]:
    """The values of a TOML or JSON file, overridden by flags of the form `name=value`."""
    written = read_settings(file, "config") if file else {}
    values = {key_of(name): value for name, value in written.items()}
    if len(values) < len(written):
        raise InputError(f"{file} gives a setting twice, in different spellings")
    if (version := values.pop("version", 1)) != 1:
        raise InputError(f"{file} is of version {version!r}, and this release reads version 1")
    for flag in flags:
        name, equals, text = flag.partition("=")
        if not equals:
            raise InputError(f"--set needs name=value; got {flag!r}")
        values[key_of(name)] = _flag_value(text.strip())
    return values


def _flag_value(text: str) -> Any:
    """As in TOML, or as in Python, which also has `False` and `.99`; or else the text itself."""
    spelled = text.lower() if text.lower() in ("true", "false") else text
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {spelled}")["value"]
    return float(text) if re.fullmatch(r"[+-]?(\.\d+|\d+\.)([eE][+-]?\d+)?", text) else text
