import codecs
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from doom_hrl_envs.agents.ppo.algorithm import PPO, PpoConfig, RouteActor
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.agents.training import checkpoints
from doom_hrl_envs.agents.training.collector import Collector
from doom_hrl_envs.agents.training.doom_task import DoomTask, TrainingReward
from doom_hrl_envs.core.files import exclusive_folder
from doom_hrl_envs.signals import layout


def load_policy(path):
    return PPO.restored(path)[0].policy


def logged(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_ppo_learns_a_toy_task_in_the_sketch_and_passes_it_in_vizdoom(stardoom, toy):
    more = ("--set", "engine_share=0.002")
    assert (
        stardoom("train", "ppo", "--config", toy, "--steps", "1.2e5", *more, "--out", "a run")[0]
        == 0
    )
    rows = logged("a run")
    assert (
        next(row for row in rows if "train/pass_rate" in row and row["steps"] > 2048)[
            "train/pass_rate"
        ]
        < 0.5
    )
    assert [row["stage"] for row in (rows[0], rows[-1])] == ["sketch", "engine"]
    record = json.loads(Path("a run/run.json").read_text())
    assert record["config"]["seed"] == 0 and "torch" in record["machine"]["versions"]
    assert list(Path("a run/tensorboard").glob("events.*"))

    assert stardoom("export", "a run", "--out", "policy.onnx")[0] == 0
    task = ("--maps", toy.with_name("corridor1.wad"), "--episodes", 5, "--json", "result.json")
    results = []
    for agent in ("a run", "policy.onnx"):
        assert stardoom("evaluate", agent, *task)[0] == 0
        results.append(json.loads(Path("result.json").read_text()))
    assert results[0]["summary"]["pass_rate"] == 1 and results[0]["summary"]["pmat"] < 6
    assert results[0]["episodes"] == results[1]["episodes"]
    assert b"site-packages" not in Path("policy.onnx").read_bytes()


def test_a_seed_gives_the_same_weights(stardoom, toy):
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        stardoom("train", "ppo", "--config", toy, "--seed", seed, "--device", "cpu", "--out", out)
    a, b, c = (load_policy(Path(out)).actor.weight for out in "abc")
    assert torch.equal(a, b) and not torch.equal(a, c)


def test_a_killed_run_resumes_from_its_last_checkpoint(stardoom, toy):
    words = ["train", "ppo", "--config", str(toy), "--steps", "61440", "--out", "run"]
    words += ["--set", "checkpoint_seconds=0"]
    start = "from doom_hrl_envs.benchmarks.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", start, *words]) as process:
        last = Path("run/last.safetensors")
        while not (last.exists() and checkpoints.load_checkpoint(last).state["steps"]):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    stopped = checkpoints.load_checkpoint(Path("run/last.safetensors"), "ppo")
    assert 0 < stopped.state["steps"] < 61_440 and stopped.part("adam") and stopped.part("muon")
    first = logged("run")[0]
    assert stardoom("train", "ppo", "--out", "run", "--resume")[0] == 0
    assert logged("run")[0] == first
    assert [row["steps"] for row in logged("run") if "loss/value" in row] == list(
        range(2048, 61_441, 2048)
    )
    finished = checkpoints.load_checkpoint(Path("run/last.safetensors"), "ppo")
    assert finished.part("adam")["0/step"] == 60


