"""Compiling the map picture's kernels in a second process, while the first compiles the agent's."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator

from doom_hrl_envs.core.compiled import is_compiled
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.doom.level import grid
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.picture import MapPicture
from doom_hrl_envs.doom.maps.map_sets import shipped_maps


@contextlib.contextmanager
def compiling_aside() -> Iterator[Callable[[], object]]:
    """Yields a function that waits for the kernels. If the helper fails, they compile at need."""
    if is_compiled(grid.descend) or core_count() == 1:
        yield bool
        return
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as helper:
        try:
            yield helper.wait
        finally:
            helper.terminate()


if __name__ == "__main__":
    MapPicture(geometry_of(shipped_maps("level1", "train")[0]), 64, 64).overview(3)
