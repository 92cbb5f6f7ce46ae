"""StarNet's equations against numbers worked by hand, and its SNAIL against a plain version."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.agents.starnet import snail
from doom_hrl_envs.agents.starnet.a2c import DecisionBuffer
from doom_hrl_envs.agents.starnet.equations import actor_critic_loss, option_returns


def test_the_objective_and_its_gradients():
    logits = torch.tensor([[0.0, math.log(3)]], requires_grad=True)
    values = torch.tensor([1.0], requires_grad=True)
    log_probs, choice = logits.log_softmax(1), torch.tensor([1])
    loss = actor_critic_loss(log_probs, choice, values, torch.tensor([3.0]), 0.1)
    # pi = (1/4, 3/4) and A = 2, so A log pi = -0.575364, (R - V)^2 = 4 and H = 0.562335.
    assert loss.item() == pytest.approx(0.575364 + 4 - 0.0562335)
    loss.backward()
    # The advantage has no gradient, which leaves -2 (R - V).
    assert values.grad.item() == pytest.approx(-4)
    # -A (1 - 3/4) for the choice, and alpha 3/4 (log 3/4 + H) for the entropy.
    assert logits.grad[0].tolist() == pytest.approx([0.479401, -0.479401], abs=1e-5)


def test_a_workers_return_is_bootstrapped_where_its_option_ends():
    rewards, after = torch.tensor([[1.0, 2, 4, 8, 16]]), torch.tensor([[9.0, 10, 9, 0, 6]])
    ends = torch.tensor([[False, True, False, True, False]])
    # 2 + 10/2 = 7 and 1 + 7/2; then a death, 8 and 4 + 8/2; and the last step, 16 + 6/2.
    assert option_returns(rewards, after, ends, 0.5).tolist() == [[4.5, 7, 8, 8, 19]]


def buffered_returns(rewards, ends, decides, gamma, rollout):
    """The finished decisions' returns, by their place in the flattened arrays."""
    places = torch.arange(rewards.numel()).reshape(rewards.shape)
    options = torch.where(decides, 0, -1)[..., None].expand(-1, -1, 5)
    decisions, found = DecisionBuffer(gamma), {}
    columns = (tensor.split(rollout, 1) for tensor in (places, options, rewards, ends))
    for place, choices, reward, end in zip(*columns, strict=True):
        row = {"awareness": place, "masks": place, "choices": choices}
        row["next_values"] = torch.zeros(choices.shape)
        decisions.add(SimpleNamespace(extrinsic=reward, ends=end, **row))
        done = decisions.take_finished()
        found |= dict(zip(done.awareness.tolist(), done.returns.tolist(), strict=True))
    return found


def test_the_managers_return_runs_to_the_episodes_end():
    rewards = torch.tensor([[0.0, 0, 0, 10, 0, -1, 5]])
    ends, decides = torch.tensor([[[0, 0, 0, 1, 0, 1, 0]], [[1, 0, 1, 0, 1, 0, 1]]]).bool()
    assert buffered_returns(rewards, ends, decides, 0.5, 3) == {0: 1.25, 2: 5, 4: -0.5}


@given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.sampled_from([0.0, 0.9, 1.0]))
def test_the_managers_returns_do_not_depend_on_the_rollouts(seed, rollout, gamma):
    rng = np.random.default_rng(seed)
    rewards, ends, decides = rng.normal(size=(3, 20)), *(rng.random((2, 3, 20)) < 0.2)
    expected = {}
    for env, start in np.argwhere(decides):
        if ends[env, start:].any():
            own = rewards[env, start : start + ends[env, start:].argmax() + 1]
            expected[20 * env + start] = sum(gamma**t * reward for t, reward in enumerate(own))
    tensors = map(torch.from_numpy, (rewards, ends, decides))
    assert buffered_returns(*tensors, gamma, rollout) == pytest.approx(expected)


@pytest.fixture
def network():
    torch.manual_seed(0)
    built = snail.Snail(6).double()
    for weights in built.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    return built.requires_grad_(False)


def blank(network, count):
    return [torch.zeros(count, *shape, dtype=torch.float64) for shape in network.memory_shapes]


def plain_snail(network, inputs):
    """One episode, [T, channels], with torch's own convolution and a loop for the attention."""
    *dense, attention = network.blocks
    for block, dilation in zip(dense, snail.DILATIONS, strict=True):
        (now, before), (bias, late_bias) = block.taps.weight.chunk(2), block.taps.bias.chunk(2)
        padded = torch.nn.functional.pad(inputs.T, (dilation, 0))
        mixed = torch.conv1d(padded, torch.stack([before, now], -1), bias, dilation=dilation).T
        mixed[dilation:] += late_bias
        signal, gate = mixed.chunk(2, 1)
        inputs = torch.cat([inputs, signal.tanh() * gate.sigmoid()], 1)
    queries, keys, values = attention.taps(inputs).split([snail.KEYS, snail.KEYS, snail.VALUES], 1)
    read = []
    for t, query in enumerate(queries):
        past = torch.arange(max(t - snail.WINDOW + 1, 0), t + 1)
        scores = keys[past] @ query / math.sqrt(snail.KEYS) + attention.lag_bias[t - past]
        read.append(scores.softmax(0) @ values[past])
    return torch.cat([inputs, torch.stack(read)], 1)


def test_the_full_pass_is_causal_convolution_and_attention_within_each_episode(network):
    inputs, ends = torch.randn(1, 120, 6, dtype=torch.float64), torch.arange(120)[None] == 49
    expected = torch.cat([plain_snail(network, part) for part in inputs[0].split([50, 70])])
    assert torch.allclose(network(inputs, blank(network, 1), ends)[0][0], expected)


@pytest.mark.parametrize("stretch", [1, 7, 40])
def test_cached_inference_equals_the_full_pass(network, stretch):
    inputs, ends = torch.randn(3, 100, 6, dtype=torch.float64), torch.rand(3, 100) < 0.02
    memory, outputs = blank(network, 3), []
    for part, own_ends in zip(inputs.split(stretch, 1), ends.split(stretch, 1), strict=True):
        output, memory = network(part, memory, own_ends)
        outputs.append(output)
    assert ends.any()
    assert torch.allclose(torch.cat(outputs, 1), network(inputs, blank(network, 3), ends)[0])