def test_a_folder_in_use_is_refused_and_left_alone(stardoom, toy):
    words = ("train", "ppo", "--config", toy, "--out", "run")
    stardoom(*words)
    before = contents("run")
    assert "already in use" in stardoom(*words)[1]
    assert "started with seed = 0" in stardoom(*words, "--resume", "--seed", 1)[1]
    with exclusive_folder(Path("run")):
        assert "in use by another process" in stardoom(*words, "--resume")[1]
    assert "already in use" in stardoom(*words[:-1], ".", "--resume")[1]
    assert contents("run") == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lerning_rate = 0.1", "did you mean 'learning_rate'"),
        ("gamma = 1.5", "gamma must be a number from 0 to 1"),
        ("gamma = nan", "gamma must be a number"),
        ("envs = 'many'", "envs must be a whole number"),
        ("envs = 4", "minibatches must be at most envs"),
        ("device = 'tpu'", "device must be one of"),
        ("env = 'StarMOBA-1v1-v0'", "env must be one of"),
        ("env = 'StarDoom-Competition-v0'", "all test maps"),
        ("init = 'nowhere'", "nowhere"),
        ("version = 2", "version 2"),
        ("steps = ", "not valid TOML"),
        ("#" * 70_000, "too large"),
    ],
    ids=range(12),
)
def test_a_bad_config_is_refused_before_anything_is_written(stardoom, text, message):
    Path("bad.toml").write_text(text)
    code, output = stardoom("train", "ppo", "--config", "bad.toml", "--out", "run")
    assert code == 1 and message in output and not Path("run").exists()


def test_training_on_a_validation_map_is_refused(stardoom, toy):
    leak = f"extra_maps={toy.with_name('corridor1.wad')}"
    assert (
        "also a validation"
        in stardoom("train", "ppo", "--config", toy, "--set", leak, "--out", "run")[1]
    )


def test_a_config_saved_by_notepad_works(stardoom, toy):
    text = toy.read_text().replace("\n", "\r\n").replace("width", "Width")
    toy.write_bytes(codecs.BOM_UTF8 + text.encode())
    assert stardoom("train", "PPO", "--config", toy, "--out", "run")[0] == 0
    assert load_policy(Path("run")).width == 16


def test_a_checkpoint_of_the_wrong_kind_or_version_is_refused(stardoom, monkeypatch):
    state, weights = {"awareness_version": layout.VERSION}, {"x": torch.zeros(1)}
    checkpoints.save_checkpoint(Path("other"), "sac", state, policy=weights)
    checkpoints.save_checkpoint(Path("hollow"), "ppo", state, policy=weights)
    checkpoints.save_checkpoint(Path("blind"), "ppo", {"awareness_version": 99}, policy=weights)
    Path("cut").write_bytes(Path("other").read_bytes()[:-2])
    torch.save(weights, "pickled")
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "VERSION", 3)
        checkpoints.save_checkpoint(Path("newer"), "ppo", state, policy=weights)
    for name, message in {
        "other": "checkpoint of sac, not of ppo",
        "hollow": "does not hold the weights",
        "blind": "version 99 of the awareness vector",
        "cut": "damaged",
        "pickled": "not a safetensors file",
        "newer": "version 3",
    }.items():
        code, output = stardoom("evaluate", name)
        assert code == 1 and message in output


def test_a_time_out_is_bootstrapped_and_a_death_is_not(make, corridor):
    policy = ActorCritic(8, False, 12)
    torch.nn.init.zeros_(policy.critic.weight)
    torch.nn.init.constant_(policy.critic.bias, 7)
    unshaped = dict.fromkeys(("step_cost", "progress_reward", "health_reward", "damage_reward"), 0)
    config = PpoConfig(gamma=0.5, death_cost=2, rollout=64, **unshaped)
    for things, limit, expected in (
        ([], 1, 3.5),
        ([(9, 150, y, 180) for y in (60, 128, 196)], 300, -2),
    ):
        envs = make(
            "Sketch", num_envs=8, maps=corridor(*things), time_limit=limit,
            autoreset_mode="same_step", monster_strength=(10, 10),
        )  # fmt: skip
        actor = RouteActor(TrainingReward(envs, config), policy, DoomTask(config), 0)
        rollout = Collector(actor, 64, 0).collect()
        assert np.unique(rollout.returns[rollout.ends]).tolist() == [expected]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_run_on_cuda_plays_on_the_cpu(stardoom, toy):
    assert stardoom("train", "ppo", "--config", toy, "--device", "cuda", "--out", "run")[0] == 0
    assert load_policy(Path("run")).actor.weight.device.type == "cpu"
