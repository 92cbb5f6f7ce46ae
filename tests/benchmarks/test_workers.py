"""However a command with workers ends, it leaves no process or file behind."""

import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

STARDOOM = [sys.executable, "-c", "from doom_hrl_envs.benchmarks.cli import main; main()"]
SWEEP = ["sweep", "ppg", "--env", "CartPole-v1", "--steps", "1e9", "--vary", "seed=1,2"]


@pytest.fixture
def start(tmp_path):
    (temp := tmp_path / "temp").mkdir()

    def run(*words):
        environment = os.environ | {"TMPDIR": str(temp)}
        return psutil.Popen([*STARDOOM, *words, "--workers", "2"], cwd=tmp_path, env=environment)

    return run


def engines_shared_memory(process):
    """Waits until both workers have an engine."""
    while process.poll() is None:
        try:
            commands = [child.cmdline() for child in process.children(recursive=True)]
        except psutil.NoSuchProcess:
            continue
        ids = {c[c.index("+viz_instance_id") + 1] for c in commands if "+viz_instance_id" in c}
        if len(ids) == 2:
            return lambda: [path for name in ids for path in Path("/dev/shm").glob(f"*{name}")]
        time.sleep(0.01)
    pytest.fail("the command ended before its engines had started")


def survivors(children):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        children = psutil.wait_procs(children, timeout=0.1)[1]
        if all(child.status() == psutil.STATUS_ZOMBIE for child in children):
            return []
    for child in children:
        child.kill()
    return children


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL])
def test_a_benchmark(start, tmp_path, ending):
    process = start("benchmark", "rule", *["--quick"] * (ending is None))
    shared_memory, children = engines_shared_memory(process), process.children(recursive=True)
    if ending:
        process.send_signal(ending)
    assert process.wait() == -(ending or 0) and survivors(children) == []
    assert shared_memory() == [] and list((tmp_path / "temp").glob("stardoom*")) == []


def test_a_killed_sweep_stops_training(start, tmp_path):
    process = start(*SWEEP, "--out", "runs")
    while len(list(tmp_path.glob("runs/*/last.safetensors"))) < 2:
        assert process.poll() is None
        time.sleep(0.1)
    children = process.children(recursive=True)
    process.kill()
    assert process.wait() and len(children) >= 2 and survivors(children) == []
