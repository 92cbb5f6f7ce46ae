import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from doom_hrl_envs.agents import load_agent, load_network, trained_workers
from doom_hrl_envs.agents.evaluation.episodes import plan_maps, run_episodes
from doom_hrl_envs.wrappers import CombinedOptions, SpatialMemory, WallDashGuard, Worker, vector


def play(agent, envs, maps):
    ended = dict(run_episodes(agent, agent.attach(envs), plan_maps(maps, 1, seed=0)))
    return [(ended[index]["outcome"], ended[index]["seconds"]) for index in range(maps)]


def test_starnet_finishes_unseen_maps_from_pixels_whatever_the_batch(make):
    task = {"split": "validation", "skill": 1, "time_limit": 60, "autoreset_mode": "disabled"}
    envs = [make("Level2", num_envs=count, **task) for count in (1, 3)]
    alone, together = (play(load_agent("starnet"), bare, 4) for bare in envs)
    assert alone == together and [outcome for outcome, _ in alone].count("exit") >= 3
    assert not envs[0].games[0].engine_settings.privileges


def test_starnet_refuses_the_true_awareness(make):
    for envs in (make("Sketch", num_envs=1), vector.Awareness(make(num_envs=1))):
        with pytest.raises(ValueError, match="plays from pixels"):
            load_agent("starnet").attach(envs)


@pytest.mark.parametrize("manager", ["random", "all"])
def test_the_stand_in_managers(make, manager):
    agent = load_agent("starnet-oracle")
    agent.manager = manager
    envs = agent.attach(make("Sketch", num_envs=64, random_start=1))
    observations, infos = envs.reset(seed=0)
    for slot in range(64):
        agent.begin(slot, slot)
    options, masks = agent.act(observations, infos), envs.action_masks()
    assert masks[np.arange(64), options].all()
    is_widest = options == (masks * np.arange(16)).max(1)
    assert is_widest.all() if manager == "all" else 0.15 < is_widest.mean() < 0.6


@pytest.mark.parametrize("name", [None, "starnet"])
def test_the_trained_workers_finish_maps_under_a_users_manager(make, name):
    env = make("Sketch", level="level1", split="validation", time_limit=60)
    env = CombinedOptions(WallDashGuard(SpatialMemory(env) if name else env), trained_workers(name))
    outcomes = []
    for index in range(4):
        info = env.reset(seed=0, options={"map": index})[1]
        while info["outcome"] == "running":
            info = env.step(np.flatnonzero(env.action_masks())[-1])[-1]
        outcomes.append(info["outcome"])
    assert outcomes.count("exit") >= 3


def test_workers_that_read_the_memory_ask_for_it(make):
    env = CombinedOptions(make("Sketch"), trained_workers("starnet"))
    env.reset(seed=0)
    with pytest.raises(TypeError, match="wrap the env in SpatialMemory"):
        env.step(1)


@pytest.mark.parametrize(("name", "inputs"), [("starnet", 318), ("starnet-v1", 117)])
def test_the_network_in_torch_is_the_one_that_plays(name, inputs):
    network, played = load_network(name), load_agent(name)._forward
    memory = np.zeros((2, network.memory_size), np.float32)
    for observed in np.random.default_rng(0).random((35, 2, inputs), np.float32):
        logits = network(torch.tensor(observed), torch.tensor(memory))[0]
        expected, memory = played(observed, memory)
        assert logits.detach().numpy() == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ValueError, match="rule has no network"):
        load_network("rule")


def test_an_agent_on_version_2_gets_it_from_the_sketch(stardoom, corridor):
    task = ("--env", "StarDoom-Sketch-v0", "--maps", corridor(start=(1100, 128, 0)))
    assert stardoom("evaluate", "starnet-memory-oracle", *task, "--workers", 1)[0] == 0
    with load_agent("sol-oracle").make_env("StarDoom-Sketch-v0") as env:
        assert env.observation_space["awareness"].shape == (267,)


@pytest.mark.parametrize("mode", ["same_step", "next_step"])
def test_a_workers_memory_follows_every_step_and_is_cleared_with_the_episode(make, mode):
    ages = []

    def count_steps(observations, memory):
        ages.append(memory[0, 0])
        return np.zeros(len(memory), int), memory + 1

    envs = vector.CombinedOptions(
        make("Sketch", num_envs=2, time_limit=12 / 35, autoreset_mode=mode),
        [Worker("motion", "motion", count_steps, memory_size=1)],
    )
    envs.reset(seed=0)
    for _ in range(6):
        envs.step([0, 1])
    assert ages == ([0, 1, 2, 0, 1, 2] if mode == "same_step" else [0, 1, 2, 0, 0, 1])


def test_a_worker_that_forgets_to_give_its_memory_is_named(make):
    worker = Worker("motion", "motion", lambda _, memory: np.zeros(1, int), memory_size=2)
    env = CombinedOptions(make("Sketch"), [worker])
    env.reset(seed=0)
    with pytest.raises(ValueError, match="'motion' must give its choices and a memory"):
        env.step(1)


def test_evaluate_records_the_awareness_and_the_manager(stardoom, corridor):
    task = ("--maps", corridor(start=(1100, 128, 0)), "--json", "a.json")
    assert stardoom("evaluate", "starnet-oracle", "--manager", "ALL", *task)[0] == 0
    result = json.loads(Path("a.json").read_text())
    assert (result["awareness"]["source"], result["manager"]) == ("engine", "all")
    assert "no learned Doom policy" in stardoom("evaluate", "rule", "--awareness", "learned")[1]
    assert "has no managers" in stardoom("evaluate", "ppo-oracle", "--manager", "all")[1]
    assert "must be one of" in stardoom("evaluate", "ppo-oracle", "--awareness", "psychic")[1]


def test_choices_counts_only_available_options(stardoom, corridor):
    maps = corridor((3004, 600, 128, 0), door=0)
    assert stardoom("choices", "starnet-oracle", "--maps", maps, "--json", "a.json")[0] == 0
    situations = json.loads(Path("a.json").read_text())["situations"]
    assert list(situations["enemy"]) == ["none", "motion", "attack", "motion+attack"]
    assert sum(situations["enemy"].values()) > 0 and Image.open("choices.png").width > 500
    assert "no manager" in stardoom("choices", "random")[1]
