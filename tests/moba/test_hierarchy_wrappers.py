"""`Awareness`, `GoalConditioned` and options on the MOBA: single, vector and PettingZoo."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv, named
from doom_hrl_envs.wrappers import (
    ActionView,
    Awareness,
    AwarenessView,
    CombinedOptions,
    GoalConditioned,
    IntrinsicReward,
    Options,
    Skill,
    Worker,
    vector,
)

MOBA = "StarMOBA-1v1-v0"
IDLE, FORWARD = MOBA_ACTIONS.press(), MOBA_ACTIONS.press("move_forward")
WALKER = Worker("retreat", "move", lambda obs: np.full(len(obs["awareness"]), 3), max_steps=3)


def test_awareness_names_the_observation_and_counts_what_is_seen():
    env, bare = Awareness(gym.make(MOBA)), gym.make(MOBA)
    env.reset(seed=0), bare.reset(seed=0)
    for _ in range(28):
        (observation, *_, info), expected = env.step(FORWARD), bare.step(FORWARD)[0]
    assert (observation["awareness"] == expected).all()
    assert info["awareness"]["own_minions"] == 4 and info["awareness"]["enemy_minions"] > 0
    assert AwarenessView(env).observation_space == bare.observation_space
    assert gym.make(env.spec).observation_space == env.observation_space
    with pytest.raises(ValueError, match="source does not apply to the MOBA"):
        Awareness(bare, "learned")


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasiums_checker_accepts_the_stack():
    check_env(GoalConditioned(IntrinsicReward(Awareness(gym.make(MOBA)))), skip_render_check=True)


@pytest.mark.parametrize("side", ["blue", "red"])
def test_a_place_lies_ahead_of_either_side_and_a_metre_is_32_units(side):
    env = GoalConditioned(gym.make(MOBA, side=side, hero="kestrel"))
    env.reset(seed=0, options={"goal": [0.5, 0]})  # 8 m, of which 6.5 are to be walked
    steps = [env.step(FORWARD) for _ in range(8)]
    assert [step[1] for step in steps] == [0] * 7 + [1] and steps[-1][2]
    assert steps[-1][0]["achieved_goal"][:3] == pytest.approx([1, 8 * 3.5 / 4 / 16, 0])
    env.reset(seed=0)
    assert env.step(MOBA_ACTIONS.press("move_left"))[0]["achieved_goal"][2] > 0
    with pytest.raises(ValueError, match="unreachable"):
        env.set_goal([0, 1])


def test_achievements_are_goals_where_the_scenario_offers_them():
    env = GoalConditioned(gym.make(MOBA, scenario="duel", hero="kestrel", opponent="easy"))
    env.reset(seed=0, options={"goal": "skill_hit"})
    with pytest.raises(ValueError, match="the scenario duel must be one of"):
        env.set_goal("tower")
    reward = terminated = truncated = False
    while not (terminated or truncated):
        *_, reward, terminated, truncated, info = env.step(MOBA_ACTIONS.press("skill_1"))
    assert (reward, info["skill_hits"], info["outcome"]) == (1, 1, "running")


def test_only_a_draw_at_the_time_limit_is_a_truncation():
    env, goal = GoalConditioned(gym.make(MOBA)), np.ones((4, 13))
    ends = (("running", 1), ("win", 900), ("draw", 300), ("draw", 900))
    infos = [{"outcome": outcome, "seconds": seconds} for outcome, seconds in ends]
    assert env.compute_terminated(0 * goal, goal, infos).tolist() == [False, True, True, False]
    assert env.compute_truncated(0 * goal, goal, infos).tolist() == [False, False, False, True]


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("goal", [[0.25, 0], "win"])
def test_the_vector_stack_ends_an_episode_as_the_single_one_does(mode, goal):
    single = GoalConditioned(Awareness(gym.make(MOBA, time_limit=2)))
    envs = gym.make_vec(MOBA, 1, time_limit=2, autoreset_mode=mode)
    envs = vector.GoalConditioned(vector.Awareness(envs))
    single.reset(seed=3, options={"goal": goal}), envs.reset(seed=3, options={"goal": [goal]})
    outcome = [0, False, False]
    while not any(outcome):
        observation, *outcome, _ = single.step(FORWARD)
        batch, *outcomes, info = envs.step(FORWARD[None])
        assert [part.item() for part in outcomes] == outcome
    last = info["final_obs"][0] if mode == "same_step" else {k: v[0] for k, v in batch.items()}
    assert all((last[key] == observation[key]).all() for key in observation)
    assert outcome == ([0, False, True] if goal == "win" else [1, True, False])
    fresh = batch if mode == "same_step" else envs.step(FORWARD[None])[0]
    assert not fresh["achieved_goal"][0, 1:].any()


def pair(**arguments):
    return Awareness(IntrinsicReward(MobaParallelEnv(**arguments)))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: ActionView(env, "multi_discrete"),
        lambda env: CombinedOptions(env, [WALKER]),
        lambda env: Options(env, [Skill("walk", lambda obs: [FORWARD] * 2)]),
        lambda env: GoalConditioned(env, terminate=False),
    ],
)
def test_pettingzoos_checker_accepts_each_and_a_saved_state_repeats(wrap):
    parallel_api_test(env := wrap(pair(time_limit=5)), num_cycles=30)
    env.reset(seed=0)
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    env.step(actions)
    state, first = env.get_state(), [env.step(actions) for _ in range(4)]
    assert env.observation_space("red").contains(env.set_state(state)[0]["red"])
    assert gym.utils.env_checker.data_equivalence([env.step(actions) for _ in range(4)], first)


def test_each_player_keeps_its_own_option():
    env = CombinedOptions(pair(), [WALKER])
    env.reset(seed=0)
    observations, *_, infos = env.step({"blue": 0, "red": 1})
    assert [infos[side]["action_mask"].tolist() for side in infos] == [[1, 1], [0, 1]]
    assert [infos[side]["option"]["ended"] for side in infos] == [True, False]
    speeds = [named(own["awareness"])["heroes"][0]["vx"] for own in observations.values()]
    assert speeds[0] == 0 < speeds[1] and env.transitions["retreat"].envs.tolist() == [1]


def test_each_player_has_its_own_goal_which_cannot_end_the_match():
    for two in (pair(), gym.make_vec(MOBA, 2, self_play=True)):
        with pytest.raises(TypeError, match="terminate=False"):
            (GoalConditioned if hasattr(two, "agents") else vector.GoalConditioned)(two)
    env = GoalConditioned(pair(), terminate=False)
    env.reset(seed=0, options={"goal": {"blue": [0.25, 0], "red": [0.25, 0]}})
    for _ in range(4):
        _, rewards, terminated, _, infos = env.step({"blue": IDLE, "red": FORWARD})
    assert rewards == {"blue": 0, "red": 1} and not any(terminated.values())
    assert infos["red"]["is_success"] and env.set_goal({"red": "win"})["red"][-1] == 1
