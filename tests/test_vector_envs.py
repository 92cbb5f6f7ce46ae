"""What Gymnasium promises of a vector env, for all three of ours."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence

from doom_hrl_envs import wrappers
from doom_hrl_envs.core.registration import MOBA_ID

GAMES = pytest.mark.parametrize("name", ["Level1", "Sketch", MOBA_ID])
STORED = Path(__file__).parent / "stored/v1"


def idle(envs):
    return np.zeros(envs.action_space.shape, np.int8)


@GAMES
def test_with_autoreset_disabled_an_end_is_reported_once(make, name):
    limit = {"opponent": "hard"} if name == MOBA_ID else {"time_limit": 1}
    bare = make(name, num_envs=2, autoreset_mode="disabled", **limit)
    envs = gym.wrappers.vector.RecordEpisodeStatistics(bare)
    envs.reset(seed=0)
    ends = np.zeros(2, int)
    while not ends.all():
        last, _, terminated, truncated, _ = envs.step(idle(envs))
        ends += terminated | truncated
    with pytest.warns(UserWarning, match="every episode is over"):
        observations, *rest, _ = envs.step(idle(envs))
    assert ends.tolist() == [1, 1] and envs.episode_count == 2 and not np.any(rest)
    assert data_equivalence(observations, last, exact=True)
    envs.reset(options={"reset_mask": np.array([False, True])})
    assert envs.step(idle(envs))[4]["outcome"].tolist().count("running") == 1


@GAMES
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_max_episode_steps_truncates_as_the_time_limit_wrapper_does(make, name, mode):
    ours = make(name, num_envs=2, max_episode_steps=3, autoreset_mode=mode)
    stock = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    theirs = make(name, num_envs=2, max_episode_steps=3, **stock)
    ours.reset(seed=4), theirs.reset(seed=4), ours.action_space.seed(0)
    cut = 0
    for _ in range(9):
        action = ours.action_space.sample()
        found = ours.step(action)
        assert data_equivalence(found[:4], theirs.step(action)[:4], exact=True)
        cut += found[3].sum()
    assert cut == (4 if mode == "NextStep" else 6)


@GAMES
def test_an_env_at_its_step_limit_stands_still(make, name):
    envs = make(name, num_envs=2, max_episode_steps=2, autoreset_mode="disabled")
    envs.reset(seed=0), envs.step(idle(envs))
    envs.reset(options={"reset_mask": np.array([False, True])})
    first, second = envs.step(idle(envs)), envs.step(idle(envs))
    assert [first[3].tolist(), second[3].tolist()] == [[True, False], [False, True]]
    assert first[4]["seconds"][0] == second[4]["seconds"][0]


@GAMES
def test_generators_and_attributes(make, name):
    envs = make(name, num_envs=2, render_mode="rgb_array")
    envs.reset(seed=5)
    assert envs.np_random_seed == 5 and envs.np_random.random() == np.random.default_rng(5).random()
    assert len({id(rng) for rng in envs.get_attr("np_random")}) == 2
    assert envs.get_attr("action_space") == (envs.single_action_space,) * 2
    assert [frame.ndim for frame in envs.call("render")] == [3, 3]
    envs.set_attr("note", ["a", "b"])
    assert envs.get_attr("note") == ("a", "b")
    envs.set_attr("render_mode", None)
    assert envs.get_attr("render_mode") == (None, None)
    with pytest.raises(ValueError, match="share 'render_mode'"):
        envs.set_attr("render_mode", [None, "rgb_array"])
    with pytest.raises(AttributeError):
        envs.get_attr("nothing")


def test_call_splits_what_has_a_row_for_each_env(make):
    envs = make(MOBA_ID, num_envs=3)
    envs.reset(seed=0)
    assert np.array_equal(envs.call("action_masks"), envs.action_masks())
    assert list(envs.call("get_state")) == envs.get_state()


@GAMES
@pytest.mark.parametrize("more", [{}, {"num_envs": 2}], ids=["single", "vector"])
def test_a_step_after_a_failed_reset_is_refused(make, name, more):
    env = make(name, **more)
    first = env.reset(seed=0)
    for options in ({"hero" if name == MOBA_ID else "map": "nobody"}, {"unknown": 1}):
        with pytest.raises(ValueError):
            env.reset(options=options)
        with pytest.raises(gym.error.ResetNeeded):
            env.step(idle(env))
        assert data_equivalence(env.reset(seed=0), first, exact=True)
        env.step(idle(env))


def test_a_spec_with_paths_and_numpy_numbers_is_json_and_makes_the_env_again(make, corridor):
    doom = make(maps=[corridor()], skill=np.int64(2))
    moba = make(MOBA_ID, hero=STORED / "hero.toml", opponent=STORED / "ppg.onnx")
    for env in (
        wrappers.Awareness(doom, "learned", detector=STORED / "detector.onnx"),
        wrappers.RewardCurriculum(moba, STORED / "rewards.toml"),
        make("Sketch", maps=corridor()),
    ):
        with gym.make(EnvSpec.from_json(env.spec.to_json())) as again:
            assert data_equivalence(again.reset(seed=0), env.reset(seed=0), exact=True)
    envs = make(maps=corridor(), num_envs=2, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)
    assert json.loads(envs.spec.to_json())["kwargs"]["autoreset_mode"] == "SameStep"
