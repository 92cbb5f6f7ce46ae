"""Writing videos."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import imageio.v2 as imageio
import numpy as np

from doom_hrl_envs import checks
from doom_hrl_envs.files import atomic_path


@contextlib.contextmanager
def write_video(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields a function that adds an RGB frame. The file appears only once it is whole."""
    suffix = checks.one_of(f"the ending of {path.name!r}", path.suffix.lower(), (".mp4", ".gif"))
    options = {"duration": 1000 / fps, "loop": 0} if suffix == ".gif" else {"fps": fps}
    if suffix == ".mp4":
        options["macro_block_size"] = 2
    with atomic_path(path.absolute()) as scratch:
        writer = imageio.get_writer(scratch, mode="I", **options)  # type: ignore[arg-type]
        with contextlib.closing(writer):
            yield writer.append_data
