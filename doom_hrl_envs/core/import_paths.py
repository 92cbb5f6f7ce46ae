"""A user's own code, named as `module:name`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from doom_hrl_envs.core.errors import InputError, MissingModuleError


def is_import_path(text: str) -> bool:
    module, _, name = text.partition(":")
    return name.isidentifier() and all(map(str.isidentifier, module.split(".")))


def import_path(text: str) -> Any:
    # Unlike `python`, an installed command does not look in the working folder by itself.
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    module, _, name = text.partition(":")
    try:
        imported = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise MissingModuleError(str(error)) from None
    if not hasattr(imported, name):
        raise InputError(f"module {module} has no attribute {name!r}")
    return getattr(imported, name)
