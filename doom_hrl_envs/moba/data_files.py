"""The game's own numbers, from the files in `data/`."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.core.settings_files import read_settings
from doom_hrl_envs.moba import state

DATA = Path(__file__).with_name("data")


@functools.cache
def read_data(name: str) -> dict[str, Any]:
    return read_settings(DATA / f"{name}.toml", name)


def fill(record: Any, values: dict[str, Any]) -> None:
    for key, value in values.items():
        record[key] = value


def load_rules() -> np.ndarray:
    """The game's numbers as an array of one record, the form that kernels take."""
    rulebook = np.zeros(1, state.RULES)
    fill(rulebook[0], read_data("game")["rules"])
    for kind, name in enumerate(state.UNIT_KINDS):
        fill(rulebook[0]["units"][kind], read_data("game")["units"][name])
    return rulebook
