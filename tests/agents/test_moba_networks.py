"""The MOBA's networks: skills by what they do, attention, StarNet's roles, and shipped weights."""

import dataclasses
import json

import numpy as np
import pytest
import torch

from doom_hrl_envs.agents import load_agent, load_network, train
from doom_hrl_envs.agents.ppg.algorithm import PPG
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppg.moba_network import MobaNetwork
from doom_hrl_envs.agents.ppg.teacher import Teacher
from doom_hrl_envs.agents.starnet_moba.algorithm import MobaStarNet, MobaStarNetConfig, OptionTask
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.moba_task import MobaTask
from doom_hrl_envs.agents.training.task import Progress
from doom_hrl_envs.benchmarks import evaluate
from doom_hrl_envs.moba import MOBA_ACTIONS, named, workers
from doom_hrl_envs.moba.opponents import SHIPPED_POLICIES
from doom_hrl_envs.moba.versions import VERSIONS

SMALL = {"envs": 8, "rollout": 16, "steps": 256, "minibatch": 64, "validation_episodes": 1}


def in_play(make, env_id):
    """Observations of 8 matches whose waves have met."""
    envs, agent = make(env_id, num_envs=8, opponent="hard"), load_agent("hard")
    seen, state = envs.reset(seed=0)[0], None
    for _ in range(130):
        buttons, state = agent.predict(seen, state, deterministic=True)
        seen = envs.step(buttons)[0]
    return seen


def scrambled(network):
    generator = torch.Generator().manual_seed(0)
    for weights in network.parameters():
        weights.data = 0.2 * torch.randn(weights.shape, generator=generator)
    return network


def test_swapping_two_skills_slots_swaps_their_logits_and_no_other(make):
    seen = in_play(make, VERSIONS[1].env_id)
    swapped, order = seen.copy(), [2, 1, 0]
    fields = named(swapped)
    for block in ("skills", "enemy_shots"):
        fields[block] = fields[block][:, order]
    fields["effects"] = fields["effects"][:, [2, 1, 0, 5, 4, 3]]
    fields["buttons"]["available"][:, 1:4] = fields["buttons"]["available"][:, [3, 2, 1]]
    network = scrambled(MobaNetwork(VERSIONS[1], 16, False, "full"))
    (logits,), (after,) = (network(torch.from_numpy(one)) for one in (seen, swapped))
    assert not torch.allclose(logits[:, 2], logits[:, 4], atol=1e-2)
    assert torch.allclose(after, logits[:, [0, 1, 4, 3, 2, *range(5, 45)]], atol=1e-4)


@pytest.mark.parametrize("attention", ["targets", "full"])
def test_a_minions_logit_follows_it_to_another_row(make, attention):
    seen = in_play(make, VERSIONS[0].env_id)
    swapped = seen.copy()
    named(swapped)["enemy_minions"][:, 1:3] = named(seen)["enemy_minions"][:, [2, 1]]
    network = scrambled(MobaNetwork(VERSIONS[0], 16, False, attention))
    (logits,), (after,) = (network(torch.from_numpy(one)) for one in (seen, swapped))
    moved = (after - logits).detach()
    assert torch.allclose(moved[:, 33], -moved[:, 34], atol=1e-4)
    assert moved[:, 33].abs().max() > 1e-2


@pytest.mark.parametrize("name", SHIPPED_POLICIES)
def test_a_shipped_policy_loads_into_torch_as_it_plays(make, name):
    agent = load_agent(name)
    seen = in_play(make, agent.env_id)
    played = np.concatenate(agent.player.heads(seen, np.zeros((8, 0), np.float32)), 1)
    (logits,) = load_network(name)(torch.from_numpy(seen))
    allowed = np.isfinite(played)
    assert logits.detach().numpy()[allowed] == pytest.approx(played[allowed], abs=2e-3)


