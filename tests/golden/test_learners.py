"""Each learner's first losses, and its weights after a few updates.

They are compared bit for bit where torch computes as it did when they were recorded. On another
processor or torch, the first update's losses must be close.
"""

import json

import pytest
import torch

from doom_hrl_envs.agents.perception.collector import collect
from doom_hrl_envs.agents.rl.devices import one_thread
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.doom.maps.map_sets import shipped_maps

SMALL = "width=16 envs=8 rollout=16 steps=512 validation_episodes=1"
DOOM = f"{SMALL} env=StarDoom-Level1-v0 minibatches=2 episode_seconds=3 engine_share=0"
ENGINE = f"{DOOM} engine_share=1 engine_envs=2 engine_validation_episodes=1 steps=96"
PPG = f"{SMALL} minibatch=64 policy_updates=2 precision=float32"
FRAMES = "batch=4 steps=12 validation_frames=4 data={frames}"
RUNS = {
    "ppo": f"ppo {DOOM} precision=float32",
    "ppo in the engine": f"ppo {ENGINE} precision=float32 episode_seconds=1",
    "ppo on quests": f"ppo {DOOM} precision=float32 env=StarDoom-Quest-v0 heads=discrete",
    "starnet": f"starnet {DOOM}",
    "starnet by the paper": f"starnet {DOOM} recipe=paper steps=1280 manager_batch=2",
    "feudal": f"feudal {DOOM}",
    "feudal unshaped": f"feudal {DOOM} shaping=false",
    "doomnet on awareness": f"doomnet {DOOM} observe=awareness",
    "doomnet on pixels": f"doomnet {ENGINE} episode_seconds=1 teacher=doomnet-oracle",
    "ppg": f"ppg {PPG} pool_every=256",
    "ppg in version 1": f"ppg {PPG} env=StarMOBA-1v1-v1 attention=full",
    "starnet-moba": f"starnet-moba {PPG}",
    "ppg in the sketch": f"ppg {PPG} env=StarDoom-Sketch-v0",
    "ppg on cartpole": f"ppg {PPG} env=CartPole-v1",
    "depth": f"depth {FRAMES}",
    "detector": f"detector {FRAMES}",
}


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    root, maps = tmp_path_factory.mktemp("golden") / "frames", shipped_maps("navigation")[:1]
    collect(root, {"train": maps, "validation": maps}, rounds=1, seed=0)
    return root


def arithmetic():
    """Differs between kinds of processor, and between torch's builds."""
    left, right = torch.randn(2, 96, 96, generator=torch.Generator().manual_seed(0))
    product = (left @ right).tanh().softmax(1)
    images = torch.conv2d(product.view(1, 4, 48, 48), left.view(-1)[:288].view(8, 4, 3, 3))
    return torch.__version__, torch.backends.cpu.get_cpu_capability(), images.numpy()


@pytest.mark.parametrize("name", RUNS)
def test_run(stardoom, tmp_path, request, golden, digest, name):
    frames = request.getfixturevalue("frames") if "{frames}" in RUNS[name] else None
    algorithm, *settings = RUNS[name].split()
    flags = [word for setting in settings for word in ("--set", setting.format(frames=frames))]
    with one_thread():
        code, output = stardoom("train", algorithm, "--device", "cpu", "--out", "run", *flags)
        found = {"arithmetic": digest(arithmetic())}
    assert code == 0, output
    rows = map(json.loads, (tmp_path / "run/metrics.jsonl").read_text().splitlines())
    losses = [{key: value for key, value in row.items() if "loss" in key} for row in rows]
    weights = load_checkpoint(tmp_path / "run/last.safetensors").part("policy")
    found["losses"] = [row for row in losses if row]
    found["weights"] = digest({key: tensor.numpy() for key, tensor in weights.items()})
    recorded = golden(found)
    assert found["losses"][0] == pytest.approx(recorded["losses"][0], rel=0.02, abs=2e-3)
    if found["arithmetic"] == recorded["arithmetic"]:
        assert found == recorded
