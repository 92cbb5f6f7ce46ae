"""The MOBA among PettingZoo's and SuperSuit's tools."""

import pickle

import numpy as np
import pytest
import supersuit
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.test.state_test import test_parallel_env as check_state
from pettingzoo.utils import parallel_to_aec
from stable_baselines3 import PPO

from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv
from doom_hrl_envs.wrappers import ActionView

VIEWS = pytest.mark.parametrize("view", [None, "multi_discrete"])


def build(view):
    return ActionView(MobaParallelEnv(), view) if view else MobaParallelEnv()


@VIEWS
def test_supersuits_route_to_stable_baselines_trains(view):
    envs = supersuit.pettingzoo_env_to_vec_env_v1(build(view))
    envs = supersuit.concat_vec_envs_v1(envs, 2, num_cpus=0, base_class="stable_baselines3")
    model = PPO("MlpPolicy", envs, n_steps=16, device="cpu")
    before = model.policy.action_net.weight.clone()
    assert not model.learn(64).policy.action_net.weight.equal(before)
    assert len({info["seed"] for info in envs.reset_infos}) == 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("view", [None, "multi_discrete", "tuple"])
def test_the_masks_in_info_are_those_that_sample_takes(view):
    env = pickle.loads(pickle.dumps(build(view)))
    parallel_api_test(env, 20)
    api_test(parallel_to_aec(env), 20)
    infos = env.reset(seed=0)[1]
    available = env.unwrapped.action_masks()["blue"][1::2]
    drawn = np.array(
        [env.action_space("blue").sample(infos["blue"]["action_mask"]) for _ in range(300)]
    )
    pressed = (MOBA_ACTIONS.to_buttons(drawn) if view else drawn).any(0)
    assert not available.all() and pressed.tolist() == available.tolist()


def test_a_view_presses_its_buttons():
    plain, viewed, choices = build(None), build("multi_discrete"), np.array([0, 3, 0, 0, 0])
    plain.reset(seed=0), viewed.reset(seed=0)
    expected = plain.step(dict.fromkeys(plain.agents, MOBA_ACTIONS.to_buttons(choices)))[0]
    assert np.array_equal(
        viewed.step(dict.fromkeys(plain.agents, choices))[0]["red"], expected["red"]
    )
    with pytest.raises(TypeError, match="its own buttons"):
        ActionView(viewed, "tuple")


def test_the_state_is_both_observations():
    check_state(env := MobaParallelEnv())
    observations = env.reset(seed=0)[0]
    assert env.state().tolist() == [*observations["blue"], *observations["red"]]
    assert env.state() in env.state_space
