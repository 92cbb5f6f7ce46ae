"""Keeping an env's `spec` fit for JSON, as Minari and `EnvSpec.to_json` need."""

import dataclasses
import enum
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec


def plain(value: Any) -> Any:
    """An argument with its paths as text, and its numpy values and enums as Python's own."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items()}
    return type(value)(map(plain, value)) if type(value) in (list, tuple) else value


class PlainSpec:
    """Goes before Gymnasium's class among an env's bases."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> Any:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=plain(spec.kwargs))
