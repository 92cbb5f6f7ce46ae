import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from doom_hrl_envs.agents.memory.network import MemoryNetwork
from doom_hrl_envs.agents.memory.options import METHODS, input_size, scripted_choices
from doom_hrl_envs.agents.policies.aware import WEIGHTS
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.shipped_weights import load_shipped
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import layout
from doom_hrl_envs.signals.memory.layout import memory_field

RUNS = Path(__file__).parents[2] / "benchmarks/results/ladder"


def test_a_discount_by_decision_ignores_how_long_the_options_were():
    rewards, ends = torch.tensor([1.0, 2, 3, 4, 5])[:, None], torch.zeros(5, 1, dtype=bool)
    gamma = torch.tensor([1, 1, 0.5, 1, 0.5])[:, None]
    returns = generalised_advantages(rewards, torch.zeros(6, 1), ends, gamma, 1.0)
    assert returns[[0, 3], 0].tolist() == [6 + 0.5 * 9, 9]


def test_the_script_prefers_the_exit_then_needed_health_then_a_key():
    def choice(kinds, health):
        vectors, memory = np.zeros((1, awareness.SIZE_2)), np.zeros((1, layout.SIZE))
        awareness.field(vectors, "status")[:] = health / 200, 0, 1
        for kind in kinds.split():
            row = memory_field(memory, "candidates")[0, layout.CANDIDATES.index(kind)]
            row[[layout.PRESENT, layout.NEARNESS]] = 1, 0.5
        return layout.CANDIDATES[scripted_choices(vectors, memory).item()]

    assert choice("frontier key health exit", 10) == "exit"
    assert choice("frontier key health", 10) == "health"
    assert choice("frontier key health", 100) == "key"
    assert choice("frontier health", 100) == "frontier"


@pytest.mark.parametrize("method", METHODS)
def test_it_learns_a_toy_quest_resumes_and_plays_alike_from_onnx(method, stardoom, toy, tmp_path):
    train = ("train", method, "--out", "run")
    flags = ("--config", toy, "--env", "StarDoom-Quest1-v0", "--set", "validation_episodes=32")
    taught = ("--set", "teacher_weight=0.3", "--set", "learning_rate=0.01")
    assert stardoom(*train, *flags, *taught, "--steps", 2048)[0] == 0
    assert stardoom(*train, "--resume", "--steps", 60_000)[0] == 0
    rows = map(json.loads, (tmp_path / "run/metrics.jsonl").read_text().splitlines())
    rates = [rate for row in rows if (rate := row.get("sketch_validation/pass_rate")) is not None]
    assert rates[0] < 0.6 < 0.8 < rates[-1]
    assert stardoom("export", "run", "--out", "policy.onnx")[0] == 0
    played = []
    for agent in ("run", "policy.onnx"):
        task = (
            "--env",
            "StarDoom-Quest1-v0",
            "--maps",
            tmp_path / "corridor1.wad",
            "--episodes",
            3,
        )
        code, output = stardoom("evaluate", agent, *task, "--workers", 1, "--json", f"{agent}.json")
        assert code == 0, output
        played.append(json.loads((tmp_path / f"{agent}.json").read_text())["episodes"])
    assert played[0] == played[1] and all(one["outcome"] == "exit" for one in played[0])


def test_a_network_started_from_ppo_oracle_acts_as_it_does():
    network = MemoryNetwork(METHODS["starnet-memory"], 128, 1)
    load_shipped(network, "ppo-oracle", "starnet-memory")
    inputs, memory = torch.rand(3, input_size(METHODS["starnet-memory"])), torch.rand(3, 128)
    given = {"awareness": inputs[:, : awareness.SIZE].numpy(), "memory": memory.numpy()}
    logits = onnxruntime.InferenceSession(WEIGHTS / "ppo-oracle.onnx").run(["logits"], given)[0]
    assert np.allclose(network(inputs, memory)[0].detach(), logits, atol=1e-3)
    with pytest.raises(InputError, match="keep its width"):
        load_shipped(MemoryNetwork(METHODS["sol"], 64, 4), "ppo-oracle", "sol")
    with pytest.raises(InputError, match="cannot start from expert"):
        load_shipped(network, "expert", "starnet-memory")


@pytest.mark.parametrize(("method", "seed"), [("starnet-memory", 1), ("ppo-memory", 2), ("sol", 0)])
def test_a_shipped_agent_has_the_weights_of_its_runs_checkpoint(method, seed):
    trained = load_checkpoint(RUNS / f"{method}-{seed}/last.safetensors").part("policy")
    network = MemoryNetwork(METHODS[method], 128, 1)
    load_shipped(network, f"{method}-oracle", method)
    for name, weight in network.named_parameters():
        assert "critic" in name or "compass" in name or torch.equal(weight, trained[name]), name
