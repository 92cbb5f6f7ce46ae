"""The memories of a batch of envs."""

import queue
import zlib
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.threads import share_out
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import layout, state, steps
from doom_hrl_envs.signals.memory.localisation import LOCALISER
from doom_hrl_envs.signals.memory.search import SEARCH
from doom_hrl_envs.signals.memory.steps import BEGIN, STAND

_MIN_SLOTS_PER_THREAD = 48
_PARTS = ("records", "cells", "blocks", "localisers")


class Memories:
    """`shown` is what `update` or `choose` last returned, float32 [N, layout.SIZE].

    `is_estimated` says that the vectors come from pixels, and may hold false things.
    """

    def __init__(self, count: int, threads: int = 1, is_estimated: bool = False) -> None:
        self.records = np.zeros(count, state.MEMORY)
        self.cells = np.zeros((count, state.CELLS), np.uint16)
        self.blocks = np.zeros((count, state.BLOCKS_A_SIDE**2), np.uint8)
        self.shown = np.zeros((count, layout.SIZE), np.float32)
        self.localisers = np.zeros(count * is_estimated, LOCALISER)
        self._threads = threads
        self._searches = [np.zeros(1, SEARCH) for _ in range(threads)]

    def update(self, vectors: np.ndarray, tics: np.ndarray) -> np.ndarray:
        """Take in a step of `tics`, or BEGIN an episode, or STAND still."""
        self.shown = np.zeros_like(self.shown)
        return self._update(vectors, tics, np.arange(len(tics)))

    def begin(self, vectors: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """New episodes in some envs. The others show what they did."""
        self.shown = self.shown.copy()
        self.shown[mask] = 0
        return self._update(vectors, np.where(mask, BEGIN, STAND), np.flatnonzero(mask))

    def choose(self, choices: np.ndarray) -> np.ndarray:
        self.shown = self.shown.copy()
        steps.choose(self.records, choices.astype(np.int64), self.shown.view(layout.RECORD)[:, 0])
        return self.shown

    def saved(self, slot: int) -> dict[str, Any]:
        parts = {name: getattr(self, name)[slot : slot + 1].tobytes() for name in _PARTS}
        # The grids hold no indices, so only the record could lead a kernel astray.
        return parts | {"checksum": zlib.crc32(parts["records"])}

    def restore(self, slot: int, saved: dict[str, Any]) -> None:
        if zlib.crc32(saved["records"]) != saved["checksum"]:
            raise InputError("the state is damaged: its memory has changed")
        for name in _PARTS:
            own = getattr(self, name)[slot : slot + 1]
            own.view(np.uint8)[:] = np.frombuffer(saved[name], np.uint8)

    def _update(self, vectors: np.ndarray, tics: np.ndarray, slots: np.ndarray) -> np.ndarray:
        for slot in np.flatnonzero(tics == BEGIN).tolist():
            for name in _PARTS:
                getattr(self, name)[slot : slot + 1].view(np.uint8).fill(0)
        whole = awareness.fitted(vectors, awareness.SIZE_2).view(awareness.WHOLE_RECORD)[:, 0]
        out, free = self.shown.view(layout.RECORD)[:, 0], queue.SimpleQueue[np.ndarray]()
        threads = min(self._threads, max(len(slots) // _MIN_SLOTS_PER_THREAD, 1))
        for search in self._searches[:threads]:
            free.put(search)

        def job(part: slice) -> None:
            search = free.get()
            grids = (self.records, self.cells, self.blocks, self.localisers)
            steps.update(*grids, whole, tics, out, search, slots[part])
            free.put(search)

        share_out(job, len(slots), threads)
        return self.shown
