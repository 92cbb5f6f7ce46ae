"""The per-user cache folder. Whatever is missing or damaged in it is made again."""

import contextlib
import getpass
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from doom_hrl_envs.core.files import atomic_path


def cache_folder() -> Path:
    """`$STARDOOM_CACHE`, which may be read-only, or else the user's cache or temp folder."""
    if chosen := os.environ.get("STARDOOM_CACHE"):
        return Path(chosen).absolute()
    with contextlib.suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stardoom"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _private_folder()


def cached_file(name: str, is_whole: Callable[[Path], bool], write: Callable[[Path], None]) -> Path:
    """The file of this name in the cache. If that cannot be written, it lies in the temp folder."""
    try:
        return _ensured(cache_folder() / name, is_whole, write)
    except OSError:
        return _ensured(_private_folder() / name, is_whole, write)


def _ensured(path: Path, is_whole: Callable[[Path], bool], write: Callable[[Path], None]) -> Path:
    if not (path.is_file() and is_whole(path)):
        with atomic_path(path) as scratch:
            write(scratch)
    return path


def _private_folder() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = Path(tempfile.gettempdir()) / f"stardoom-cache-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # The cache holds compiled code, so a folder that someone else planted must not be used.
    if isinstance(user, int) and folder.lstat().st_uid != user:
        raise PermissionError(f"{folder} belongs to another user; set STARDOOM_CACHE")
    return folder
