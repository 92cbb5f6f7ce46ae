import json
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.agents.ppg.algorithm import PPG
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.training.league import League, share_matches
from doom_hrl_envs.agents.training.league_opponents import FixedPlayer, Pool
from doom_hrl_envs.agents.training.moba_task import MobaTask
from doom_hrl_envs.moba.opponents import Opponent


def test_priorities_against_worked_numbers():
    pool = Pool()
    pool.weights = {0: {}, 1: {}, 2: {}}
    for member, points in ((0, 1), (2, 0), (7, 1)):
        pool.note(member, points)
    # The learner's chances are 2/3, 1/2 and 1/3.
    assert pool.chances(2) == pytest.approx(np.array([4, 9, 16]) / 29)
    pool.note(0, 0.5)
    assert pool.records == {0: pytest.approx((1.45, 1.95)), 2: (0, 1)}
    pool.remove(0)
    assert list(pool.records) == [2] and len(pool.chances(1)) == 2


@pytest.mark.parametrize("memory", [False, True])
def test_a_match_keeps_its_past_policy_and_its_result_counts_toward_that_one(memory):
    config = PpgConfig(width=8, memory=memory, pool_priority=2, heroes=("anvil",))
    task, pool = MobaTask(config), Pool()
    policy = PPG(config, task).policy
    pool.weights = dict.fromkeys((0, 5, 9), policy.state_dict())
    league, idle = League({"pool": 6}, policy, task, pool), np.zeros((6, 26), np.int8)
    league.reset(seed=0)
    league.step(idle)
    members = league.players["pool"].members.copy()
    league.step(idle)
    assert len(set(members)) > 1 and (league.players["pool"].members == members).all()
    game = league.unwrapped._game
    game.team(2, 1)["units"][2]["health"] = 0  # the opponent's crystal
    info = league.step(idle)[4]["final_info"]
    assert (info["outcome"][2], info["hero"][2]) == ("win", "anvil")
    assert pool.records == {members[2]: (1, 1)}


def test_a_fixed_opponent_begins_each_match_afresh():
    class Counting(Opponent):
        memory_size = 1

        def act(self, observations, streams, ticks, memory):
            memory += 1
            return streams.copy(), ticks.tolist(), memory[:, 0].tolist()

    player = FixedPlayer(Counting(), np.array([1, 2]))
    player.reply(None)
    player.end(np.array([False, True]), np.zeros(2))
    streams, ticks, memory = player.reply(None)
    assert (ticks, memory, streams[0]) == ([1, 0], [2, 1], 1) and streams[1] != 2


def test_fixed_opponents_take_their_share():
    config = PpgConfig(envs=100, opponents=("ppg", "hard"), opponent_share=0.4)
    assert share_matches(config) == {"normal": 25, "hard": 45, "ppg": 20, "pool": 2, "self": 4}


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("heroes=nobody", "heroes must be one of"),
        ("opponents=nobody", "unknown agent 'nobody'"),
        ("opponents=starnet-oracle", "the opponent: "),
        ("validation_opponent=pool", "./pool"),
    ],
)
def test_a_wrong_setting_is_refused_before_the_run_begins(stardoom, flag, cause):
    code, error = stardoom("train", "ppg", "--set", flag, "--out", "run")
    assert code and cause in error and not Path("run").exists()


def test_exploit_trains_against_an_agent_and_scores_the_result(stardoom):
    tiny = ("envs=16", "width=8", "rollout=4", "validation_episodes=1", "heroes=gale")
    flags = [word for setting in tiny for word in ("--set", setting)]
    code, out = stardoom("exploit", "ppg", "--steps", 64, "--matches", 1, *flags, "--out", "run")
    result = json.loads(Path("run/exploit.json").read_text())
    assert code == 0 and "run against ppg" in out
    assert [(match["hero"], match["outcome"]) for match in result["episodes"]] == [("gale", "loss")]
    assert "validation/wins_over_ppg" in Path("run/metrics.jsonl").read_text()
