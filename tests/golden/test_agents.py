"""The buttons that each shipped agent presses, and each policy that an earlier release stored."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium.vector import VectorWrapper

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.shipped import SHIPPED

STORED = Path(__file__).parents[1] / "stored"
STORED_AGENTS = (
    "v1/ppo.onnx", "v1/sweep/seed=1", "v1/starnet", "v1/doomnet.onnx",
    "v1/doomnet.safetensors", "v1/feudal.safetensors", "v1/ppg.onnx", "v1/ppg",
)  # fmt: skip


class Buttons(VectorWrapper):
    def step(self, actions):
        self.pressed.append(np.array(actions, np.int8))
        return self.env.step(actions)


def play(make, name, is_moba):
    agent = load_agent(name)
    bare = Buttons(make(agent.env_id if is_moba else "Level3", num_envs=1))
    bare.pressed = []
    envs = agent.attach(bare)
    observations, infos = envs.reset(seed=7)
    agent.begin(0, 7)
    while infos["outcome"][0] == "running" and len(bare.pressed) < (300 if is_moba else 50):
        observations, *_, infos = envs.step(agent.act(observations, infos))
    return bare.pressed


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped(make, golden, digest, name):
    found = digest(play(make, name, SHIPPED[name].factory.endswith("MobaAgent")))
    assert found == golden(found)


@pytest.mark.parametrize("name", STORED_AGENTS)
def test_stored(make, golden, digest, name):
    found = digest(play(make, str(STORED / name), "ppg" in name))
    assert found == golden(found)
