"""The `kernel` decorator: numba with a disk cache that cannot go stale.

A kernel is stored under a hash of every source that it may reach.
"""

import functools
import hashlib
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba

import doom_hrl_envs
from doom_hrl_envs.core.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from doom_hrl_envs([\w.]*) import (\([^)]*\)|.*)", re.M)


@functools.cache
def digest_of(source: Path) -> str:
    """A hash of a source file, and of every module of ours that it imports, however indirectly."""
    found = [source]
    for path in found:
        found += [other for other in _imported_by(path) if other not in found]
    return hashlib.sha256(b"".join(path.read_bytes() for path in found)).hexdigest()[:16]


@functools.cache
def _imported_by(source: Path) -> list[Path]:
    found = []
    for package, names in _IMPORT.findall(source.read_bytes()):
        stem = package.decode().replace(".", "/")
        for module in (stem, *(f"{stem}/{name}" for name in re.findall(r"\w+", names.decode()))):
            found += [Path(f"{root}{module}.py") for root in doom_hrl_envs.__path__]
    return [path for path in dict.fromkeys(found) if path.is_file()]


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
        source = Path(inspect.getfile(function))
        compiled._cache = KernelCache(function, f"{source.stem}-{digest_of(source)}")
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
