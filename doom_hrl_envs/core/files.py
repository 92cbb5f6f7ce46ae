"""Reading with limits, atomic writes, and locks."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doom_hrl_envs.core.errors import InputError


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in any failure of the system in the block, as a full disk's names no file."""
    try:
        yield
    except OSError as error:
        if error.errno is None or str(error.strerror).startswith("cannot write"):
            raise
        other = error.filename if error.filename and path.name not in str(error.filename) else None
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}", other) from None


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` once the block succeeds. It keeps the suffix."""
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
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
        raise InputError(f"{path} is too large for a {kind} file; the limit is {limit:,} bytes")
    return path.read_bytes()


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """One of our JSON files, refused unless its `format` is `kind` and its `version` is known."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    check_format(content, kind, version, path)
    return content


def check_format(content: Any, kind: str, version: int, source: Path) -> None:
    found = content.get("format") if isinstance(content, dict) else None
    if found != kind:
        raise InputError(f"{source} is not a {kind} file (its format is {found!r})")
    if content.get("version") not in range(1, version + 1):
        raise InputError(
            f"{source} is a {kind} file of version {content.get('version')!r}, and this release "
            f"reads up to version {version}; upgrade doom-hrl-envs"
        )


def exclusive_folder(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Create `folder` if need be and keep other writers out. A killed process frees it."""
    # NFS can lock only a file that is open for writing.
    return _locked(folder / ".partial-lock", folder)


def exclusive_file(path: Path) -> contextlib.AbstractContextManager[None]:
    """Keep other writers from a file that may not exist yet, by a lock file beside it."""
    return _locked(path.with_name(f".partial-lock-{path.name}"), path)


@contextlib.contextmanager
def _locked(lock_file: Path, subject: Path) -> Iterator[None]:
    # Imported late, as the envs start faster without it.
    import filelock

    lock = filelock.FileLock(lock_file, thread_local=False)
    with writing(subject):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise FileExistsError(f"{subject} is in use by another process") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            lock_file.unlink()
        lock.release()
