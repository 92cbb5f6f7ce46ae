"""The `kernel` decorator: numba with a disk cache that cannot go stale.

A kernel is stored under a hash of every source that it may reach.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba

from doom_hrl_envs.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# The core's files whose functions or constants a folder's kernels use, besides its own.
_GEOMETRY = tuple(
    f"doom/{name}.py" for name in ("engine", "feats", "grid", "planar", "structure", "things")
)
_REACHES = {
    "signals": _GEOMETRY,
    "sketch": (*_GEOMETRY, "signals/*.py"),
    "expert": (*_GEOMETRY, "signals/*.py", "sketch/*.py"),
    "perception": (*_GEOMETRY, "signals/*.py", "sketch/*.py"),
}


@functools.cache
def cache_for(folder: Path) -> str:
    """A name that changes with the sources in `folder` and those they reach."""
    sources = sorted(folder.glob("*.py"))
    for pattern in _REACHES.get(folder.name, ()):
        sources += sorted(Path(__file__).parent.glob(pattern))
    sources += [Path(__file__), Path(__file__).with_name("actions.py")]
    return f"{folder.name}-{digest_of(*sources)}"


@functools.cache
def digest_of(*sources: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function at its first call. `options` go to `numba.njit`."""
    if function is None:
        return functools.partial(kernel, **options)
    compiled = numba.njit(**({"nogil": True, "error_model": "numpy"} | options))(function)
    if compiled is not function:  # it is, under NUMBA_DISABLE_JIT
        compiled._cache = KernelCache(function, cache_for(Path(inspect.getfile(function)).parent))
    return compiled


def inner(function: F, **options: Any) -> F:
    """A kernel that allocates nothing, and so can skip counting references to its arrays.

    The counts are atomic and shared between cores; they would cost more than the work itself.
    """
    compiled: Any = kernel(_nrt=False, no_cfunc_wrapper=True, **options)(function)
    if hasattr(compiled, "get_call_template"):
        # numba would compile the function again for each constant that a caller passes.
        template = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: template(
            tuple(map(numba.types.unliteral, args)), kws
        )
    return compiled


def inlined(function: F) -> F:
    """An `inner` kernel on a hot path. Passing a level to a real call copies some 90 words."""
    return inner(function, forceinline=True)
