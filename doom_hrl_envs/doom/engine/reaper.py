"""Cleans up after engines. As a program, it waits for its parent to end and then does so.

An engine whose parent is killed would wait for its next message for ever. This file runs in a bare
interpreter, so it imports only the standard library.
"""

import contextlib
import os
import shutil
import signal
import sys
from pathlib import Path

LAUNCH_RECORD = "launch"
_SHARED_MEMORY = ("ViZDoomSM", "ViZDoomMQCtr", "ViZDoomMQDoom")


def launch_record(folder: Path) -> tuple[int, str] | None:
    """The process id and instance id of the engine started in `folder`, if one was."""
    try:
        words = (folder / LAUNCH_RECORD).read_text(errors="replace").split("\n")
        return int(words[0]), words[words.index("+viz_instance_id") + 1]
    except (OSError, ValueError, IndexError):
        return None


def kill_engine(folder: Path) -> None:
    if (record := launch_record(folder)) is None:
        return
    pid = record[0]
    with contextlib.suppress(OSError):
        # The id may have passed to another process since the engine ended.
        if not Path("/proc/self").exists() or Path(f"/proc/{pid}/cwd").samefile(folder):
            os.kill(pid, signal.SIGKILL)


def remove_traces(folder: Path) -> None:
    if record := launch_record(folder):
        for prefix in _SHARED_MEMORY:
            Path("/dev/shm", prefix + record[1]).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def reap(root: Path) -> None:
    # After the renaming, an engine that is still being launched finds no folder and gives up.
    doomed = root.rename(root.with_name(root.name + "-ended"))
    for folder in doomed.iterdir():
        kill_engine(folder)
        remove_traces(folder)
    shutil.rmtree(doomed, ignore_errors=True)


if __name__ == "__main__":
    # The parent writes nothing; its end, however that comes, closes the pipe.
    sys.stdin.buffer.read()
    with contextlib.suppress(FileNotFoundError):
        reap(Path(sys.argv[1]))
