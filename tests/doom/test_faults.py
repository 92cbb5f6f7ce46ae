"""Engines die, hang and get orphaned; users fork, spawn and work in odd folders."""

import functools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.engine.engine import EngineError

FORWARD = DOOM_ACTIONS.press("move_forward")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until_gone(pid):
    for _ in range(600):
        if not is_running(pid):
            return True
        time.sleep(0.05)
    return False


def test_nothing_is_written_to_the_working_folder(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.chmod(0o555)
    env = make()
    env.reset(seed=0)
    env.step(FORWARD)
    env.close()
    tmp_path.chmod(0o755)
    assert not list(tmp_path.iterdir())


def test_a_stray_vizdoom_config_is_ignored(make, tmp_path, monkeypatch):
    expected = make().reset(seed=0)[0]["screen"]
    monkeypatch.chdir(tmp_path)
    Path("_vizdoom.cfg").write_text("render_hud = true\nscreen_resolution = RES_320X240\n")
    assert (make().reset(seed=0)[0]["screen"] == expected).all()
    assert Path.cwd() == tmp_path


def test_closing_ends_the_engine(make):
    env = make()
    env.reset(seed=0)
    pid = env.unwrapped.game.engine.pid
    assert is_running(pid)
    env.close()
    assert wait_until_gone(pid)


def test_no_engine_outlives_a_killed_parent(tmp_path):
    script = (
        "import sys, gymnasium as gym\n"
        "envs = gym.make_vec('doom_hrl_envs:StarDoom-Level1-v0', 2)\n"
        "envs.reset()\n"
        "print(*(game.engine.pid for game in envs.games), flush=True)\n"
        "sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as parent:
        pids = [int(word) for word in parent.stdout.readline().split()]
        assert len(pids) == 2 and all(map(is_running, pids))
        parent.kill()
    assert all(map(wait_until_gone, pids))


@pytest.mark.parametrize(
    ("fault", "message"), [(signal.SIGKILL, "stopped"), (signal.SIGSTOP, "hung")]
)
def test_a_dead_or_hung_engine_gives_an_error_and_the_next_reset_works(
    make, monkeypatch, fault, message
):
    env = make()
    expected = env.reset(seed=0)[0]["screen"]
    env.unwrapped.game.engine._watch.patience = 1.0
    os.kill(env.unwrapped.game.engine.pid, fault)
    with pytest.raises(EngineError, match=f"{message}.*reset"):
        env.step(FORWARD)
    assert (env.reset(seed=0)[0]["screen"] == expected).all()
    assert env.unwrapped.game.engine._watch.patience == engine.HANG_SECONDS


def test_a_vector_env_recovers_from_one_dead_engine(make):
    envs = make(num_envs=3)
    expected = envs.reset(seed=0)[0]["screen"]
    os.kill(envs.games[1].engine.pid, signal.SIGKILL)
    with pytest.raises(EngineError):
        envs.step(np.tile(FORWARD, (3, 1)))
    assert (envs.reset(seed=0)[0]["screen"] == expected).all()


def test_engines_that_start_together_fork_one_at_a_time(python):
    script = """
import ctypes, time
from concurrent.futures import ThreadPoolExecutor
import gymnasium as gym, doom_hrl_envs

marks = []

@ctypes.CFUNCTYPE(None)
def before_fork():
    marks.append("(")
    time.sleep(0.3)
    marks.append(")")

envs = [gym.make("StarDoom-Level1-v0") for _ in range(3)]
ctypes.CDLL(None).__register_atfork(before_fork, None, None, None)
list(ThreadPoolExecutor(3).map(lambda env: env.reset(seed=0), envs))
print("".join(marks))
"""
    assert python(script).strip() == "()()()"


@pytest.mark.parametrize("env_id", ["StarDoom-Level1-v0", "StarDoom-Sketch-v0"])
def test_a_vector_env_goes_on_in_a_forked_child_and_in_its_parent(python, env_id):
    count = 2 if "Level" in env_id else 128
    script = f"""
import hashlib, os, gymnasium as gym, numpy as np
envs = gym.make_vec("doom_hrl_envs:{env_id}", {count}, threads=2)
envs.reset(seed=0)
actions = np.ones(({count}, 7))
envs.step(actions)
child = os.fork()
if child:
    assert os.waitpid(child, 0)[1] == 0
observations = envs.step(actions)[0]
print(hashlib.sha256(b"".join(part.tobytes() for part in observations.values())).hexdigest())
envs.close()
"""
    in_child, in_parent = python(script).split()
    assert in_child == in_parent


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_gymnasiums_async_vector_env_plays_as_ours_does(make, context):
    ours = make(num_envs=2)
    expected = ours.reset(seed=0)[0]["screen"]
    maker = functools.partial(gym.make, "doom_hrl_envs:StarDoom-Level1-v0")
    theirs = gym.vector.AsyncVectorEnv([maker] * 2, context=context)
    try:
        assert (theirs.reset(seed=0)[0]["screen"] == expected).all()
    finally:
        theirs.close()
