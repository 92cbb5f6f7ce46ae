"""Keys, locked doors and levers, in the geometry, the engine, the sketch and the expert."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs import wrappers
from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import plan_maps, run_episodes
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.level import quests
from doom_hrl_envs.doom.level.geometry import Geometry
from doom_hrl_envs.doom.maps import map_sets, unlocks
from doom_hrl_envs.signals import layout

BLUE_CARD, RED_SKULL, YELLOW_CARD = 5, 38, 6
BLUE_DOOR, RED_DOOR, ALL_KEYS_DOOR = 32, 33, 15334
IDLE, FORWARD, USE = (DOOM_ACTIONS.press(*names) for names in ([], ["move_forward"], ["use"]))


def names(path):
    geometry = Geometry(*map_sets.load_maps(path))
    return [name for name, _, _ in geometry.subgoals] if geometry.route_length < math.inf else None


@pytest.fixture(params=["engine", "sketch"])
def quest(request, make):
    def build(path):
        if request.param == "sketch":
            return wrappers.IntrinsicReward(make("Sketch", level="quest", maps=path))
        return wrappers.IntrinsicReward(wrappers.Awareness(make("Quest", maps=path)))

    return build


def play(env, actions):
    return [env.step(action) for action in actions]


def seen(observation, name):
    return layout.field(observation["awareness"], name).tolist()


def test_the_plan_has_what_the_exit_needs_in_order(corridor):
    red, blue = (RED_SKULL, 300, 200, 0), (BLUE_CARD, 600, 40, 0)
    assert names(corridor(red, blue, door=BLUE_DOOR)) == ["blue key", "exit"]
    assert names(corridor(red, blue)) == ["exit"]
    everything = corridor((YELLOW_CARD, 900, 128, 0), blue, red, door=ALL_KEYS_DOOR)
    assert names(everything) == ["red key", "blue key", "yellow key", "exit"]
    assert names(corridor(lever=103)) == names(corridor(lever=23)) == ["switch", "exit"]


def test_a_key_that_is_missing_or_behind_its_own_door_leaves_no_way_out(corridor):
    assert names(corridor((RED_SKULL, 300, 200, 0), door=BLUE_DOOR)) is None
    assert names(corridor((BLUE_CARD, 1200, 128, 0), door=BLUE_DOOR)) is None


def test_the_route_counts_the_detour(corridor):
    path = corridor((BLUE_CARD, 100, 128, 0), door=BLUE_DOOR, start=(900, 128, 0))
    geometry = Geometry(*map_sets.load_maps(path))
    assert geometry.route_length == pytest.approx((900 - 124) + (1240 - 124), abs=16)
    assert geometry.path(900, 128)[:, 0].min() == pytest.approx(124, abs=8)


def test_a_locked_door_stays_shut_and_says_which_key_it_wants(quest, corridor):
    env = quest(corridor((RED_SKULL, 100, 128, 0), door=RED_DOOR, start=(980, 128, 0)))
    observation, info = env.reset(seed=0)
    assert (info["subgoals"], info["subgoals_total"]) == (0, 2)
    assert seen(observation, "wanted") == [0, 0, 1] and seen(observation, "lock")[0] == 1
    assert seen(observation, "door")[0] == 0
    steps = play(env, [USE] + [IDLE] * 20)
    assert seen(steps[-1][0], "lock")[0] == 1
    assert {step[4]["intrinsic"]["tool"] for step in steps} == {0}


def test_a_key_is_seen_taken_paid_for_and_opens_its_door(quest, corridor):
    env = quest(corridor((RED_SKULL, 900, 128, 0), door=RED_DOOR, start=(700, 128, 0)))
    observation, _ = env.reset(seed=0)
    assert seen(observation, "key") == pytest.approx([1, 0, layout.nearness(200)], abs=0.02)
    assert env.observation_space.contains(observation)
    steps = play(env, [FORWARD] * 20)
    assert sum(step[4]["intrinsic"]["resource"] for step in steps) > 0
    observation, *_, info = steps[-1]
    assert observation["status"][4:].tolist() == seen(observation, "held") == [0, 0, 1]
    assert info["subgoals"] == 1 and seen(observation, "lock")[0] == 0
    assert env.step(USE)[4]["intrinsic"]["tool"] == 1
    *_, (_, reward, _, _, info) = play(env, [FORWARD] * 30 + [USE])
    assert (reward, info["outcome"], info["subgoals"]) == (10, "exit", 2)
    assert env.reset(seed=0)[0]["status"][4:].tolist() == [0, 0, 0]


@pytest.mark.parametrize("special", [103, 23])
def test_a_lever_opens_the_way_once_and_for_good(quest, corridor, special):
    env = quest(corridor(lever=special, start=(40, 128, 180)))
    env.reset(seed=0)
    observation, info = env.reset(seed=0)
    assert seen(observation, "lever")[0] == 1 and info["awareness"]["exits"] == 0
    (observation, *_, info), *_, again = play(env, [USE, IDLE, USE])
    assert (info["subgoals"], info["intrinsic"]["tool"], seen(observation, "lever")[0]) == (1, 1, 0)
    assert again[4]["intrinsic"]["tool"] == 0
    turn = [DOOM_ACTIONS.press("turn_left")] * 13
    *_, (observation, *_) = play(env, [IDLE] * 60 + turn)
    assert max(seen(observation, "free")) > math.log2(1100 / 16) / 7


@pytest.mark.parametrize("layout_of", [{"door": BLUE_DOOR}, {"lever": 103}, {"lever": 23}])
def test_the_expert_follows_the_plan_on_any_id(make, corridor, layout_of):
    path = corridor((BLUE_CARD, 200, 40, 0), start=(600, 128, 0), **layout_of)
    envs, expert = make(maps=path, num_envs=1, autoreset_mode="disabled"), load_agent("expert")
    ((_, info),) = run_episodes(expert, expert.attach(envs), plan_maps(1, 1, 0))
    assert info["outcome"] == "exit" and info["seconds"] < 20 and "subgoals" not in info


@pytest.mark.slow
def test_the_expert_finishes_a_shipped_quest_and_other_agents_may_try(stardoom):
    words = ("--protocol", "quest", "--quick", "--workers", 1, "--out", "results")
    assert stardoom("benchmark", "expert", "ppo-oracle", *words)[0] == 0
    code, output = stardoom("report", "results", "--out", "report")
    assert code == 0 and "subgoals" in output


def test_every_shipped_quest_needs_a_key_and_the_manifest_has_its_plan():
    for split in map_sets.SPLITS:
        assert all(
            quests.needed_unlocks(one) & unlocks.ALL_KEYS
            for one in map_sets.shipped_maps("quest", split)
        )
    for game_map in map_sets.shipped_maps("quest", "validation")[:3]:
        assert Geometry(game_map).legs[-1].done == quests.needed_unlocks(game_map)


def test_show_names_the_subgoals_in_order(stardoom, corridor):
    path = corridor((BLUE_CARD, 600, 40, 0), door=BLUE_DOOR)
    assert "1. blue key, 2. exit" in stardoom("maps", "show", path)[1]


def test_a_random_start_in_the_sketch_has_the_feats_of_its_leg(make, corridor):
    path = corridor((BLUE_CARD, 600, 40, 0), door=BLUE_DOOR)
    envs = make("Sketch", level="quest", maps=path, num_envs=64, random_start=1)
    has_key = envs.reset(seed=0)[0]["status"][:, 4] == 1
    is_past_the_door = envs.unwrapped.slots["world"]["bodies"]["x"][:, 0] > 1040
    assert is_past_the_door.any() and not has_key.all() and has_key[is_past_the_door].all()


@given(st.integers(0, 2**16 - 1), st.integers(0, 2**16 - 1), st.booleans())
def test_subgoals_are_all_reached_only_by_leaving(needed, done, has_left):
    counts = unlocks.subgoal_info(np.array([needed]), np.array([done]), np.array([has_left]))
    assert 0 <= counts["subgoals"] <= counts["subgoals_total"] == needed.bit_count() + 1
    assert (counts["subgoals"] == counts["subgoals_total"]) == has_left
