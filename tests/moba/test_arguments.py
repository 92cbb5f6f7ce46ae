"""`time_limit`, `frame_skip` and `rules`."""

import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv, named
from doom_hrl_envs.moba.data_files import read_data
from doom_hrl_envs.moba.rulebook import _ABOVE_ZERO, _most
from doom_hrl_envs.wrappers import RewardCurriculum

ID = "StarMOBA-1v1-v0"
NOTHING = MOBA_ACTIONS.press()


def test_the_time_limit_draws_in_all_three_envs():
    settings = {"time_limit": 2.5, "frame_skip": 4}
    env, envs = gym.make(ID, **settings), gym.make_vec(ID, 2, **settings)
    pair = MobaParallelEnv(**settings)
    env.reset(seed=0), envs.reset(seed=0), pair.reset(seed=0)
    for is_last in (False, False, True):
        *_, truncated, info = env.step(NOTHING)
        assert truncated == is_last == envs.step([NOTHING] * 2)[3].all()
        assert pair.step({"blue": NOTHING, "red": NOTHING})[3]["red"] == is_last
    assert (info["outcome"], info["seconds"], env.metadata["render_fps"]) == ("draw", 2.5, 1)


def test_a_skip_is_the_same_match_as_holding_the_buttons(random_actions):
    quick = {"rules": {"tower": {"health": 300}, "crystal": {"health": 300}}, "opponent": "hard"}
    plain, skipping = gym.make(ID, **quick), RewardCurriculum(gym.make(ID, frame_skip=3, **quick))
    plain.reset(seed=1), skipping.reset(seed=1)
    rng, is_over = np.random.default_rng(0), False
    while not is_over:
        action, steps = random_actions(rng), []
        while len(steps) < 3 and not is_over:
            steps.append(plain.step(action))
            is_over = steps[-1][2] or steps[-1][3]
        observation, _, terminated, _, info = skipping.step(action)
        assert np.array_equal(observation, steps[-1][0]) and terminated == is_over
        for name, amount in info["terms"].items():
            assert amount == pytest.approx(sum(step[4]["terms"][name] for step in steps))
    assert info["outcome"] == "loss" and info["terms"]["win"] == -1
    ticks = steps[-1][4]["achievements"]
    assert max(ticks.values()) > 0
    assert info["achievements"] == {k: -1 if t < 0 else (t + 2) // 3 for k, t in ticks.items()}


def test_a_restored_vector_env_counts_steps_and_not_ticks():
    envs = gym.make_vec(ID, 1, frame_skip=4, max_episode_steps=5)
    envs.reset(seed=0)
    envs.step([NOTHING]), envs.step([NOTHING])
    envs.set_state(envs.get_state())
    assert [envs.step([NOTHING])[3].item() for _ in range(3)] == [False, False, True]


def test_rules_change_the_game_and_belong_to_its_states():
    env = gym.make(ID, rules={"Gold_Per_Second": 100, "melee": {"health": 2000}, "first_wave": 0.5})
    env.reset(seed=0)
    for _ in range(4):
        observation, *_, info = env.step(NOTHING)
    assert info["gold"] == 100
    assert named(observation)["own_minions"]["health"].max() == pytest.approx(2, abs=0.01)
    usual = gym.make(ID)
    assert usual.reset(seed=0) and usual.step(NOTHING)[4]["gold"] == 1.5 / 4
    with pytest.raises(ValueError, match="under other rules"):
        usual.unwrapped.set_state(env.unwrapped.get_state())


@pytest.mark.parametrize("seed", range(4))
def test_rules_at_their_limits_give_finite_numbers(seed, random_actions):
    rng, game = np.random.default_rng(seed), read_data("game")

    def extremes(numbers):
        limits = {key: (0.25 * (key in _ABOVE_ZERO), _most(key)) for key in numbers}
        return {key: rng.choice([*limits[key], usual]) for key, usual in numbers.items()}

    rules = extremes(game["rules"]) | {name: extremes(own) for name, own in game["units"].items()}
    del rules["time_limit"], rules["siege_every"], rules["hero"]["health"]
    envs = gym.make_vec(ID, 4, rules=rules, frame_skip=2)
    envs.reset(seed=seed)
    for _ in range(150):
        observations, *_, info = envs.step(random_actions(rng, 4))
        assert observations in envs.observation_space
        assert all(np.isfinite(amounts).all() for amounts in info["terms"].values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time_limit": 0}, "time_limit must be a number from 0.25"),
        ({"frame_skip": 1.5}, "frame_skip must be a whole number"),
        ({"rules": 3}, "rules must be a table"),
        ({"rules": {"wave_perod": 5}}, "did you mean 'wave_period'"),
        ({"rules": {"wave_period": 0.3}}, "multiple of 0.25"),
        ({"rules": {"heal_share": 2}}, "rules.heal_share must be a number from 0 to 1"),
        ({"rules": {"tower": {"health": 0}}}, "rules.tower.health must be"),
        ({"rules": {"hero": {"health": 5}}}, "rules.hero.health is unknown"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **arguments)
