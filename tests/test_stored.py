"""What earlier releases stored still opens. Add a folder for a new version; never remake one."""

import json
import shutil
from pathlib import Path

import minari
import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.benchmarks.evaluation import protocols, results
from doom_hrl_envs.doom.maps.map_sets import load_maps
from doom_hrl_envs.moba.catalog import read_hero
from doom_hrl_envs.wrappers import RewardCurriculum

MOBA = "StarMOBA-1v1-v0"


@pytest.fixture(autouse=True)
def samples(tmp_path):
    shutil.copytree(Path(__file__).parent / "stored/v1", tmp_path, dirs_exist_ok=True)


def test_a_map_set(stardoom):
    assert stardoom("maps", "check", "maps") == (0, "1 maps checked, 0 faults\n")
    assert [one.sha256[:16] for one in load_maps("maps")] == ["47486fe5a9a37d0f"]


@pytest.mark.parametrize(
    "agent",
    [
        "ppo.onnx",
        "sweep/seed=1",
        "starnet",
        "doomnet.onnx",
        "doomnet.safetensors",
        "feudal.safetensors",
    ],
)
def test_a_doom_policy(stardoom, agent):
    code, output = stardoom("evaluate", agent, "--env", "StarDoom-Tool-v0", "--maps", "maps")
    assert code == 0 and "custom" in output, output


@pytest.mark.parametrize("agent", ["ppg.onnx", "./ppg"])
def test_a_moba_policy(stardoom, agent):
    code, output = stardoom("evaluate", agent, "--env", MOBA, "--episodes", 1)
    assert code == 0 and "kestrel" in output, output


def test_runs_and_a_sweep_resume(stardoom):
    files = [path for run in ("ppg", "sweep/seed=1") for path in Path(run).iterdir()]
    before = [path.read_bytes() for path in files]
    assert stardoom("train", "ppg", "--out", "ppg", "--resume")[0] == 0
    assert stardoom("train", "ppo", "--out", "sweep/seed=1", "--resume")[0] == 0
    words = ("sweep", "ppo", "--config", "config.toml", "--vary", "seed=1", "--out", "sweep")
    assert stardoom(*words) == (0, "all 1 runs are in sweep\n")
    assert [path.read_bytes() for path in files] == before


def test_a_checkpoints_progress_keeps_its_meaning(tmp_path):
    ppo, ppg = (
        load_checkpoint(tmp_path / run / "last.safetensors").state
        for run in ("sweep/seed=1", "ppg")
    )
    # The log has an AMAT of 0.25714 s, and a merit of 0.
    assert (ppo["done"], ppo["best"]) == ({"sketch": 1}, {"sketch": pytest.approx(-0.25714, 1e-4)})
    assert (ppg["done"], ppg["best"], ppg["pool"]) == ({"training": 1}, {"training": 0}, [0])


def test_a_checkpoint_of_version_2():
    path = Path(__file__).parent / "stored/v2/ppo.safetensors"
    stored = load_checkpoint(path)
    assert stored.state["best"] == {"sketch": pytest.approx(-0.25714, 1e-4)}
    assert (stored.state["steps"], stored.part("adam")["0/step"]) == (64, 1)
    assert load_agent(str(path)).sensing == {"source": "engine", "depth": True, "exit_labels": True}


@pytest.mark.parametrize(("algorithm", "run"), [("ppg", "ppg"), ("ppo", "sweep/seed=1")])
def test_an_unfinished_run_goes_on(stardoom, algorithm, run):
    record = json.loads(Path(run, "run.json").read_text())
    record["config"]["steps"] = 128
    Path(run, "run.json").write_text(json.dumps(record))
    assert stardoom("train", algorithm, "--out", run, "--resume")[0] == 0
    last = load_checkpoint(Path(run, "last.safetensors"))
    adam = last.part("policy-adam" if algorithm == "ppg" else "adam")
    assert (last.state["steps"], adam["0/step"]) == (128, 2)


def test_a_result_and_an_unfinished_one(stardoom):
    code, output = stardoom("report", "result.json")
    assert code == 0 and "| ppo-oracle | engine awareness | 980 |" in output
    journal = results.Journal(Path("halfway.json"), protocols.PROTOCOLS["doom-quick-v1"])
    episodes = results.read_result(Path("result.json"))["episodes"]
    assert [entry["episodes"][0] for entry in journal.done.values()] == episodes[:2]


def test_frames_and_perception_networks(stardoom):
    networks = ("--detector", "detector.onnx", "--depth-model", "depth.onnx")
    code, output = stardoom("perception", "score", "frames", *networks, "--json", "score.json")
    assert code == 0, output
    score = json.loads(Path("score.json").read_text())
    assert score["ap50"] == pytest.approx({"resources": 2 / 3, "signs": 0})
    errors = {"depth": 0.287, "rays": 0.290, "distances": 0.113}
    assert score["relative_error"] == pytest.approx(errors, abs=0.01)


def test_a_recording(tmp_path):
    dataset = minari.MinariDataset(tmp_path / "recording-v0/data")
    start = next(iter(dataset.storage.get_episode_metadata([0])))
    with dataset.recover_environment() as env:
        env.reset(seed=int(start["seed"]), options=start["options"])
        assert [env.step(action)[1] for action in dataset[0].actions] == dataset[0].rewards.tolist()


def test_the_mobas_files(make, tmp_path):
    env = RewardCurriculum(make(MOBA, hero=tmp_path / "hero.toml"), tmp_path / "rewards.toml")
    assert env.reset(seed=0)[1]["hero"] == "shade"
    hero = read_hero(tmp_path / "hero.toml")
    assert (hero["base"]["health"], hero["skills"][0]["damage"], hero["path_length"]) == (
        1040,
        50,
        16,
    )
    env.set_progress(json.loads((tmp_path / "curriculum-progress.json").read_text()))
    _, info = env.unwrapped.set_state(json.loads((tmp_path / "match.json").read_text()))
    assert (info["seconds"], env.get_progress()["steps"]) == (10, 40)
