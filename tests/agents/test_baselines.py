"""`stardoom train doomnet` and `feudal`, and the flat PPO under other action views."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib.common.recurrent.type_aliases import RNNStates

from doom_hrl_envs.agents.doomnet.config import DoomNetConfig
from doom_hrl_envs.agents.doomnet.facing import Facing
from doom_hrl_envs.agents.doomnet.network import PixelDoomNet
from doom_hrl_envs.agents.policies.aware import WEIGHTS
from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.training.run import LAST, Run

SHOTGUN_GUY = 9
AWARE = ("doomnet", "--set", "observe=awareness")
PIXELS = ("doomnet", "--set", "engine_share=1", "--steps", 128)


def logged(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "words", [pytest.param(AWARE, marks=pytest.mark.slow), ("feudal",)], ids=["doomnet", "feudal"]
)
def test_a_baseline_learns_a_toy_task(stardoom, toy, words):
    more = ("--steps", "1e5", "--set", "minibatches=4", "--set", "learning_rate=0.01")
    assert stardoom("train", *words, "--config", toy, *more, "--out", "run")[0] == 0
    rates = [row["train/pass_rate"] for row in logged("run") if "train/pass_rate" in row]
    assert rates[1] < 0.5 and logged("run")[-1]["sketch_validation/pass_rate"] > 0.7


@pytest.mark.parametrize(
    "words", [PIXELS, AWARE, ("feudal",), ("ppo", "--set", "heads=discrete")], ids=str
)
def test_a_run_and_its_export_play_alike(stardoom, toy, corridor, words):
    assert stardoom("train", *words, "--config", toy, "--out", "run")[0] == 0
    assert stardoom("export", "run", "--out", "policy.onnx")[0] == 0
    deadly = corridor(*((SHOTGUN_GUY, 400, y, 180) for y in (60, 128, 196)))
    for agent, out in (("run", "a.json"), ("policy.onnx", "b.json")):
        words = ("--env", "StarDoom-Level1-v0", "--maps", deadly, "--episodes", 2, "--json", out)
        assert stardoom("evaluate", agent, *words)[0] == 0
    first, second = (json.loads(Path(out).read_text())["episodes"] for out in ("a.json", "b.json"))
    assert first == second


@pytest.mark.parametrize("words", [AWARE, ("feudal",)], ids=["doomnet", "feudal"])
def test_an_interrupted_baseline_resumes(stardoom, toy, monkeypatch, words):
    words = ("train", *words, "--config", toy, "--set", "checkpoint_seconds=0", "--out", "run")
    save = Run.save

    def save_and_stop(run, *arguments, **parts):
        save(run, *arguments, **parts)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Run, "save", save_and_stop)
        assert stardoom(*words)[0] != 0 and Path("run", LAST).exists()
    assert stardoom(*words, "--resume")[0] == 0
    assert [row["steps"] for row in logged("run") if "sb3/value_loss" in row] == [2048, 4096]


@pytest.mark.parametrize("stride", [1, 2])
def test_doomnets_own_step_is_that_of_its_sb3_policy(stride):
    network = PixelDoomNet(DoomNetConfig(engine_share=1, width=16, pixel_stride=stride))
    screen = np.random.default_rng(0).integers(0, 256, (2, 120, 160, 3), np.uint8)
    senses, memory = torch.rand(2, 11), torch.randn(2, 32)
    logits, after = network(torch.from_numpy(screen), senses, memory)
    shown = {"screen": screen[:, ::stride, ::stride], "senses": senses.numpy()}
    seen = network.learned.obs_to_tensor(shown)[0]
    states = tuple(part[None].contiguous() for part in memory.chunk(2, 1))
    drawn, states = network.learned.get_distribution(seen, states, torch.zeros(2))
    assert torch.allclose(logits.log_softmax(1), drawn.distribution.logits, atol=1e-6)
    assert torch.allclose(after, torch.cat(states, 2)[0], atol=1e-5)


@pytest.mark.parametrize("first_start", [0, 2])
def test_doomnets_lstm_runs_as_sb3s_own(first_start):
    policy = PixelDoomNet(DoomNetConfig(engine_share=1, width=8)).learned
    starts = torch.zeros(3, 5)
    starts[1, first_start] = 1
    inputs = (torch.randn(15, 8), torch.randn(2, 1, 3, 8).unbind(), starts.flatten())
    ours = policy._process_sequence(*inputs, policy.lstm_actor)
    theirs = type(policy).__base__._process_sequence(*inputs, policy.lstm_actor)
    torch.testing.assert_close(ours, theirs)


def test_turning_toward_the_path_pays_and_turning_away_costs(corridor):
    envs = Facing(gym.make_vec("StarDoom-Sketch-v0", 1, maps=corridor()), weight=1.0)
    envs.reset(seed=0)
    left, right = np.eye(7, dtype=np.int8)[[3, 4], None]
    away, back = ([envs.step(turn)[1][0] for _ in range(4)] for turn in (left, right))
    assert sum(away) < -0.5 and sum(away) + sum(back) == pytest.approx(0, abs=0.2)


def test_advice_changes_the_loss_and_not_the_policy():
    policy = PixelDoomNet(DoomNetConfig(engine_share=1, width=8, teacher="any")).learned
    seen = {"screen": torch.rand(1, 3, 120, 160), "senses": torch.rand(1, 11)}
    memory = torch.zeros(2, 1, 1, 8).unbind()
    rest = (torch.tensor([2]), RNNStates(memory, memory), torch.zeros(1))
    same, other = (
        policy.evaluate_actions(seen | {"advice": torch.eye(7)[[button]]}, *rest)
        for button in (2, 5)
    )
    assert same[:2] == other[:2] and same[2] == same[1] != other[2]


def test_a_taught_doomnet_plays_without_its_teacher(stardoom, toy, corridor):
    assert stardoom("train", *AWARE, "--config", toy, "--out", "aware")[0] == 0
    assert stardoom("export", "aware", "--out", "teacher.onnx")[0] == 0
    taught = ("--set", "teacher=teacher.onnx", "--set", "episode_seconds=1")
    assert stardoom("train", *PIXELS, *taught, "--config", toy, "--out", "run")[0] == 0
    Path("teacher.onnx").unlink()
    assert stardoom("export", "run", "--out", "policy.onnx")[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((*PIXELS, "--set", f"teacher={WEIGHTS / 'ppo-oracle.onnx'}"), "heads are not"),
        ((*PIXELS, "--set", "teacher=absent.onnx"), "absent.onnx"),
        ((*AWARE, "--set", "teacher=doomnet-oracle"), "observe = 'pixels'"),
    ],
    ids=["other heads", "no file", "no pixels"],
)
def test_an_unfit_teacher_is_refused(stardoom, words, cause):
    code, output = stardoom("train", *words, "--out", "run")
    assert code == 1 and cause in output and not Path("run").exists()


def test_pixels_need_vizdoom(stardoom):
    code, output = stardoom("train", "doomnet", "--env", "StarDoom-Sketch-v0", "--out", "run")
    assert code == 1 and "observe = 'awareness'" in output and not Path("run").exists()


def test_the_joint_head_has_every_combination_of_buttons():
    assert len(np.unique(doom_heads("joint").buttons(np.arange(128)[:, None]), axis=0)) == 128
