"""The `kernel` decorator: numba with a disk cache that cannot go stale.

A kernel is stored under a hash of every source that it may reach.
"""

import functools
import hashlib
import inspect
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import event

import doom_hrl_envs
from doom_hrl_envs.core.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

_SILENT_SECONDS = 1.0
_NOTICE = "stardoom: compiling for this machine, which is done once and takes up to a minute"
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
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    compiled = numba.njit(**options)(function)
    if compiled is not function:  # it is, under NUMBA_DISABLE_JIT
        source = Path(inspect.getfile(function))
        folder = f"{source.stem}-{digest_of(source)}"
        compiled._cache = KernelCache(function, folder, "no_cpython_wrapper" in options)
    return compiled


class _TwoForms(functools.partial):
    """Python calls one form of a kernel, and other kernels call the other."""

    _numba_type_: Any


def inner(function: F, **options: Any) -> F:
    """A kernel that allocates nothing, and so can skip counting references to its arrays.

    The counts are atomic and shared between cores; they would cost more than the work itself.
    """
    if numba.config.DISABLE_JIT:
        return function
    # Most are never called from Python, and unpacking its arguments takes longest to compile.
    for_kernels: Any = kernel(_nrt=False, no_cpython_wrapper=True, **options)(function)
    # numba would compile the function again for each constant that a caller passes.
    template = for_kernels.get_call_template
    for_kernels.get_call_template = lambda args, kws: template(
        tuple(map(numba.types.unliteral, args)), kws
    )
    both: Any = _TwoForms(kernel(_nrt=False)(function))
    # The type holds its kernel only weakly.
    both.for_kernels, both._numba_type_ = for_kernels, numba.typeof(for_kernels)
    return both


def inlined(function: F) -> F:
    """An `inner` kernel on a hot path. Passing a level to a real call copies some 90 words."""
    return inner(function, forceinline=True)


def is_compiled(function: Any) -> bool:
    """Whether the cache folder has this kernel, for any arguments."""
    cache = getattr(getattr(function, "func", function), "_cache", None)
    return cache is None or cache.has_any()


class _Notice(event.Listener):
    """Says once that compiling is under way, if it has lasted long enough to be noticed."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._has_told = False

    def on_start(self, _: Any) -> None:
        self._started = self._started or time.monotonic()
        if not self._has_told and time.monotonic() - self._started > _SILENT_SECONDS:
            self._has_told = True
            print(_NOTICE, file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        pass

    def notify(self, happened: Any) -> None:
        if happened.data["dispatcher"].py_func.__module__.startswith("doom_hrl_envs."):
            super().notify(happened)


event.register("numba:compile", _Notice())
