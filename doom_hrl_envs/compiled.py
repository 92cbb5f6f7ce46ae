"""The `kernel` decorator: numba with a disk cache that cannot go stale.

numba's own cache notices a change only in the function's own file, and wants to write beside it.
Ours lies in the user's cache folder, under a hash of every source that a kernel may reach.
"""

import functools
import hashlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba

from doom_hrl_envs.files import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# Subpackages whose functions or constants a subpackage's kernels use, besides its own.
_REACHES = {"signals": ("doom",), "sketch": ("doom", "signals")}

# GNU OpenMP, numba's usual choice, kills a child that is forked after a parallel call.
if "NUMBA_THREADING_LAYER" not in os.environ:
    numba.config.THREADING_LAYER = "workqueue"


@functools.cache
def _cache_for(folder: Path) -> str:
    sources = sorted(folder.glob("*.py"))
    for name in _REACHES.get(folder.name, ()):
        sources += sorted((folder.parent / name).glob("*.py"))
    sources += [Path(__file__), Path(__file__).with_name("actions.py")]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return str(cache_folder() / "kernels" / f"{folder.name}-{digest[:16]}")


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function at its first call. `options` go to `numba.njit`."""
    if function is None:
        return functools.partial(kernel, **options)
    # numba reads this setting while it decorates; the user's own functions keep theirs.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_for(Path(inspect.getfile(function)).parent)
    try:
        defaults = {"cache": True, "nogil": True, "error_model": "numpy"}
        return numba.njit(**(defaults | options))(function)
    finally:
        numba.config.CACHE_DIR = users_folder
