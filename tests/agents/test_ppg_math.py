"""PPG's losses against numbers worked out by hand, and what each phase may change."""

import copy
import dataclasses
import math

import numpy as np
import pytest
import torch

from doom_hrl_envs.agents.ppg.algorithm import PPG
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppg.network import RunningMeanStd
from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.training import league
from doom_hrl_envs.agents.training.moba_task import MobaTask
from doom_hrl_envs.moba import named, observation_span

SMALL = {"envs": 16, "width": 16, "rollout": 16, "minibatch": 128, "precision": "float32"}


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss", "has_gradient"),
    [
        (1.1, 2, -2.2, True),
        (1.5, 2, -2.4, False),
        (0.5, 2, -1.0, True),
        (0.5, -2, 1.6, False),
        (1.5, -2, 3.0, True),
        (5.0, -2, 6.0, False),  # plain PPO gives 10
    ],
)
def test_the_dual_clip(ratio, advantage, loss, has_gradient):
    log_ratio = torch.tensor([math.log(ratio)], requires_grad=True)
    found = losses.dual_clipped_policy_loss(log_ratio, torch.tensor([advantage]), 0.2, 3)
    found.backward()
    assert found.item() == pytest.approx(loss) and bool(log_ratio.grad) == has_gradient


def test_value_error_and_normalisation():
    assert losses.value_loss(torch.tensor([1.0, 4]), torch.tensor([2.0, 1])) == 5
    assert losses.normalised(torch.tensor([1.0, 1, 5, 5])).tolist() == [-1, -1, 1, 1]


def test_divergence_adds_up_the_heads():
    old, new = torch.tensor([0.5, 0.5, 0.9, 0.1]).log(), torch.tensor([0.25, 0.75, 0.5, 0.5]).log()
    assert distributions.divergence(old, new).item() == pytest.approx(0.14384 + 0.36806, abs=1e-4)


def test_only_used_heads_count():
    log_probs, used = torch.tensor([0.5, 0.5, 0.7, 0.2, 0.1]).log(), torch.tensor([False, True])
    likelihood = distributions.log_likelihood(log_probs, torch.tensor([0, 1]), [2, 3], used)
    assert likelihood.exp().item() == pytest.approx(0.2)
    assert distributions.entropy(log_probs, [2, 3], used).item() == pytest.approx(0.80182, abs=1e-4)


def test_moments_of_batches_are_those_of_all_rows():
    rows, moments = torch.tensor([[1.0], [3], [8], [12]]), RunningMeanStd(1, 0.0)
    for batch in rows.chunk(2):
        moments.update(batch)
    assert (moments.mean.item(), moments.variance.item()) == (6, 18.5)


@pytest.mark.parametrize("envs", [1, 2, 7, 16, 513])
@pytest.mark.parametrize(("bots", "pool"), [(0, 0), (0.5, 0.2), (1, 0.2), (0, 1)])
def test_opponents_fill_exactly_the_envs(envs, bots, pool):
    matches = league.share_matches(PpgConfig(envs=envs, bot_share=bots, pool_share=pool))
    assert sum(matches.values()) + matches["self"] == envs and min(matches.values()) >= 0


def test_stages_begin_at_their_shares_unless_the_curriculum_is_off():
    assert [PpgConfig().stage_at(share) for share in (0, 0.09, 0.1, 0.39, 0.4)] == [1, 1, 2, 2, 3]
    assert PpgConfig(curriculum=False).stage_at(0) == 3


def playing(**settings):
    config = PpgConfig(**SMALL | settings)
    torch.manual_seed(0)
    learner = PPG(config, MobaTask(config))
    (stage,) = learner.stages()
    collector = learner.collector(learner.task.training_envs(stage, learner.policy), stage, 0)
    return learner.policy, collector, learner


def test_masked_choices_are_never_taken_and_an_attack_uses_only_its_target():
    _, collector, _ = playing(rollout=200)
    rollout = collector.collect()
    starts = torch.tensor([0, 7, 16, 25, 29])
    assert rollout.masks.gather(-1, rollout.choices + starts).all()
    assert not rollout.masks.all()
    attacks = rollout.used[rollout.choices[..., 0] == 1]
    assert len(attacks) and (attacks == torch.tensor([True, False, False, False, True])).all()


@pytest.mark.parametrize("memory", [False, True])
def test_the_learner_sees_the_probabilities_that_were_played(memory):
    _, collector, learner = playing(memory=memory, learning_rate=0.0)
    collector.collect()
    assert learner.policy_phase(collector.collect(), 1.0)["policy/kl"] < 1e-8


def test_a_minions_logit_follows_it_to_another_row():
    network, _, _ = playing()
    torch.nn.init.normal_(network.query.weight)
    torch.nn.init.zeros_(network.actor.weight)
    first, second = views = np.zeros((2, observation_span("buttons").stop), np.float32)
    for view, healths in ((first, (0.1, 0.5)), (second, (0.5, 0.1))):
        named(view)["enemy_minions"]["health"][2:4] = healths
    logits = network(torch.from_numpy(views))[0][:, 34:36]
    assert torch.allclose(logits[0], logits[1].flip(0)) and logits[0, 0] != logits[0, 1]


@pytest.mark.parametrize("shield_trunk", [False, True])
def test_the_value_reaches_the_trunk_in_the_policy_phase_unless_shielded(shield_trunk):
    off = {"entropy": 0.0, "weight_decay": 0.0, "normalise": False}
    network, collector, learner = playing(shield_trunk=shield_trunk, **off)
    rollout, before = collector.collect(), copy.deepcopy(network)
    learner.policy_phase(dataclasses.replace(rollout, advantages=0 * rollout.advantages), 1.0)
    assert not torch.equal(before.critic.weight, network.critic.weight)
    assert torch.equal(before.first.weight, network.first.weight) == shield_trunk
    learner.auxiliary_phase(1.0)
    assert not torch.equal(before.first.weight, network.first.weight)


def test_the_auxiliary_phase_fits_the_values_while_the_divergence_holds_the_policy():
    drifts = []
    for kl_weight in (0.0, 1.0):
        settings = {"auxiliary_epochs": 30, "auxiliary_learning_rate": 0.01}
        network, collector, learner = playing(kl_weight=kl_weight, **settings)
        torch.nn.init.normal_(network.actor.weight, std=0.3)
        before = learner.policy_phase(collector.collect(), 0.0)
        after = learner.auxiliary_phase(1.0)
        assert after["auxiliary/value"] < before["loss/value"]
        drifts.append(after["auxiliary/kl"])
    assert drifts[1] < drifts[0] / 10
