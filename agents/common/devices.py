"""Choosing where a network trains."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator

import torch

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("auto", "float32", "bfloat16")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ValueError("the device is cuda, but torch finds no GPU; use --device cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@functools.cache
def number_type(precision: str, device: torch.device) -> torch.dtype:
    """`auto` takes bfloat16 where the hardware has it."""
    if precision == "auto":
        has_it = torch.cuda.is_bf16_supported if device.type == "cuda" else _cpu_has_bfloat16
        return torch.bfloat16 if has_it() else torch.float32
    return getattr(torch, precision)


def in_precision(precision: str, network: torch.nn.Module) -> torch.autocast:
    """A context for forward passes. Weights and their gradients stay in float32."""
    device = next(network.parameters()).device
    is_short = number_type(precision, device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=is_short)


def _cpu_has_bfloat16() -> bool:
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """For a network too small for torch's own threads, which would only crowd out the envs."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw a network's first weights without disturbing torch's own random numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def reuse_memory() -> None:
    """Have glibc keep freed tensors' pages. Fetching them anew can take a third of an update."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**30)
