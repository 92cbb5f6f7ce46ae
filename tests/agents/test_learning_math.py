import math

import numpy as np
import pytest
import torch

from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.rl.optimizers import orthogonalised
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.signals import layout

HEADS = doom_heads()


def test_advantages_stop_at_the_end_of_an_episode():
    rewards, values = torch.tensor([[1.0], [2], [3]]), torch.tensor([[4.0], [2], [6], [8]])
    ends = torch.tensor([[False], [True], [False]])
    # The errors are 1 + 1 - 4, 2 - 2 and 3 + 4 - 6; without the end, the second is 2 + 3 - 2.
    assert generalised_advantages(rewards, values, ends, 0.5, 0.5)[:, 0].tolist() == [-2, 0, 1]
    unbroken = generalised_advantages(rewards, values, ends & False, 0.5, 0.5)
    assert unbroken[:, 0].tolist() == [-2 + 3.25 / 4, 3.25, 1]


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss"), [(1.5, 2, -2.4), (0.5, 2, -1), (1.5, -2, 3), (0.5, -2, 1.6)]
)
def test_the_clipped_loss(ratio, advantage, loss):
    given = torch.tensor([math.log(ratio)]), torch.tensor([advantage])
    assert losses.clipped_policy_loss(*given, clip=0.2).item() == pytest.approx(loss)


def test_heads_are_independent():
    log_probs = distributions.log_probabilities(torch.tensor([[1.0, 3, 1, 1, 2]]).log(), [2, 3])
    likelihood = distributions.log_likelihood(log_probs, torch.tensor([[1, 2]]), [2, 3])
    assert likelihood.exp().item() == pytest.approx(0.75 * 0.5)
    assert distributions.entropy(log_probs).item() == pytest.approx(0.5623 + 1.0397, abs=1e-4)


def test_gumbel_noise_samples_each_head():
    logits = np.log([0.2, 0.3, 0.5] + [1] * (HEADS.width - 3))
    choices = HEADS.choose(logits + np.random.default_rng(0).gumbel(size=(20_000, HEADS.width)))
    assert HEADS.buttons(choices).mean(0)[:3] == pytest.approx([0.3, 0.5, 0.5], abs=0.015)


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_muon_brings_singular_values_near_one(shape):
    torch.manual_seed(0)
    spread = torch.linalg.svdvals(orthogonalised(torch.randn(shape) * torch.rand(shape[1])))
    assert spread.min() > 0.6 and spread.max() < 1.3


def test_a_sequence_equals_single_steps_and_forgets_at_an_end():
    torch.manual_seed(0)
    policy, seen = ActorCritic(16, False, 12), torch.rand(4, 1, layout.SIZE)
    ends = torch.tensor([[False], [True], [False], [False]])
    whole = policy.unroll(policy.prepare(seen), torch.zeros(1, 16), ends)[0]
    for t in range(4):
        memory = torch.zeros(1, 16) if t in (0, 2) else memory  # noqa: F821
        logits, memory = policy(seen[t], memory)
        assert torch.allclose(logits, whole[t], atol=1e-6)


def test_the_grus_written_out_gradient_is_the_numerical_one():
    from doom_hrl_envs.agents.rl.gru import GruSequence

    torch.manual_seed(0)
    shapes = ((5, 2, 9), (2, 3), (9, 3))
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    ends = torch.arange(10).reshape(5, 2) % 3 == 1
    assert torch.autograd.gradcheck(GruSequence.apply, (*inputs, ends))
