"""Keeps engines in hand: a private folder each, a watchdog for hangs, and no orphans."""

import contextlib
import ctypes
import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import vizdoom

from doom_hrl_envs.core.cache import cached_file
from doom_hrl_envs.core.machine import after_fork
from doom_hrl_envs.doom.engine import reaper

_POLL_SECONDS, _LAUNCH_POLL_SECONDS = 0.5, 0.002

# ViZDoom starts its engine in the caller's folder and does not tell its process id. This script
# stands in for the engine: it records the id, and moves to the folder of the `-config` file.
_LAUNCHER = """#!/bin/sh
for word; do [ "$last" = -config ] && folder=${{word%/*}}; last=$word; done
cd "$folder" && printf '%s\\n' $$ "$@" >"$folder/{record}" && exec {engine} "$@" >log 2>&1
"""


@dataclass(eq=False)
class Watch:
    """One engine. `calls` is odd while a call to the engine is under way."""

    folder: Path
    game: vizdoom.DoomGame
    patience: float
    calls: int = 0
    has_hung: bool = False
    is_inherited: bool = False


class Supervisor:
    """One per process."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="stardoom-"))
        # The reaper would too, but only a moment after this process has ended.
        weakref.finalize(self, _remove_if_empty, self.root, os.getpid())
        self.watches: set[Watch] = set()
        self._launch_lock = threading.Lock()
        self._launching: list[Watch] = []
        read_end, self.lifeline = os.pipe()
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__, self.root],
            stdin=read_end,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        # It ends after this process does, so nobody will wait for it.
        self._reaper.returncode = 0
        os.close(read_end)
        threading.Thread(target=self._kill_hung, name="stardoom-watchdog", daemon=True).start()

    def watch(self, game: vizdoom.DoomGame, patience: float) -> Watch:
        self.root.mkdir(mode=0o700, exist_ok=True)  # temp cleaners remove it in a long run
        watch = Watch(Path(tempfile.mkdtemp(dir=self.root)), game, patience)
        self.watches.add(watch)
        return watch

    @contextlib.contextmanager
    def turn_to_launch(self, watch: Watch) -> Iterator[None]:
        """Engines load side by side, but each waits until those before it have been forked.

        Two forks at once can deadlock in OpenBLAS's fork handler, which NumPy and SciPy install.
        """
        with self._launch_lock:
            while not all(reaper.launch_record(other.folder) for other in self._launching.copy()):
                time.sleep(_LAUNCH_POLL_SECONDS)
            self._launching.append(watch)
        try:
            yield
        finally:
            self._launching.remove(watch)

    def _kill_hung(self) -> None:
        # Counts polls, not clock time, so that a suspended process is not taken for a hung one.
        stalls: dict[tuple[Watch, int], float] = {}
        while True:
            time.sleep(_POLL_SECONDS)
            busy = [(watch, calls) for watch in self.watches.copy() if (calls := watch.calls) % 2]
            stalls = {call: stalls.get(call, -_POLL_SECONDS) + _POLL_SECONDS for call in busy}
            for (watch, _), seconds in stalls.items():
                if seconds >= watch.patience:
                    watch.has_hung = True
                    reaper.kill_engine(watch.folder)


def _remove_if_empty(root: Path, owner: int) -> None:
    if os.getpid() == owner:
        with contextlib.suppress(OSError):
            root.rmdir()


_supervisor: Supervisor | None = None
_lock = threading.Lock()


def supervisor() -> Supervisor:
    global _supervisor
    with _lock:
        if _supervisor is None:
            _supervisor = Supervisor()
        return _supervisor


def launcher() -> Path:
    engine = shlex.quote(str(Path(vizdoom.__file__).with_name("vizdoom")))
    script = _LAUNCHER.format(record=reaper.LAUNCH_RECORD, engine=engine).encode()

    def write(path: Path) -> None:
        path.write_bytes(script)
        path.chmod(0o755)

    def is_whole(path: Path) -> bool:
        return path.read_bytes() == script and os.access(path, os.X_OK)

    with _lock:
        path = cached_file(f"launch-{hashlib.sha256(script).hexdigest()[:16]}", is_whole, write)
    if not os.access(path, os.X_OK):
        raise PermissionError(f"programs cannot run from {path.parent}; set STARDOOM_CACHE")
    return path


def _disown_after_fork() -> None:
    global _supervisor, _lock
    if _supervisor is not None:
        os.close(_supervisor.lifeline)
        for watch in _supervisor.watches:
            watch.is_inherited = True
            # Never freed: its destructor would close the parent's engine, and then hang.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(watch.game))
    _supervisor, _lock = None, threading.Lock()


after_fork(_disown_after_fork)
