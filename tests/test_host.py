"""What the suite does to the program and the machine that host it."""

import os
import subprocess
import sys
from pathlib import Path

import loky
import numpy as np
import onnx
import pytest
import torch

from doom_hrl_envs.agents.rl import devices
from doom_hrl_envs.core import checks, compiled, files
from doom_hrl_envs.core.onnx_models import OnnxModel

KERNEL = """
from doom_hrl_envs.core.compiled import kernel

@kernel
def twice(value):
    return value + value
"""
ONE_FRAME = """
import gymnasium as gym, doom_hrl_envs
with gym.make("StarDoom-Competition-v0") as env:
    print(env.reset(seed=0)[0]["screen"].sum())
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STARDOOM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def new_kernel(tmp_path):
    """The same kernel again, as a new process would define it."""
    (tmp_path / "code").mkdir()
    (source := tmp_path / "code/doubling.py").write_text(KERNEL)

    def define():
        exec(compile(KERNEL, source, "exec"), names := {"__name__": "doubling"})
        return names["twice"]

    return define


def test_the_hosts_settings_stay_and_no_telemetry_starts(python, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = """
import os, sys, numba, gymnasium as gym
before = dict(vars(numba.config))

class Watch:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.meta_path.insert(0, Watch())
gym.make_vec("doom_hrl_envs:StarMOBA-1v1-v0", 2, opponent="ppg").reset(seed=0)
print("onnxruntime" in sys.modules, dict(vars(numba.config)) == before)
"""
    assert python(script) == "True True\n"


def test_the_moba_and_the_sketch_need_no_posix_calls(python):
    script = """
import os, sys, concurrent.futures.thread
import gymnasium as gym, loky, numba, pettingzoo, PIL.Image, vizdoom
sys.modules["fcntl"] = None
del os.register_at_fork, os.getuid, os.sched_getaffinity, os.sched_setaffinity
import doom_hrl_envs.wrappers
for name in ("StarMOBA-1v1-v0", "StarDoom-Sketch-v0"):
    print(gym.make(name, disable_env_checker=True).reset(seed=0)[1]["outcome"])
