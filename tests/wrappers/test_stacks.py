"""What holds for every wrapper."""

import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from doom_hrl_envs import wrappers
from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.wrappers import vector

STACKS = {
    "awareness": lambda w, env: w.Awareness(env, depth_image=True),
    "guard": lambda w, env: w.WallDashGuard(w.Awareness(env)),
    "intrinsic": lambda w, env: w.IntrinsicReward(w.WallDashGuard(w.Awareness(env)), "default"),
    "options": lambda w, env: w.CombinedOptions(w.Awareness(env), scripted_workers()),
    "pixels": lambda w, env: w.PixelView(env),
    **{
        view: lambda w, env, view=view: w.ActionView(env, view)
        for view in ("multi_discrete", "discrete", "tuple", "one_button")
    },
}


@pytest.mark.parametrize("name", STACKS)
def test_checker_spec_and_pickle(make, name):
    env = STACKS[name](wrappers, make())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*is different from the unwrapped version")
        check_env(env, skip_render_check=True, skip_close_check=True)
    with gym.make(env.spec) as rebuilt:
        assert str(rebuilt) == str(env)
        assert data_equivalence(rebuilt.reset(seed=1), env.reset(seed=1), exact=True)
        action = env.action_space.sample()
        with pickle.loads(pickle.dumps(env)) as copy:
            expected = env.step(action)
            assert data_equivalence(rebuilt.step(action), expected, exact=True)
            assert data_equivalence(copy.step(action), expected, exact=True)


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("name", ["awareness", "intrinsic", "pixels"])
def test_vector_twins_match_single_wrappers_across_resets(make, corridor, name, mode):
    task = {"maps": corridor((3001, 300, 128, 0), start=(60, 128, 180)), "time_limit": 1}
    envs = STACKS[name](vector, make(num_envs=2, autoreset_mode=mode, **task))
    env = STACKS[name](wrappers, make(**task))
    envs.reset(seed=0)
    env.reset(seed=1)
    action, is_over, resets = DOOM_ACTIONS.press("move_forward", "attack"), False, 0
    for _ in range(30):
        observations, rewards, _, _, infos = envs.step([action, action])
        assert observations in envs.observation_space
        if is_over:
            (observation, info), reward, is_over = env.reset(), 0, False
        else:
            observation, reward, _, is_over, info = env.step(action)
        resets += is_over
        if is_over and mode == "same_step":
            assert data_equivalence(infos.pop("final_obs")[1], observation, exact=True)
            assert data_equivalence(unbatch(infos.pop("final_info"), 1), info, exact=True)
            (observation, info), is_over = env.reset(), False
        assert data_equivalence(unbatch(observations, 1), observation, exact=True)
        assert data_equivalence(unbatch(infos, 1), info, exact=True)
        assert rewards[1] == pytest.approx(reward)
    assert resets >= 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda w, env: w.WallDashGuard(env), "wrap the env in Awareness"),
        (lambda w, env: w.IntrinsicReward(env), "wrap the env in Awareness"),
        (lambda w, env: w.IntrinsicReward(w.PixelView(w.Awareness(env))), "PixelView"),
        (lambda w, env: w.Awareness(w.PixelView(env)), "inside PixelView"),
        (lambda w, env: w.Awareness(w.Awareness(env)), "already observes"),
        (
            lambda w, env: w.WallDashGuard(w.ActionView(w.Awareness(env), "tuple")),
            "inside ActionView",
        ),
        (
            lambda w, env: w.CombinedOptions(w.ActionView(env, "discrete"), scripted_workers()),
            "inside",
        ),
        (lambda w, env: w.PixelView(w.Awareness(env, screen=False)), "screen"),
        (
            lambda w, env: (vector if w is wrappers else wrappers).Awareness(env),
            "use doom_hrl_envs",
        ),
    ],
)
def test_a_wrong_order_says_what_is_missing(make, build, message):
    for module, env in ((wrappers, make()), (vector, make(num_envs=2))):
        with pytest.raises(TypeError, match=message):
            build(module, env)


def test_awareness_refuses_what_it_cannot_read(make):
    with pytest.raises(TypeError, match="needs a Doom env"):
        wrappers.Awareness(gym.make("CartPole-v1"))
    with pytest.raises(ValueError, match="4:3"):
        wrappers.Awareness(make(resolution=(320, 200)))
    with pytest.raises(ValueError, match="source"):
        wrappers.Awareness(make(), "oracle")


def test_each_view_reaches_its_buttons(make):
    env = make()
    multi, flat, parts, single = (STACKS[view](wrappers, env) for view in list(STACKS)[-4:])
    assert multi.action_space == gym.spaces.MultiDiscrete([18, 2, 2])
    assert len({tuple(flat.action(n)) for n in range(flat.action_space.n)}) == 72
    expected = DOOM_ACTIONS.press("move_left", "move_forward", "turn_right", "use")
    for buttons in (multi.action([11, 0, 1]), parts.action((11, 0, 1)), flat.action(11 * 4 + 1)):
        assert (buttons == expected).all()
    assert (np.array([single.action(n) for n in range(7)]) == np.eye(7)).all()
    with pytest.raises(ValueError, match="not in"):
        flat.action(72)


def test_views_carry_masks_through(make):
    class NoAttack(gym.Wrapper):
        def action_masks(self):
            return np.arange(14) != 11

    env = NoAttack(make())
    assert np.flatnonzero(~wrappers.ActionView(env, "multi_discrete").action_masks()).tolist() == [
        19
    ]
    flat = wrappers.ActionView(env, "discrete")
    assert flat.action_masks().tolist() == [not flat.action(n)[5] for n in range(72)]
