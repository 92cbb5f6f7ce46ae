import json
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint

MOBA = "StarMOBA-1v1-v0"


def flags(**settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


TINY = flags(envs=16, width=16, rollout=16, minibatch=128, validation_episodes=1)


def logged(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


class Echo(gym.Env):
    """Pays for repeating the sign that was shown one step earlier."""

    observation_space = gym.spaces.Dict(sign=gym.spaces.Discrete(3))
    action_space = gym.spaces.MultiDiscrete([3, 2], start=[5, 0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.signs = self.np_random.integers(3, size=10).tolist()
        self.step_number = 1
        return {"sign": self.signs[1]}, {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(action[0] - 5 == self.signs[self.step_number - 1] and self.step_number > 1)
        self.step_number += 1
        return {"sign": self.signs[self.step_number]}, reward, False, self.step_number == 9, {}


gym.register("Echo-v0", Echo)


def test_it_learns_cartpole(stardoom):
    assert stardoom("train", "ppg", "--env", "CartPole-v1", "--steps", 3e4, "--out", "run")[0] == 0
    rows = logged("run")
    assert next(row["train/merit"] for row in rows if "train/merit" in row) < 40
    assert rows[-1]["validation/merit"] > 200
    assert any("auxiliary/kl" in row for row in rows)


def test_it_learns_a_task_that_needs_its_memory(stardoom):
    settings = flags(memory="true", gamma=0.5, width=32)
    assert (
        stardoom("train", "ppg", "--env", "Echo-v0", "--steps", 3e4, *settings, "--out", "r")[0]
        == 0
    )
    agent = load_agent("r")
    envs = agent.attach(gym.make_vec("Echo-v0", 8))
    observations, info = envs.reset(seed=0)
    total = 0
    for _ in range(8):
        observations, rewards, _, _, info = envs.step(agent.act(observations, info))
        total += rewards.mean()
    assert total > 5  # of 7; chance gives 2.3
    with pytest.raises(ValueError, match="other spaces"):
        agent.attach(gym.make_vec("CartPole-v1"))


@pytest.mark.parametrize(
    ("env", "memory"), [("StarDoom-Sketch-v0", "true"), ("StarDoom-Tool-v0", "false")]
)
def test_it_trains_on_awareness_and_plays_in_vizdoom(stardoom, corridor, env, memory):
    settings = flags(envs=2, width=8, memory=memory, validation_episodes=1)
    code, output = stardoom("train", "ppg", "--env", env, "--steps", 128, *settings, "--out", "run")
    assert code == 0 and "validation/pass_rate" in logged("run")[-1], output
    assert stardoom("export", "run", "--out", "policy.onnx")[0] == 0
    task = ("--env", "StarDoom-Tool-v0", "--maps", corridor())
    assert stardoom("evaluate", "policy.onnx", *task)[0] == 0


@pytest.mark.parametrize("memory", ["false", "true"])
def test_a_moba_run_plays_as_its_export_does_and_serves_as_an_opponent(stardoom, make, memory):
    off = flags(auxiliary="false", curriculum="false", memory=memory, policy_updates=1)
    assert stardoom("train", "ppg", *TINY, *off, "--steps", 768, "--out", "run")[0] == 0
    assert {row["stage"] for row in logged("run")} == {"stage 3"}
    assert not any("auxiliary/kl" in row for row in logged("run"))
    assert stardoom("export", "run", "--out", "p.onnx")[0] == 0
    envs = make(MOBA, num_envs=2, opponent="p.onnx")
    observations, info = envs.reset(seed=0)
    agents = [load_agent(name) for name in ("run", "p.onnx")]
    for agent in agents:
        agent.attach(envs)
    for _ in range(20):
        first, second = (agent.act(observations, info) for agent in agents)
        assert np.array_equal(first, second) and first.any()
        observations, *_, info = envs.step(first)


def test_a_killed_run_resumes_with_its_stage_and_pool(stardoom):
    more = flags(checkpoint_seconds=0, pool_every=1024, pool_size=3, stage_3_from=0.9)
    words = ["train", "ppg", *TINY, *more, "--steps", "10240", "--out", "run"]
    start = "from doom_hrl_envs.benchmarks.cli import main; main()"
    last = Path("run/last.safetensors")
    with subprocess.Popen([sys.executable, "-c", start, *words]) as process:
        while not (last.exists() and load_checkpoint(last).state["steps"] > 4000):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    stopped = load_checkpoint(last, "ppg")
    assert stopped.state["stage"] == 2 and len(stopped.state["pool"]) == 3
    assert stardoom(*words[:2], "--out", "run", "--resume")[0] == 0
    assert stardoom(*words[:-1], "unbroken")[0] == 0
    whole, resumed = (
        load_checkpoint(Path(f"{run}/last.safetensors")) for run in ("unbroken", "run")
    )
    assert resumed.state["pool"] == whole.state["pool"]
    assert resumed.part("policy-adam")["0/step"] == whole.part("policy-adam")["0/step"] == 80
    stages = [[(row["steps"], row["stage"]) for row in logged(run)] for run in ("unbroken", "run")]
    assert stages[0] == stages[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--env", "Pendulum-v1"), "needs a Discrete"),
        (("--env", "Nowhere-v0"), "cannot make the env"),
        (flags(bots="ppg"), "bots"),
        (flags(skill=1), "skill does not apply to StarMOBA-1v1-v0"),
        (flags(bots="[]"), "bot_share must be 0"),
        (flags(stage_2_from=0.9), "stage_3_from"),
        (flags(rewards="missing.toml"), "missing.toml"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(stardoom, words, cause):
    code, output = stardoom("train", "ppg", *words, "--out", "run")
    assert code == 1 and cause in output and not Path("run").exists()