"""
    assert python(script).split() == ["running"] * 2


def test_external_data_loads_from_beside_the_model(tmp_path, monkeypatch):
    def save(folder, value):
        weights = onnx.numpy_helper.from_array(np.full(512, value, np.float32), "weights")
        port = [onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [512]) for n in "xy"]
        node = onnx.helper.make_node("Add", ["x", "weights"], ["y"])
        graph = onnx.helper.make_graph([node], "add", port[:1], port[1:], [weights])
        opsets = [onnx.helper.make_opsetid("", 17)]
        model = onnx.helper.make_model(graph, ir_version=9, opset_imports=opsets)
        folder.mkdir()
        onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.data")

    save(tmp_path / "own", 1), save(tmp_path / "other", 2)
    monkeypatch.chdir(tmp_path / "other")
    model = OnnxModel.read(Path("../own/m.onnx"), "model", 10**6)
    assert model.run({"x": np.zeros(512, np.float32)})[0].tolist() == [1] * 512


def test_jobs_that_compile_at_once_each_store_their_own_signature(cache, new_kernel):
    first, second, later = new_kernel(), new_kernel(), new_kernel()
    assert (first(2), second(0.25)) == (4, 0.5)
    assert (later(0.25), later(2)) == (0.5, 4) and len(later.stats.cache_hits) == 2
    assert len(list(cache.glob("kernels/*/*"))) == 2


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_kernel_is_compiled_again(cache, new_kernel, kept):
    new_kernel()(2)
    (stored,) = cache.glob("kernels/*/*")
    os.truncate(stored, int(kept * stored.stat().st_size))
    again, later = new_kernel(), new_kernel()
    assert again(2) == later(2) == 4 and not again.stats.cache_hits and later.stats.cache_hits


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_launcher_or_level_is_made_again(cache, make, corridor, kept):
    from doom_hrl_envs.doom.level.builder import level_of
    from doom_hrl_envs.doom.maps.map_sets import load_maps

    (game_map,) = load_maps(corridor())
    first, level = make().reset(seed=0)[0]["screen"], level_of.__wrapped__(game_map)
    stored = [*cache.glob("launch-*"), *cache.glob("levels/*/*")]
    for path in stored:
        os.truncate(path, int(kept * path.stat().st_size))
    assert len(stored) == 2 and np.array_equal(make().reset(seed=0)[0]["screen"], first)
    assert np.array_equal(level_of.__wrapped__(game_map).distance_cells, level.distance_cells)


def test_a_cache_that_cannot_be_written_leaves_the_sources_alone(cache, new_kernel, python):
    cache.write_text("A file, as root could write into any folder.")
    assert new_kernel()(2) == 4 and int(python(ONE_FRAME)) > 0
    assert [path.name for path in (cache.parent / "code").iterdir()] == ["doubling.py"]


@pytest.mark.parametrize(
    ("edited", "is_reached"), [("near", True), ("far", True), ("aside", False)]
)
def test_a_kernels_name_changes_with_what_its_file_imports(
    tmp_path, monkeypatch, edited, is_reached
):
    sources = {
        "first": "from doom_hrl_envs.game import (\n    near,\n)",
        "near": "from doom_hrl_envs.game.far import SPEED",
        "far": "SPEED = 1",
        "aside": "",
    }
    digests = []
    for root, more in ((tmp_path / "before", ""), (tmp_path / "after", "\nSPEED = 2")):
        (root / "game").mkdir(parents=True)
        for name, text in sources.items():
            (root / f"game/{name}.py").write_text(text + more * (name == edited))
        monkeypatch.setattr("doom_hrl_envs.__path__", [str(root)])
        digests.append(compiled.digest_of(root / "game/first.py"))
    assert (digests[0] != digests[1]) == is_reached


def test_a_missing_extra_is_named_through_nested_imports():
    with (
        pytest.raises(ModuleNotFoundError, match="exporting needs no_such_module; "),
        checks.needs_extra("agents", "exporting"),
        checks.needs_extra("agents", "training"),
    ):
        import no_such_module  # noqa: F401


def test_a_lock_is_on_a_file_and_holds_against_another_process(tmp_path):
    script = "from doom_hrl_envs.core.files import *\n"
    script += f"with exclusive_folder(Path({str(tmp_path)!r})): pass"
    with files.exclusive_folder(tmp_path):
        assert [path.is_file() for path in tmp_path.iterdir()] == [True]
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "in use by another process" in done.stderr and not list(tmp_path.iterdir())


def test_a_failed_write_names_its_file_and_keeps_the_old_one(python, tmp_path):
    (tmp_path / "result.json").write_text("old")
    script = """
import resource
from doom_hrl_envs.core.files import Path, write_atomically
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
try:
    write_atomically(Path("result.json"), bytes(100))
except OSError as error:
    print(error)
"""
    assert "cannot write result.json: File too large" in python(script)
    assert [path.read_text() for path in tmp_path.glob("*result*")] == ["old"]


def test_workers_keep_within_a_quota(make, monkeypatch):
    from doom_hrl_envs.benchmarks.parallel import run_jobs

    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
    assert {pid for _, pid in run_jobs(lambda _: os.getpid(), {1: 1, 2: 2}, None)} == {os.getpid()}
    assert make("StarMOBA-1v1-v0", num_envs=512)._game._threads == 1
    assert make("Sketch", num_envs=512)._threads == 1


def test_bfloat16_only_where_it_is_native_and_mps_is_a_device(monkeypatch):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation
    )
    for name in ("cuda", "mps"):
        assert devices.number_type.__wrapped__("auto", torch.device(name)) == torch.float32
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert devices.choose_device("mps").type == "mps"
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    with pytest.raises(ValueError, match="the device is mps, but torch finds no GPU"):
        devices.choose_device("mps")
