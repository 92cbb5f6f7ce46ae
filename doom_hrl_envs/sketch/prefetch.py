"""Asking the processor for memory before it is needed."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from doom_hrl_envs.core.compiled import inner

CACHE_LINE = 64


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """In compiled code, `prefetch(array, offset)` starts loading the line `offset` bytes in."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        # For reading, into the second-level cache, as data.
        hints = [cgutils.int32_t(hint) for hint in (0, 2, 1)]
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *hints])

    return types.void(array, types.int64), emit


@inner
def prefetch_all(array: np.ndarray) -> None:
    for offset in range(0, len(array) * array.itemsize, CACHE_LINE):
        prefetch(array, offset)
