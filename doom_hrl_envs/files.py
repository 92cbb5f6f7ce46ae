"""Atomic writes and the per-user cache folder."""

import contextlib
import fcntl
import json
import os
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` once the block succeeds. It keeps the suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse an output file before the work that would fill it."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PermissionError(f"cannot write {path}: {folder} is not a writable folder")


def require_unused(folder: Path, hint: str = "") -> None:
    """Refuse an output folder that holds anything but the scraps of an interrupted write."""
    is_empty = folder.is_dir() and all(p.name.startswith(".partial-") for p in folder.iterdir())
    if folder.exists() and not is_empty:
        raise FileExistsError(f"{folder} is already in use; choose another folder{hint}")


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, (json.dumps(value, indent=1, allow_nan=False) + "\n").encode())


def read_limited(path: Path, kind: str, limit: int) -> bytes:
    if not path.is_file():
        raise FileNotFoundError(f"there is no {kind} file at {path}")
    if path.stat().st_size > limit:
        raise ValueError(f"{path} is too large for a {kind} file; the limit is {limit:,} bytes")
    return path.read_bytes()


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """One of our JSON files, refused unless its `format` is `kind` and its `version` is known."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    check_format(content, kind, version, path)
    return content


def check_format(content: Any, kind: str, version: int, source: Path) -> None:
    found = content.get("format") if isinstance(content, dict) else None
    if found != kind:
        raise ValueError(f"{source} is not a {kind} file (its format is {found!r})")
    if content.get("version") not in range(1, version + 1):
        raise ValueError(
            f"{source} is a {kind} file of version {content.get('version')!r}, and this release "
            f"reads up to version {version}; upgrade doom-hrl-envs"
        )


@contextlib.contextmanager
def exclusive_folder(folder: Path) -> Iterator[None]:
    """Create `folder` if need be and keep other writers out. A killed process frees it."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _lock(descriptor, folder)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def exclusive_file(path: Path) -> Iterator[None]:
    """Keep other writers from a file that may not exist yet, by a lock file beside it."""
    lock = path.with_name(f".partial-lock-{path.name}")
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        _lock(file.fileno(), path)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _lock(descriptor: int, path: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise FileExistsError(f"{path} is in use by another process") from None


def cache_folder() -> Path:
    """`$STARDOOM_CACHE`, or else the first writable one of the user's cache and temp folders."""
    if chosen := os.environ.get("STARDOOM_CACHE"):
        folder = Path(chosen).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    with contextlib.suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stardoom"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    folder = Path(tempfile.gettempdir()) / f"stardoom-cache-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # The cache holds compiled code, so a folder that someone else planted must not be used.
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user; set STARDOOM_CACHE")
    return folder
