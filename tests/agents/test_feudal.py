"""FeUdal's parts against worked numbers, and the whole as an SB3 algorithm."""

import math

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.env_util import make_vec_env

from doom_hrl_envs.agents.feudal import FeUdal, equations
from doom_hrl_envs.agents.feudal.policy import FeudalPolicy

SMALL = {"width": 16, "goal_size": 8, "embedding_size": 4, "horizon": 3}


def column(*rows):
    """One env's sequence."""
    return torch.tensor(rows)[:, None]


def test_pooling_sums_the_horizon_within_an_episode():
    values = column([1.0], [2.0], [4.0], [8.0], [16.0])
    assert equations.pooled(values, column(0, 0, 0, 1, 1), 2).flatten().tolist() == [6, 8, 24]


def test_a_dilated_step_goes_on_from_r_steps_before():
    def add(inputs, state):
        return state[0] + inputs, state[1] + 1

    history, inputs = column([100.0], [200.0]), column(*([float(n)] for n in range(1, 6)))
    episodes = column(0, 0, 0, 0, 0, 1, 1)
    hidden, counts = equations.dilated(add, inputs, (history, 0 * history), episodes)
    assert hidden.flatten().tolist() == [100, 200, 101, 202, 104, 4, 5]
    assert counts.flatten().tolist() == [0, 0, 1, 1, 2, 1, 1]


def test_the_worker_is_paid_the_mean_cosine_with_its_last_goals():
    states = column([0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0])
    goals = column([1.0, 0.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 1.0])
    rewards = equations.goal_reward(states, goals, column(0, 0, 0, 0), 2)
    assert rewards.flatten().tolist() == pytest.approx([(0.5**0.5 - 1) / 2, (1 - 0.5**0.5) / 2])
    assert equations.goal_reward(states, goals, column(0, 0, 1, 1), 2).flatten().tolist() == [
        0,
        0.5,
    ]


def test_a_transition_ends_with_its_episode_or_the_rollout():
    states = column([0.0], [1.0], [3.0], [7.0], [20.0], [50.0])
    moves = equations.transitions(states, column(0, 0, 0, 0, 1, 1), 2)
    assert moves.flatten().tolist() == [3, 6, 4, 0, 30, 0]


def test_the_transition_gradient_turns_the_goal_toward_a_good_move():
    move, goal = (column(row).requires_grad_() for row in ([3.0, 4.0], [1.0, 0.0]))
    loss = equations.transition_loss(move, goal, column(2.0))
    loss.backward()
    assert loss.item() == pytest.approx(-2 * 0.6) and move.grad is None
    assert goal.grad.flatten().tolist() == pytest.approx([0, -2 * 0.8], abs=1e-6)


@pytest.fixture
def policy():
    torch.manual_seed(0)
    return FeudalPolicy(gym.spaces.Box(-9, 9, (5,)), gym.spaces.Discrete(6), lambda _: 0, **SMALL)


def test_single_steps_equal_the_whole_sequence_and_episodes_start_afresh(policy):
    seen, starts = torch.randn(11, 4, 5), torch.rand(11, 4) < 0.2
    memory = torch.randn(4, policy.memory_size)
    whole = policy.unroll(seen, memory, starts)
    for step in range(11):
        logits, memory = policy(seen[step], memory * ~starts[step, :, None])
        assert torch.allclose(logits, whole.logits[step], atol=1e-6)
    assert starts.any() and torch.allclose(memory, whole.memory, atol=1e-5)


def test_goals_steer_the_worker_which_sends_the_manager_no_gradient(policy):
    inputs = (torch.randn(5, 2, 5), torch.zeros(2, policy.memory_size), torch.zeros(5, 2).bool())
    thoughts = policy.unroll(*inputs)
    assert torch.allclose(thoughts.goals.norm(dim=-1), torch.ones(5, 2))
    opposed = policy.unroll(*inputs, swaps=-thoughts.goals.detach())
    assert torch.allclose(opposed.logits, -thoughts.logits, atol=1e-7)
    thoughts.logits.square().sum().backward()
    assert policy.worker.weight_ih.grad.any() and policy.manager.weight_ih.grad is None


class Recall(gym.Env):
    """Shows a cue, and two steps later pays for naming it."""

    observation_space, action_space = gym.spaces.Box(0, 1, (4,)), gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.steps = int(self.np_random.integers(3)), 0
        return np.eye(4, dtype=np.float32)[self.cue], {}

    def step(self, action):
        self.steps += 1
        is_over = self.steps == 3
        seen = np.float32([0, 0, 0, self.steps == 2])
        return seen, float(is_over and action == self.cue), is_over, False, {}


def recalled(model, seed):
    env, state = Recall(), None
    seen, _ = env.reset(seed=seed)
    for _ in range(3):
        action, state = model.predict(seen, state, deterministic=True)
        seen, reward, *_ = env.step(action)
    return reward


def test_it_learns_to_recall_a_cue_and_survives_save_and_load(tmp_path):
    envs = make_vec_env(Recall, 32)
    settings = {"n_steps": 9, "batch_size": 72, "policy_kwargs": SMALL, "seed": 0, "device": "cpu"}
    model = FeUdal("MlpPolicy", envs, 5e-3, **settings).learn(12_000)
    model.save(tmp_path / "model.zip")
    loaded = FeUdal.load(tmp_path / "model.zip", make_vec_env(Recall, 2), device="cpu")
    assert [recalled(loaded, seed) for seed in range(12)] == [1] * 12
    assert loaded.learn(18, reset_num_timesteps=False).num_timesteps == model.num_timesteps + 18


def test_a_time_out_is_bootstrapped():
    envs = make_vec_env(lambda: gym.wrappers.TimeLimit(Recall(), 2), 1)
    model = FeUdal("MlpPolicy", envs, 0, 2, gamma=0.5, manager_gamma=0.25, policy_kwargs=SMALL)
    for critic in (model.policy.manager_critic, model.policy.worker_critic):
        critic[-1].weight.data.zero_()
        critic[-1].bias.data.fill_(8)
    returns = model.learn(2)._rollout.returns[-1, 0]
    assert all(map(math.isclose, returns.tolist(), [2, 4, 4]))
