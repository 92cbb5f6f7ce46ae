import contextlib
import json
import multiprocessing
import os
import struct
import subprocess
import sys

import gymnasium as gym
import pytest
from hypothesis import settings

import doom_hrl_envs  # noqa: F401
from doom_hrl_envs.core.cache import cache_folder
from doom_hrl_envs.doom.maps.wad import Lump, wad_bytes

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
# Tests run side by side, so torch's threads must sleep, not spin, while they wait for each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
LEVER_TAG = 41


def pytest_addoption(parser):
    parser.addoption("--record-golden", action="store_true", help="add the missing golden values")


@pytest.fixture(autouse=True)
def _default_start_method():
    """Importing TorchRL changes it for the whole process."""
    multiprocessing.set_start_method(None, force=True)


def corridor_lumps(things=(), start=(64, 128, 0), door=1, floors=(0, 0), hurts=False, lever=0):
    """A hall (x 0 to 1024), a door (to 1040) and a room (to 1296) with the exit on its far wall.

    All three are 256 wide. `things` are (type, x, y, degrees). With `door=0` the doorway is open.
    A `lever` is the special of the wall behind the start, which then alone works the doorway.
    `hurts` is True for a hurting floor in the room, or else the room's special.
    """
    xs = (0, 1024, 1040, 1296)
    vertexes = [(x, y) for x in xs for y in (0, 256)]
    hall, room = floors
    sectors = [
        (hall, 160, 0),
        (hall, hall if door else 160, 0),
        (room, 160, 5 if hurts is True else hurts),
    ]
    if lever:
        door, sectors[1] = 0, (hall + 96, 160, 0) if lever == 23 else (hall, hall, 0)
    lines, sides = [], []

    def add(first, second, front, back=None, special=0, texture=b"STONE2"):
        numbers = [len(sides), 0xFFFF if back is None else len(sides) + 1]
        for sector in (front, back):
            if sector is not None:
                textures = (b"-", b"-", texture) if back is None else (b"BIGDOOR2", b"STEP1", b"-")
                sides.append(struct.pack("<hh8s8s8sH", 0, 0, *textures, sector))
        flags, tag = 1 if back is None else 4, LEVER_TAG * (special == lever > 0)
        lines.append(struct.pack("<7H", first, second, flags, special, tag, *numbers))

    for sector in range(3):
        add(2 * sector + 1, 2 * sector + 3, sector)
        add(2 * sector + 2, 2 * sector, sector)
    add(0, 1, 0, special=lever)
    add(3, 2, 0, 1, door)
    add(4, 5, 2, 1, door)
    add(7, 6, 2, special=11, texture=b"SW1STON1")
    placed, tags = [(1, *start), *things], (0, LEVER_TAG * (lever > 0), 0)
    return [
        Lump("THINGS", b"".join(struct.pack("<5h", x, y, a, kind, 7) for kind, x, y, a in placed)),
        Lump("LINEDEFS", b"".join(lines)),
        Lump("SIDEDEFS", b"".join(sides)),
        Lump("VERTEXES", b"".join(struct.pack("<2h", *vertex) for vertex in vertexes)),
        *(Lump(name, b"") for name in ("SEGS", "SSECTORS", "NODES")),
        Lump(
            "SECTORS",
            b"".join(
                struct.pack("<hh8s8shHH", floor, ceiling, b"FLAT1", b"FLAT1", 200, special, tag)
                for (floor, ceiling, special), tag in zip(sectors, tags, strict=True)
            ),
        ),
        *(Lump(name, b"") for name in ("REJECT", "BLOCKMAP")),
    ]


@pytest.fixture
def corridor(tmp_path):
    """Writes a `corridor_lumps` map and any other `lumps`, and returns its path."""

    def write(*things, name=None, lumps=None, **layout):
        path = tmp_path / (name or f"corridor{len(list(tmp_path.glob('*.wad')))}.wad")
        path.parent.mkdir(exist_ok=True)
        others = [Lump(*pair) for pair in (lumps or {}).items()]
        path.write_bytes(
            wad_bytes([Lump("MAP01", b""), *corridor_lumps(things, **layout), *others])
        )
        return path

    return write


@pytest.fixture
def make():
    """`gym.make`, or `gym.make_vec` if given `num_envs`. The env is closed after the test."""
    with contextlib.ExitStack() as stack:

        def build(name="Level1", **arguments):
            env_id = name if name.endswith(("-v0", "-v1")) else f"StarDoom-{name}-v0"
            env = (gym.make_vec if "num_envs" in arguments else gym.make)(env_id, **arguments)
            stack.callback(env.close)
            return env

        yield build


@pytest.fixture
def stardoom(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder. Returns (exit code, output)."""
    from doom_hrl_envs.benchmarks.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Progress lines would make the output depend on the machine's speed.
    monkeypatch.setattr("doom_hrl_envs.core.progress._SECONDS_BETWEEN_LINES", float("inf"))
    monkeypatch.setattr("doom_hrl_envs.core.compiled._SILENT_SECONDS", float("inf"))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["stardoom", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        code, output = ending.value.code, "".join(capsys.readouterr())
        return (1, output + code) if isinstance(code, str) else (code or 0, output)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new process, and returns what it printed."""

    def run(script, cwd=tmp_path):
        (tmp_path / "script.py").write_text(script)
        command = [sys.executable, tmp_path / "script.py"]
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def python_with_ray(tmp_path_factory):
    """Runs a script that starts Ray on loopback, and returns what it printed."""
    # Without a cluster config in its home, a head node asks cloud metadata addresses where it runs,
    # even with usage statistics off.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(home),
        "STARDOOM_CACHE": str(cache_folder()),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }

    def run(script, cwd):
        # A node gives its helpers a fixed 15 s to start, which a busy machine may miss. So it gets
        # priority where that is allowed, and more tries.
        command = ["nice", "-n", "-10", sys.executable, "-c", script]
        for _ in range(3):
            done = subprocess.run(
                command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=900
            )
            if "timed out during startup" not in done.stderr:
                break
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run


@pytest.fixture
def toy(corridor, tmp_path):
    """A config file for a short walk to the exit, which random buttons seldom finish in time."""
    settings = {
        "maps": [str(corridor(start=(800, 128, 30), door=0))],
        "validation_maps": [str(corridor(start=(810, 120, -30), door=0))],
        "episode_seconds": 4,
        "width": 16,
        "envs": 64,
        "minibatches": 2,
        "steps": 4096,
        "engine_share": 0,
        "engine_envs": 2,
        "engine_validation_episodes": 1,
        "random_start": 0,
    }
    path = tmp_path / "toy.toml"
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    return path
