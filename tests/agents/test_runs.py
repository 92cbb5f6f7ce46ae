"""A run folder loses nothing, and says what went wrong."""

import json
from pathlib import Path

import pytest
import torch

from doom_hrl_envs.agents import load_network, train
from doom_hrl_envs.agents.training import checkpoints, doom_task
from doom_hrl_envs.agents.training.collector import Collector
from doom_hrl_envs.agents.training.overrides import gather
from doom_hrl_envs.moba import data_files

PPG = ["train", "ppg", "--steps", 64, "--out", "run"]
PPG += [word for flag in ("envs=2", "width=8", "validation_episodes=1") for word in ("--set", flag)]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("lost", [["last"], ["last", "best"]])
def test_a_run_without_its_last_checkpoint_is_refused_and_left_alone(stardoom, toy, lost):
    words = ("train", "ppo", "--config", toy, "--out", "run", "--resume")
    assert stardoom(*words)[0] == 0
    for name in lost:
        Path(f"run/{name}.safetensors").unlink()
    before, (code, output) = contents("run"), stardoom(*words)
    assert code == 1 and "last.safetensors is gone" in output and contents("run") == before
    assert ("init=run/best.safetensors" in output) == ("best" not in lost)


def test_a_run_that_stops_before_any_checkpoint_is_due_resumes(stardoom, monkeypatch):
    words, collect, calls = [*PPG, "--steps", 128], Collector.collect, iter(range(2))

    def stopping(self):
        if next(calls):
            raise KeyboardInterrupt
        return collect(self)

    with monkeypatch.context() as patch:
        patch.setattr(Collector, "collect", stopping)
        assert stardoom(*words)[0] != 0
    assert Path("run/metrics.jsonl").read_text() and stardoom(*words, "--resume")[0] == 0
    assert stardoom(*words, "--out", "unbroken")[0] == 0
    resumed, whole = (
        checkpoints.load_checkpoint(Path(run, "last.safetensors")) for run in ("run", "unbroken")
    )
    assert all(tensor.equal(resumed.tensors[key]) for key, tensor in whole.tensors.items())


@pytest.mark.parametrize(
    ("algorithm", "own"),
    [
        ("ppo", {"heads": "discrete"}),
        ("starnet", {"spatial_memory": True, "guard_chance": 0.3, "threat_critic": True}),
        ("doomnet", {"observe": "awareness"}),
        ("feudal", {"horizon": 3, "goal_size": 8, "embedding_size": 2}),
        ("ppg", {"memory": True, "attention": "full"}),
    ],
)
def test_a_run_takes_the_network_of_the_run_that_it_starts_from(toy, tmp_path, algorithm, own):
    own = own | {"width": 12}
    task = {"validation_opponent": "easy"} if algorithm == "ppg" else gather(toy, [])
    task |= {"envs": 4, "steps": 1, "validation_episodes": 1, "learning_rate": 0}
    task.pop("width", None)
    first = train(algorithm, tmp_path / "first", **task, **own)
    second = train(algorithm, tmp_path / "second", **task, init=first, seed=1)
    assert own.items() <= json.loads((second / "run.json").read_text())["config"].items()
    pairs = zip(load_network(first).parameters(), load_network(second).parameters(), strict=True)
    assert all(before.equal(after) for before, after in pairs)


def test_a_given_setting_comes_before_an_inherited_one_and_a_wrong_init_is_named(stardoom, toy):
    words = ("--config", toy, "--steps", 1, "--set", "validation_episodes=1")
    stardoom("train", "starnet", *words, "--out", "first", "--set", "guard_chance=0.3")
    words += ("--init", "first")
    code, _ = stardoom("train", "starnet", *words, "--out", "second", "--set", "guard_chance=0.6")
    assert code == 0
    assert json.loads(Path("second/run.json").read_text())["config"]["guard_chance"] == 0.6
    for init, cause in (("first", "a checkpoint of starnet, not ppo"), ("gone", "gone")):
        code, output = stardoom("train", "ppo", *words, "--out", "third", "--init", init)
        assert code == 1 and cause in output and not Path("third").exists()


