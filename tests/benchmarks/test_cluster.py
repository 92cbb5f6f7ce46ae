"""A two-node Ray cluster on loopback gives what a local run gives, also when a node dies."""

import pytest

SCRIPT = """
import os, tempfile, threading, time
from pathlib import Path

from ray.cluster_utils import Cluster

from doom_hrl_envs.benchmarks import AgentError, benchmark
from doom_hrl_envs.benchmarks.cli import app
from doom_hrl_envs.benchmarks.evaluation import protocols

def stardoom(*words):
    app(list(map(str, words)), standalone_mode=False)

# The nodes start in a folder of their own, so they cannot see the files here by relative paths.
here = Path.cwd()
os.chdir(tempfile.mkdtemp(dir=here))
node = {"num_cpus": 1, "object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}
quick_to_notice = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
head = node | {"include_dashboard": False, "_system_config": quick_to_notice}
cluster = Cluster(initialize_head=True, head_node_args=head)
try:
    doomed = cluster.add_node(**node)
    os.chdir(here)
    marks = here / "marks"
    marks.mkdir()
    doomed_id = doomed.node_id

    def stalling(observation):
        import numpy, ray

        if ray.is_initialized() and ray.get_runtime_context().get_node_id() == doomed_id:
            (marks / "in an episode").touch()
            time.sleep(600)
        # The other node waits, so that the doomed one is sure to get an episode.
        while ray.is_initialized() and not (marks / "in an episode").exists():
            time.sleep(0.1)
        return numpy.random.randint(2, size=7)

    def kill():
        while not (marks / "in an episode").exists():
            time.sleep(0.1)
        doomed.kill_all_processes(check_alive=False, allow_graceful=False)

    tiny = protocols.DoomProtocol("tiny-v1", ("StarDoom-Level1-v0",), 3, 1, 2, time_limit=2.0)
    protocols.PROTOCOLS[tiny.name] = tiny
    local = benchmark(stalling, "tiny", workers=1)
    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    remote = benchmark(stalling, "tiny", "result.json", ray=cluster.address)
    killer.join()
    assert remote == local and len(remote["episodes"]) == 8
    print("benchmark")

    Path("broken.py").write_text("def act(observation):\\n    return 1 / 0\\n")
    try:
        benchmark("broken:act", "tiny", ray=cluster.address)
    except AgentError as error:
        assert "ZeroDivisionError" in str(error)
        print("failure")

    from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
    from doom_hrl_envs.benchmarks import sweeps
    from doom_hrl_envs.benchmarks.parallel import run_jobs

    Path("rewards.toml").write_text("version = 1\\n[terms]\\nforward = { weight = 1.0 }\\n")
    words = ["sweep", "ppg", "--vary", "seed=1,2", "--steps", 64]
    for setting in ("envs=2", "width=8", "validation_episodes=1", "rewards=rewards.toml"):
        words += ["--set", setting]
    stardoom(*words, "--out", "local runs", "--workers", 1)
    stardoom(*words, "--out", "remote runs", "--ray", cluster.address)
    a, b, c = (load_checkpoint(Path(run, "last.safetensors")).part("policy")["actor.weight"]
               for run in ("local runs/seed=1", "remote runs/seed=1", "remote runs/seed=2"))
    assert a.equal(b) and not a.equal(c)
    print("sweep")

    class Job:
        def __init__(self, device):
            self.gpus = sweeps._Run("ppo", {"device": device}, here).gpus

    def gpus_given(job):
        import ray

        return len(ray.get_gpu_ids())

    # Ray counts GPUs, and does not look for them.
    cluster.add_node(**node, num_gpus=1)
    jobs = {device: Job(device) for device in ("cuda", "cpu")}
    assert dict(run_jobs(gpus_given, jobs, None, cluster.address)) == {"cuda": 1, "cpu": 0}
finally:
    cluster.shutdown()
"""


def test_a_cluster_gives_the_local_results_though_a_node_dies(python_with_ray, tmp_path):
    try:
        printed = python_with_ray(SCRIPT, tmp_path)
    except AssertionError as error:
        # Now and then a fatal check in Ray's own C++ ends the driver. Only that gets a second try.
        if "TaskManager::CompletePendingTask" not in str(error):
            raise
        (again := tmp_path / "again").mkdir()
        printed = python_with_ray(SCRIPT, again)
    assert {"benchmark", "failure", "sweep"} <= set(printed.splitlines())


def test_oblige_makes_the_same_maps_on_a_cluster(python_with_ray, tmp_path):
    pytest.importorskip("oblige")
    script = """
import ray
from doom_hrl_envs.benchmarks.cli import app

node = {"num_cpus": 1, "object_store_memory": 10**8, "_node_ip_address": "127.0.0.1"}
ray.init("local", include_dashboard=False, **node)
for out, more in (("here", []), ("there", ["--ray", "auto"])):
    words = ["maps", "generate", "--preset", "level1", "--count", "2", "--out", out, *more]
    app(words, standalone_mode=False)
"""
    python_with_ray(script, tmp_path)
    here, there = (
        {f.name: f.read_bytes() for f in (tmp_path / n).iterdir()} for n in ("here", "there")
    )
    assert here == there and len(here) == 3
