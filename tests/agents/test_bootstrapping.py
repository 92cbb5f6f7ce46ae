"""What each learner takes to follow an episode's or an option's end."""

import numpy as np
import pytest
import torch

from doom_hrl_envs import EVENTS
from doom_hrl_envs.agents.ppg.algorithm import PPG
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.starnet.a2c import DecisionBuffer
from doom_hrl_envs.agents.starnet.algorithm import StarNetAlgorithm
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.network import MANAGER
from doom_hrl_envs.agents.training.config import DoomTaskConfig
from doom_hrl_envs.agents.training.doom_task import DoomTask, TrainingReward, training_reward
from doom_hrl_envs.agents.training.league import League
from doom_hrl_envs.agents.training.league_opponents import Pool
from doom_hrl_envs.agents.training.moba_task import MobaTask
from doom_hrl_envs.agents.training.task import Progress, Stage
from doom_hrl_envs.signals import conditions


def test_a_drawn_match_is_a_true_end():
    task = MobaTask(config := PpgConfig(width=8))
    league, info = League({"self": 1}, PPG(config, task).policy, task, Pool()), {}
    league.reset(seed=0)
    while not info:
        _, _, terminated, truncated, info = league.step(np.zeros((2, 26), np.int8))
    assert info["final_info"]["outcome"].tolist() == ["draw"] * 2
    assert terminated.all() and not truncated.any()


@pytest.mark.parametrize(
    ("env", "seconds"), [("StarDoom-Quest-v0", 300), ("StarDoom-Level1-v0", 90)]
)
def test_ppg_gives_a_quest_its_own_time(env, seconds):
    (task := DoomTask(PpgConfig.of({"env": env, "envs": 1}))).check()
    assert task.training_envs(task.only_stage(), None).unwrapped.settings.tic_limit == 35 * seconds


def test_a_time_out_costs_nothing_and_a_death_beside_it_does():
    # A time-out, a death, both (in the competition), and the exit.
    rewards, timed_out = np.array([-1.0, -1, -2, 10]), np.array([True, False, True, False])
    events = np.zeros(4, EVENTS)
    for settings, paid in (
        ({"shaping": False}, [0, -1, -1, 10]),
        ({"step_cost": 0}, [0, -2.5, -2.5, 3]),
    ):
        config = DoomTaskConfig(**settings)
        assert training_reward(config, rewards, events, timed_out).tolist() == paid


@pytest.fixture
def rollout(make):
    def play(update="a2c", **arguments):
        torch.manual_seed(0)
        config = StarNetConfig(width=8, envs=16, minibatches=2, shaping=False, update=update)
        learner, stage = (
            StarNetAlgorithm(config, DoomTask(config)),
            Stage("sketch", "sketch", 1, 16, 0.01, 0),
        )
        envs = make("Sketch", num_envs=16, autoreset_mode="same_step", **arguments)
        return learner, stage, learner.collector(TrainingReward(envs, config), stage, 0).collect()

    return play


def test_unshaped_starnet_bootstraps_a_time_out_in_place_of_its_penalty(rollout, corridor):
    steps = rollout(maps=corridor(), time_limit=2)[2].steps
    assert steps.ends[:, 17].all() and not steps.extrinsic.any()
    assert steps.next_values[:, 17].all()
    decisions = DecisionBuffer(0.5)
    decisions.add(steps)
    first = decisions.take_finished()
    assert first.returns[0] == pytest.approx(0.5**18 * steps.next_values[0, 17, MANAGER].item())


@pytest.mark.parametrize("update", ["a2c", "ppo"])
def test_a_workers_critic_is_not_asked_where_the_worker_cannot_act(rollout, update):
    (learner, stage, played), (other, _, _) = (rollout(update, scenario="attack") for _ in range(2))
    steps = played.steps
    can_start = torch.from_numpy(conditions.reasons(steps.awareness[:, 1:].flatten(0, 1).numpy()))
    may_act = can_start.view(16, -1, MANAGER) | (steps.choices[:, 1:, :MANAGER] >= 0)
    spoiled = steps.next_values.clone()
    spoiled[:, :-1, :MANAGER] += 99 * (~may_act & ~steps.ends[:, :-1, None])
    has_stopped = (steps.choices[:, :-1, :MANAGER] >= 0) & ~may_act
    assert has_stopped.any()
    learner.update(played, Progress(stage, 0))
    other.update(played._replace(steps=steps._replace(next_values=spoiled)), Progress(stage, 0))
    assert all(map(torch.equal, learner.policy.parameters(), other.policy.parameters()))
