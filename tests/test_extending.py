"""`docs/extending.md` holds: an algorithm is a file, a tier is a row, and any env can join."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs import HasActionLayout, HasActionMasks, HasEvents, HasRoute, HasState, wrappers
from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.collector import Collector
from doom_hrl_envs.signals import layout

ROOT = Path(__file__).parents[1]
PROTOCOLS = (HasActionLayout, HasActionMasks, HasEvents, HasRoute, HasState)
MOBA = "StarMOBA-1v1-v0"


@pytest.fixture
def train(stardoom):
    shutil.copy(ROOT / "examples/a2c.py", ".")

    def run(env, *settings):
        flags = [word for setting in settings for word in ("--set", setting)]
        return stardoom("train", "a2c:A2C", "--env", env, "--out", "run", "--resume", *flags)

    return run


def logged(name):
    rows = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
    return [row[name] for row in rows if name in row]


def test_the_example_is_short_and_learns(train):
    assert len(Path("a2c.py").read_text().splitlines()) < 150
    assert train("CartPole-v1", "steps=5e4", "gamma=0.98")[0] == 0
    assert logged("train/merit")[0] < 40 and logged("validation/merit")[-1] > 100


@pytest.mark.parametrize(
    ("env", "protocol"),
    [("StarDoom-Tool-v0", "competition"), ("StarDoom-Sketch-v0", "competition"), (MOBA, "moba")],
)
def test_the_example_resumes_and_enters_the_benchmark(train, stardoom, monkeypatch, env, protocol):
    settings = ["envs=2", "steps=64", "width=8", "validation_episodes=1", "checkpoint_seconds=0"]
    settings += ["episode_seconds=1"] * (env != MOBA)
    collect, calls = Collector.collect, iter(range(3))

    def stopping(self):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return collect(self)

    with monkeypatch.context() as patch:
        patch.setattr(Collector, "collect", stopping)
        assert train(env, *settings)[0] != 0
    assert "--algorithm module:Class" in stardoom("evaluate", "run")[1]
    code, output = train(env, *settings)
    assert code == 0 and len(logged("loss/value")) == 4, output
    assert load_checkpoint(Path("run/last.safetensors")).part("adam")["0/step"] == 4

    Path("a2c.py").unlink()
    monkeypatch.delitem(sys.modules, "a2c")
    code, output = stardoom("benchmark", "run", "--protocol", protocol, "--quick", "--workers", 1)
    assert code == 0 and "a2c" not in sys.modules, output
    (result,) = Path("results").iterdir()
    assert json.loads(result.read_text())["training"]["curve"][0][0] == 64


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere:A2C", "No module named 'nowhere'"), ("json:loads", "is no subclass of")],
)
def test_a_wrong_algorithm_gets_one_line(stardoom, name, message):
    code, output = stardoom("train", name, "--out", "run")
    assert code == 1 and message in output and not Path("run").exists()


def test_one_row_and_oblige_make_a_tier(tmp_path):
    pytest.importorskip("oblige")
    for folder in ("doom_hrl_envs", "agents", "wrappers", "benchmarks"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("results"))
    (row,) = re.findall("```row\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
    table = tmp_path / "doom_hrl_envs/core/tiers.py"
    row = row.replace("(20, 10, 20)", "(1, 0, 1)")
    table.write_text(table.read_text().replace(")\nTIERS =", f"{row})\nTIERS ="))
    script = """
import gymnasium as gym
from doom_hrl_envs.benchmarks import benchmark
for name in ("Caves", "Level1"):
    with gym.make(f"StarDoom-{name}-v0") as env:
        print(env.reset(seed=0, options={"map": 0})[1]["map"], env.unwrapped.settings.tic_limit)
print(benchmark("rule", "caves", quick=True, workers=1)["episodes"][0]["map"])
"""
    for words in (["-m", "doom_hrl_envs.doom.shipping", "work", "caves"], ["-c", script]):
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert re.fullmatch(r"caves-\d+ 8400\nlevel1-100000 10500\ncaves-\d+2000\d\n", done.stdout)


@pytest.mark.parametrize(
    "form", [{}, {"num_envs": 2}, {"num_envs": 2, "vectorization_mode": "sync"}]
)
@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("Level1", [HasActionLayout, HasState]),
        ("Sketch", [HasActionLayout, HasEvents, HasRoute, HasState]),
        (MOBA, [HasActionLayout, HasActionMasks, HasState]),
    ],
)
def test_what_each_game_offers(make, form, name, offered):
    env = make(name, **form)
    assert [protocol for protocol in PROTOCOLS if wrappers.find(env, protocol)] == offered


def test_a_route_is_found_before_the_first_reset(make):
    envs = make(num_envs=1, vectorization_mode="async", wrappers=[wrappers.Awareness])
    assert wrappers.find(envs, HasRoute).path_direction.tolist() == [[0, 0]]


def test_the_envs_of_a_stock_vector_env_read_as_the_native_one_does(make):
    native, stock = (make("Sketch", num_envs=3, vectorization_mode=m) for m in (None, "sync"))
    for envs in (native, stock):
        envs.reset(seed=0)
        envs.step(np.ones((3, 7), np.int8))
    for protocol, name in (
        (HasRoute, "path_distance"),
        (HasRoute, "path_direction"),
        (HasEvents, "events"),
    ):
        first, second = (getattr(wrappers.find(envs, protocol), name) for envs in (native, stock))
        assert np.array_equal(first, second)


def test_a_policy_gets_the_awareness_version_that_it_was_trained_on(make, monkeypatch):
    monkeypatch.setattr(layout, "VERSIONS", (1, 2))
    agent = load_agent("ppo-oracle")
    assert agent.attach(make(num_envs=1)).awareness_version == 1
    with pytest.raises(ValueError, match=r"trained on version 1 .* gives version 2"):
        agent.attach(make("Sketch", num_envs=1, awareness_version=2))
    agent.awareness_version = 2
    assert agent.attach(make(num_envs=1)).awareness_version == 2
