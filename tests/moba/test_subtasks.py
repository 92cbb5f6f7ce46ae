"""Achievements, and the sub-tasks' rewards through `IntrinsicReward`."""

import json

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv
from doom_hrl_envs.moba.state import TOWER
from doom_hrl_envs.moba.subtasks import ACHIEVEMENTS, DEFAULT_WEIGHTS
from doom_hrl_envs.wrappers import IntrinsicReward, Options, Skill, vector

ID = "StarMOBA-1v1-v0"
FORWARD = MOBA_ACTIONS.press("move_forward")


def earned(scene, blue="", times=1):
    """Blue's rewards and red's."""
    before = scene.game.intrinsic_totals()
    rise = scene.step(blue, times=times).game.intrinsic_totals() - before
    return [dict(zip(DEFAULT_WEIGHTS, row.tolist(), strict=True)) for row in rise]


def only(**rewards):
    return pytest.approx(dict.fromkeys(DEFAULT_WEIGHTS, 0) | rewards, abs=1e-6)


def test_a_last_hit_pays_farm(scene):
    game = scene()
    game.minion(game.red, 2, health=1)
    assert earned(game.place((0, 0)), "attack") == [only(farm=1), only()]


def test_a_kill_pays_fight_and_a_respawn_pays_nothing(scene):
    game = scene().place((0, 0), (2, 0))
    game.enemy["health"] = 0.01 * game.enemy["max_health"]
    assert earned(game, "attack") == [only(fight=1.01), only(fight=-0.01, retreat=-1)]
    assert earned(game, times=20) == [only(), only()] and game.enemy["alive"]


def test_healing_pays_retreat_up_to_half(scene):
    game = scene().place((0, 0))
    game.hero["health"] = 0.4 * game.hero["max_health"]
    assert earned(game, "heal") == [only(retreat=0.1), only()]


def test_a_towers_fall_pays_push(scene):
    game = scene().place((7, 0))
    tower = game.red["units"][TOWER]
    tower["health"], tower["attack"] = 0.0005 * tower["max_health"], 0
    assert earned(game, "attack target_building") == [only(push=0.0005), only()]


def test_a_won_match_has_its_achievements_at_their_steps_and_small_default_rewards():
    env = IntrinsicReward(gym.make(ID, hero="kestrel", opponent="easy"), "default")
    agent, (observation, info) = load_agent("hard"), env.reset(seed=0)
    infos, total = [info], 0
    while info["outcome"] == "running":
        observation, reward, *_, info = env.step(agent.predict(observation)[0])
        infos.append(info)
        total += reward
    steps = info["achievements"]
    assert tuple(steps) == ACHIEVEMENTS and steps["win"] == len(infos) - 1
    for name, key, least in (("last_hit", "last_hits", 1), ("level_5", "level", 5)):
        assert steps[name] == [one[key] >= least for one in infos].index(True)
    pushed = np.cumsum([one["intrinsic"]["push"] for one in infos])
    assert steps["hurt_tower"] == np.argmax(pushed > 0)
    assert pushed[[steps["tower"], -1]] == pytest.approx([1, 2], abs=1e-4)
    assert sum(one["intrinsic"]["farm"] for one in infos) == info["last_hits"]
    assert 1.2 < total < 2
    assert set(env.reset()[1]["achievements"].values()) == {-1}


def test_a_saved_state_keeps_the_achievements_and_the_rewards_bytes():
    env = IntrinsicReward(gym.make(ID, frame_skip=8, rules={"gold_per_second": 50}))
    env.reset(seed=0)
    for _ in range(10):
        env.step(FORWARD)
    state = json.loads(json.dumps(env.get_state()))
    first = [env.step(FORWARD)[4] for _ in range(10)]
    assert env.set_state(state)[1]["achievements"]["bought_item"] == 4
    assert [env.step(FORWARD)[4] for _ in range(10)] == first
    assert any(info["intrinsic"]["fight"] for info in first)
    with pytest.raises(ValueError, match="'achieved' is damaged"):
        env.set_state(state | {"achieved": [[1.5]]})
    del state["achieved"]
    assert env.set_state(state)[1]["achievements"]["bought_item"] == 10


@pytest.mark.parametrize("kind", ["vector_entry_point", "sync"])
def test_a_vector_env_pays_as_single_ones_do_up_to_the_last_step(kind):
    settings = {"frame_skip": 8, "time_limit": 14}
    mode = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    own = {"vector_kwargs": mode} if kind == "sync" else mode
    envs = vector.IntrinsicReward(gym.make_vec(ID, 2, kind, **own, **settings), {"fight": 2})
    env = IntrinsicReward(gym.make(ID, **settings), {"fight": 2})
    envs.reset(seed=0), env.reset(seed=1)
    for _ in range(7):
        (_, rewards, *_, infos), (_, reward, *_, info) = envs.step([FORWARD] * 2), env.step(FORWARD)
        assert rewards[1] == reward == 2 * info["intrinsic"]["fight"]
    assert infos["final_info"]["intrinsic"]["fight"][1] == info["intrinsic"]["fight"] < 0
    assert not infos["intrinsic"]["fight"].any()


def test_two_players_get_their_own_rewards():
    pair = IntrinsicReward(MobaParallelEnv(frame_skip=8), {"retreat": 1})
    pair.reset(seed=0)
    steps = [pair.step({"blue": MOBA_ACTIONS.press(), "red": FORWARD}) for _ in range(12)]
    assert sum(step[1]["red"] for step in steps) == pytest.approx(-1, abs=0.05)
    assert not any(step[1]["blue"] for step in steps)
    assert sum(step[4]["blue"]["intrinsic"]["fight"] for step in steps) > 0.99
    parallel_api_test(IntrinsicReward(MobaParallelEnv(time_limit=5)), 30)


class Twice(gym.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


def test_a_skill_gets_its_sub_tasks_reward_for_every_repeated_step():
    totals = []
    for between, steps in ((gym.Wrapper, 80), (Twice, 40)):
        charge = Skill("fight", lambda observations: [FORWARD], max_steps=steps)
        env = Options(between(IntrinsicReward(gym.make(ID))), [charge])
        env.reset(seed=0), env.step(0)
        totals.append(env.transitions["fight"].intrinsic.sum())
    assert totals[0] == totals[1] < 0


def test_dooms_workers_are_refused_as_weights():
    with pytest.raises(ValueError, match="'farm', 'fight', 'push', 'retreat'"):
        IntrinsicReward(gym.make(ID), {"attack": 1})
