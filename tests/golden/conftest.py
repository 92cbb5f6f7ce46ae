"""Golden values: what this suite computes must never change unnoticed.

`pytest tests/golden --record-golden` adds the values that are missing, and changes none. To change
one on purpose, delete it from its JSON file first, and say why in the commit.
"""

import hashlib
import json

import filelock
import numpy as np
import pytest

from doom_hrl_envs.core.files import write_json


@pytest.fixture
def golden(request, tmp_path_factory):
    """`golden(value)` gives the recorded value of this test, to compare `value` with."""
    path = request.path.with_name(request.path.stem.removeprefix("test_") + ".json")
    name = request.node.name.removeprefix("test_")

    def recorded(value):
        with filelock.FileLock(tmp_path_factory.getbasetemp().parent / "golden.lock"):
            values = json.loads(path.read_text()) if path.exists() else {}
            if name not in values and request.config.getoption("--record-golden"):
                write_json(path, dict(sorted((values := values | {name: value}).items())))
        assert name in values, f"{path.name} has no value for {name}; see conftest.py beside it"
        return values[name]

    return recorded


@pytest.fixture
def digest():
    """A short hash of nested arrays. Doubles are rounded, as numpy's `exp` varies by processor."""

    def parts(value):
        if isinstance(value, dict):
            value = sorted(value.items())
        elif isinstance(value, np.ndarray) and value.dtype == object:
            value = value.tolist()
        if isinstance(value, list | tuple):
            for part in value:
                yield from parts(part)
        elif value is None or isinstance(value, str):
            yield repr(value).encode()
        else:
            array = np.asarray(value)
            array = array.round(9) + 0.0 if array.dtype == np.float64 else array
            yield f"{array.dtype}{array.shape}".encode() + array.tobytes()

    return lambda value: hashlib.sha256(b"|".join(parts(value))).hexdigest()[:16]
