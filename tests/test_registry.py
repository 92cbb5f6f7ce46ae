"""What holds for every id."""

import pickle
import warnings

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.registration import ENVS, MOBA_IDS

pytestmark = pytest.mark.parametrize("env_id", ENVS)


def actions_for(env, count, seed=0):
    env.action_space.seed(seed)
    return [env.action_space.sample() for _ in range(count)]


def test_gymnasiums_checker_passes_without_warnings(make, env_id):
    env = make(env_id).unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "pkg_resources|.*avx2")
        check_env(env)


def test_info_has_the_same_keys_and_types_throughout(make, env_id):
    env = make(env_id)
    _, first = env.reset(seed=0)
    for action in actions_for(env, 10):
        info = env.step(action)[4]
        assert {k: type(v) for k, v in info.items()} == {k: type(v) for k, v in first.items()}


def test_a_pickled_env_goes_on_as_the_original_does(make, env_id):
    env = make(env_id)
    env.reset(seed=3)
    actions = actions_for(env, 12)
    for action in actions[:6]:
        env.step(action)
    with pickle.loads(pickle.dumps(env)) as copy:
        for action in actions[6:]:
            assert data_equivalence(copy.step(action), env.step(action), exact=True)


def test_rendering_gives_a_picture(make, env_id):
    env = make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert frame.dtype == np.uint8 and frame.shape[2] == 3 and frame.std() > 1


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_the_vector_env_plays_as_single_envs_do(make, env_id, mode):
    if env_id in MOBA_IDS:
        pytest.skip("tests/moba compares whole matches")
    envs = make(env_id, num_envs=2, autoreset_mode=mode, time_limit=0.7)
    envs.reset(seed=5)
    actions = actions_for(envs, 16)
    steps = [envs.step(action) for action in actions]
    assert sum(step[3].sum() for step in steps) >= 4
    env = make(env_id, time_limit=0.7)
    for slot in range(2):
        env.reset(seed=5 + slot)
        is_over = False
        for action, step in zip(actions, steps, strict=True):
            got = [unbatch(part, slot) for part in step[:4]]
            info = {k: v for k, v in step[4].items() if "final" not in k}
            if is_over:
                observation, own_info = env.reset()
                expected = [observation, 0.0, False, False]
            else:
                *expected, own_info = env.step(action[slot])
            is_over = expected[2] or expected[3]
            if is_over and mode == "same_step":
                assert data_equivalence(step[4]["final_obs"][slot], expected[0], exact=True)
                assert unbatch(step[4]["final_info"], slot) == own_info
                (expected[0], own_info), is_over = env.reset(), False
            assert data_equivalence(got, expected, exact=True)
            assert unbatch(info, slot) == own_info