def test_resuming_notices_a_changed_map(stardoom, toy, corridor):
    words = ("train", "ppo", "--config", toy, "--out", "run", "--resume")
    assert stardoom(*words)[0] == 0
    corridor(name="corridor0.wad", start=(700, 128, 30), door=0)
    code, output = stardoom(*words)
    assert code == 1 and "corridor0.wad has changed since run was started" in output


def test_resuming_notices_changed_rewards_or_heroes_but_not_a_comment(stardoom, monkeypatch):
    def resume(weight, more=""):
        text = f"version = 1\n[terms]\nforward = {{ weight = {weight} }}\n{more}"
        Path("rewards.toml").write_text(text)
        return stardoom(*PPG, "--set", "rewards=rewards.toml", "--resume")

    assert resume(1)[0] == resume(1, "# a note\r\n")[0] == 0
    assert "rewards rewards.toml has changed" in resume(2)[1]
    Path("data").mkdir()
    Path("data/shade.toml").write_text((data_files.DATA / "shade.toml").read_text() + "\n[new]\n")
    monkeypatch.setattr(data_files, "DATA", Path("data"))
    assert "the MOBA's shade.toml has changed" in resume(1)[1]


@pytest.mark.parametrize("algorithm", ["ppo", "starnet", "feudal"])
def test_training_that_diverges_says_so_with_the_step(stardoom, toy, monkeypatch, algorithm):
    shaped, calls = doom_task.training_reward, iter(range(10**6))
    monkeypatch.setattr(
        doom_task,
        "training_reward",
        lambda *given: shaped(*given) * (1e38 if next(calls) >= 32 else 1),
    )
    code, output = stardoom("train", algorithm, "--config", toy, "--out", "run")
    assert code == 1 and "training diverged after step 2,048" in output
    assert all(
        t.isfinite().all()
        for t in checkpoints.load_checkpoint(Path("run/last.safetensors")).tensors.values()
    )


def test_a_policy_with_nan_logits_is_refused_and_not_scored(stardoom, toy):
    import onnx

    stardoom("train", "ppo", "--config", toy, "--out", "run")
    stardoom("export", "run", "--out", "policy.onnx")
    stored = Path(__file__).parents[1] / "stored/v1/doomnet.onnx"
    for source in (Path("policy.onnx"), stored):
        model = onnx.load(source)
        for tensor in model.graph.initializer:
            if (values := onnx.numpy_helper.to_array(tensor)).dtype.kind == "f" and values.ndim:
                tensor.CopyFrom(onnx.numpy_helper.from_array(values * float("nan"), tensor.name))
        onnx.save(model, "nan.onnx")
        code, output = stardoom("evaluate", "nan.onnx", "--maps", "corridor1.wad")
        assert code == 1 and "NaN or infinite logits" in output
    best = checkpoints.load_checkpoint(Path("run/best.safetensors"))
    weights = best.part("policy") | {"actor.bias": best.part("policy")["actor.bias"] * torch.nan}
    checkpoints.save_checkpoint(Path("nan.safetensors"), "ppo", best.state, policy=weights)
    assert "NaN or infinite weights" in stardoom("evaluate", "nan.safetensors")[1]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".99", 0.99),
        ("3.", 3.0),
        ("-.5e-3", -5e-4),
        ("1_000", 1000),
        ("3e7", 3e7),
        ("False", False),
        (" TRUE ", True),
        ("runs/.5", "runs/.5"),
        ("['a']", ["a"]),
    ],
)
def test_a_flag_is_read_as_toml_or_as_python_would(text, value):
    assert json.dumps(gather(None, [f"name={text}"])) == json.dumps({"name": value})
