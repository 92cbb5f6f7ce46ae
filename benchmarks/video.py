"""Writing videos."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import imageio.v2 as imageio
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import atomic_path


@contextlib.contextmanager
def write_video(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Write a video. The file appears only once it is whole.

    Args:
        path: An `.mp4` or `.gif` file.
        fps: Frames per second.

    Yields:
        A function that adds a frame, uint8 [height, width, 3].

    Example:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder, write_video(Path(folder, "a.gif"), 10) as add:
        ...     add(np.zeros((120, 160, 3), np.uint8))
    """
    suffix = checks.one_of(f"the ending of {path.name!r}", path.suffix.lower(), (".mp4", ".gif"))
    options = {"duration": 1000 / fps, "loop": 0} if suffix == ".gif" else {"fps": fps}
    if suffix == ".mp4":
        options["macro_block_size"] = 2
    with atomic_path(path.absolute()) as scratch:
        writer = imageio.get_writer(scratch, mode="I", **options)  # type: ignore[arg-type]
        with contextlib.closing(writer):
            yield writer.append_data
