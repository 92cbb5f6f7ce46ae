"""Choosing where a network trains."""

import contextlib
import ctypes
import functools
import sys
from collections.abc import Iterator

import numpy as np
import torch

from doom_hrl_envs.core.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def choose_device(name: str) -> torch.device:
    """`auto` takes CUDA if there is such a GPU, and else the CPU."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and not getattr(torch, name).is_available():
        raise InputError(f"the device is {name}, but torch finds no GPU; use --device cpu")
    return torch.device(name)


@functools.cache
def number_type(precision: str, device: torch.device) -> torch.dtype:
    """`auto` takes bfloat16 only where the hardware has it, as emulating it is slow."""
    if precision == "auto":
        return torch.bfloat16 if _has_bfloat16(device) else torch.float32
    return getattr(torch, precision)


def tensor_for(network: torch.nn.Module, array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(next(network.parameters()).device)


def in_precision(precision: str, network: torch.nn.Module) -> torch.autocast:
    """A context for forward passes. Weights and their gradients stay in float32."""
    device = next(network.parameters()).device
    is_short = number_type(precision, device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=is_short)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


@contextlib.contextmanager
def at_most_threads(count: int) -> Iterator[None]:
    """torch sizes its pool by the machine, which may be far more than a cgroup's quota."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(count, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def one_thread() -> contextlib.AbstractContextManager[None]:
    """For a network too small for torch's own threads, which would only crowd out the envs."""
    return at_most_threads(1)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw a network's first weights without disturbing torch's own random numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def reuse_memory() -> None:
    """Have glibc keep freed tensors' pages. Fetching them anew can take a third of an update."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**30)
