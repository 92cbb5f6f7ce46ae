"""The disk cache of compiled kernels, in place of numba's own.

That one notices a change only in a function's own file, falls back to writing beside the source,
and numbers its files in a shared index, so that two processes can store code under each other's
signatures. Here each signature has one file, whose name is a hash of all that it depends on.
"""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize

from doom_hrl_envs.core.cache import cache_folder
from doom_hrl_envs.core.files import atomic_path

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):
    """`folder` is a name in the cache that changes with the function's sources."""

    def __init__(self, function: Callable[..., Any], folder: str, is_inner: bool = False) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}" + "+inner" * is_inner
        self._folder = folder

    def has_any(self) -> bool:
        stem = self._name.rpartition(".")[2]
        return any((cache_folder() / "kernels" / self._folder).glob(f"{stem}-*"))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        content = serialize.dumps(compiled._reduce())
        with (
            contextlib.suppress(OSError),
            atomic_path(self._path(signature, compiled.codegen)) as f,
        ):
            f.write_bytes(hashlib.sha256(content).digest() + content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = (numba.__version__, np.__version__, sys.version_info[:2])
        options = (numba.config.BOUNDSCHECK, int(numba.config.OPT))
        key = repr((self._name, str(signature), codegen.magic_tuple(), versions, options))
        stem = f"{self._name.rpartition('.')[2]}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"
        return cache_folder() / "kernels" / self._folder / stem