def test_a_run_from_ppg_first_trains_only_its_new_critic(tmp_path):
    run = train("ppg", tmp_path / "run", init="ppg", validation_opponent="easy", **SMALL)
    weights, first = load_checkpoint(run / "last.safetensors").part("policy"), load_network("ppg")
    changed = {n for n, own in first.named_parameters() if not torch.equal(own, weights[n])}
    assert {name.partition(".")[0] for name in changed} == {"critic", "critic_hidden"}
    with pytest.raises(ValueError, match="keep its width, heads and env"):
        train("ppg", tmp_path / "other", init="ppg", env=VERSIONS[1].env_id, **SMALL)


def test_a_worker_that_is_off_presses_nothing_and_does_not_learn():
    config = MobaStarNetConfig.of({"width": 16, **SMALL})
    learner = MobaStarNet(config, task := OptionTask(config))
    only_move = workers.OPTION_NAMES.index("move")
    pressed = task.actions(np.array([[1, 3, 2, 2, 1, only_move]]))
    assert np.array_equal(pressed[0], MOBA_ACTIONS.press("move_forward"))

    stage = task.only_stage()
    envs = task.training_envs(stage, learner.policy)
    with torch.no_grad():
        learner.policy.actor.bias[39 + only_move] = 50
    rollout = learner.collector(envs, stage, 0).collect()
    assert rollout.used.flatten(0, 1).unique(dim=0).tolist() == [[0, 1, 0, 0, 0, 1]]
    before = learner.policy.actor.weight.detach().clone()
    learner.policy_phase(rollout, 1.0)
    moved = (learner.policy.actor.weight != before).any(1)
    assert moved[7:16].all() and not moved[:7].any() and not moved[16:39].any()


def test_a_worker_has_its_own_sub_tasks_advantage_on_top_of_the_managers():
    config = MobaStarNetConfig.of({"width": 16, "intrinsic_weight": 2, "gae_lambda": 0, **SMALL})
    learner = MobaStarNet(config, task := OptionTask(config))
    torch.nn.init.zeros_(learner.policy.critic.weight)
    envs, calls = task.training_envs(task.only_stage(), learner.policy), iter(range(10**6))
    envs.intrinsic_totals = lambda: next(calls) * np.tile([1.0, 0, 0, 0], (envs.num_envs, 1))
    gaps = learner.collector(envs, task.only_stage(), 0).collect().advantages
    assert torch.allclose(gaps - gaps[..., -1:], torch.tensor([0, 0, 0, 2 * 0.6, 0]), atol=1e-5)


@pytest.mark.parametrize("version", VERSIONS, ids=lambda one: one.env_id)
def test_starnet_trains_and_plays_on_either_side_with_its_options_on_record(tmp_path, version):
    run = train("starnet-moba", tmp_path / "run", env=version.env_id, width=16, **SMALL)
    assert json.loads((run / "run.json").read_text())["algorithm"] == "starnet-moba"
    result = evaluate(run, opponent="starnet-moba", episodes=1)
    assert result["env"] == version.env_id
    assert set(result["summary"]["options"]) <= set(workers.OPTION_NAMES)
    assert len(result["summary"]["options"]) > 3


def test_a_teacher_is_imitated_except_where_a_newer_button_is_available(make):
    seen, teacher = in_play(make, VERSIONS[1].env_id), Teacher("ppg", VERSIONS[1])
    named(seen)["new_buttons"]["available"][:, 0] = np.arange(8) == 0
    taught = teacher.probabilities(seen)
    assert taught.sum(1) == pytest.approx([0] + [6] * 7, abs=1e-4)

    config = PpgConfig.of({"env": VERSIONS[1].env_id, "teacher": "ppg", "width": 32, **SMALL})
    learner = PPG(config, task := MobaTask(config))
    learner.prepare()
    stage = dataclasses.replace(task.only_stage(), iterations=1000)
    rollout = learner.collector(task.training_envs(stage, learner.policy), stage, 0).collect()
    for _ in range(20):
        learner.update(rollout, Progress(stage, 0))
    logits = learner.policy.unroll(rollout.inputs.float(), rollout.memory[0].float())[0]
    assert (
        logits[..., 7:16].argmax(-1) == rollout.taught[..., 7:16].argmax(-1)
    ).float().mean() > 0.8
    with pytest.raises(ValueError, match="must be a flat policy"):
        Teacher("hard", VERSIONS[0])
