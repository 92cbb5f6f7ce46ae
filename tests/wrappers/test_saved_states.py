import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

from doom_hrl_envs import wrappers
from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.doom.maps import shipped_maps
from doom_hrl_envs.wrappers import vector

MAPS = shipped_maps("quest1", "train")[:3]


def stack(game, count=None, top="options", **arguments):
    kit, make = (vector, gym.make_vec) if count else (wrappers, gym.make)
    arguments |= {"maps": MAPS, "time_limit": 12} | ({"num_envs": count} if count else {})
    if game == "sketch":
        env = make("StarDoom-Sketch-v0", level="quest1", awareness_version=2, **arguments)
    else:
        env = kit.Awareness(make("StarDoom-Quest1-v0", **arguments), version=2)
    env = kit.PathReward(kit.IntrinsicReward(kit.WallDashGuard(kit.SpatialMemory(env)), "default"))
    if top == "goals":
        return kit.GoalConditioned(env, max_distance=128)
    return kit.CombinedOptions(env, scripted_workers())


def play(env, seed, steps):
    env.action_space.seed(seed)
    results = []
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if isinstance(env, gym.Env) and any(results[-1][2:4]):
            results.append(env.reset())
    return results


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        assert data_equivalence(one[0], other[0], exact=True)
        assert data_equivalence(one[1:], other[1:], exact=True)


@pytest.fixture(scope="module")
def pairs():
    made = {}
    yield lambda *key: made.get(key) or made.setdefault(key, (stack(*key), stack(*key)))
    for pair in made.values():
        for env in pair:
            env.close()


@pytest.mark.parametrize("top", ["options", "goals"])
@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("game", ["sketch", "engine"])
@settings(max_examples=3)
@given(seed=st.integers(0, 10**6), before=st.integers(0, 120))
def test_a_restore_replays_to_the_same_bytes(pairs, game, count, top, seed, before):
    env, other = pairs(game, count, top)
    first = env.reset(seed=seed)
    seen = [first, *play(env, seed, before)][-1][0]
    state = pickle.loads(pickle.dumps(env.get_state()))
    future = play(env, seed + 1, 40)
    other.reset(seed=seed + 7)
    for restored in (env, other):
        observation, _ = restored.set_state(state)
        assert data_equivalence(observation, seen, exact=True)
        assert_same(play(restored, seed + 1, 40), future)


@pytest.mark.parametrize("env_id", ["StarDoom-Sketch-v0", "StarDoom-Level2-v0"])
def test_a_state_loads_in_another_process(env_id, tmp_path, python):
    with gym.make(env_id) as env:
        env.reset(seed=3)
        play(env, 0, 30)
        state = env.get_wrapper_attr("get_state")()
        (tmp_path / "saved").write_bytes(pickle.dumps((state, env.step([0, 0, 1, 0, 0, 1, 0]))))
    assert "True" in python(f"""
import pickle, gymnasium as gym, doom_hrl_envs
from gymnasium.utils.env_checker import data_equivalence
state, after = pickle.load(open({str(tmp_path / "saved")!r}, "rb"))
env = gym.make({env_id!r})
env.reset()
env.get_wrapper_attr("set_state")(state)
print(data_equivalence(env.step([0, 0, 1, 0, 0, 1, 0]), after, exact=True))
""")


def test_a_state_that_does_not_fit_is_refused_with_the_reason_and_the_episode_goes_on():
    def sketch(**arguments):
        env = wrappers.SpatialMemory(
            gym.make("StarDoom-Sketch-v0", **{"level": "level1"} | arguments)
        )
        env.reset(seed=0)
        return env

    env, twin = sketch(), sketch()
    state = env.get_state()
    for given_state, reason in [
        (sketch(level="level2").get_state(), "of map level2"),
        (sketch(skill=1).get_state(), "skill = 1"),
        (state | {"version": 99}, "version"),
        (env.unwrapped.get_state(), "no wrapper, where this env has SpatialMemory"),
        (wrappers.IntrinsicReward(sketch()).get_state(), "IntrinsicReward"),
        (None, "needs what get_state gave"),
    ]:
        with pytest.raises(InputError, match=reason):
            env.set_state(given_state)
    with pytest.raises(InputError, match="inside SpatialMemory"):
        env.unwrapped.set_state(state)
    assert_same(play(env, 0, 5), play(twin, 0, 5))


def test_a_wrapper_whose_state_would_be_lost_is_named():
    env = gym.wrappers.StickyAction(gym.make("StarDoom-Sketch-v0"), 0.5)
    env = wrappers.IntrinsicReward(env)
    env.reset(seed=0)
    with pytest.raises(UsageError, match="StickyAction has no saved state"):
        env.get_state()


def test_a_single_envs_state_fills_a_vector_env():
    env, envs = stack("sketch", top="goals"), stack("sketch", 2, "goals")
    env.reset(seed=1)
    play(env, 0, 3)
    envs.reset(seed=0)
    envs.set_state([env.get_state()] * 2)
    one, batch = env.step([0, 0, 1, 1, 0, 0, 0])[0], envs.step([[0, 0, 1, 1, 0, 0, 0]] * 2)[0]
    assert all(np.array_equal(one[key], batch[key][1]) for key in one)
