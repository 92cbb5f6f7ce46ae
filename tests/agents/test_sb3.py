import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

from sb3_contrib import MaskablePPO

from doom_hrl_envs.agents.sb3 import SB3VecEnv
from doom_hrl_envs.wrappers import vector


def test_an_ended_episode_has_its_last_observation_and_says_whether_time_ran_out(make, corridor):
    maps = corridor(start=(1270, 128, 0))
    arguments = {"num_envs": 2, "maps": maps, "time_limit": 1}
    envs, twin = SB3VecEnv(make(autoreset_mode="same_step", **arguments)), make(**arguments)
    envs.seed(3)
    assert np.array_equal(envs.reset()["screen"], twin.reset(seed=3)[0]["screen"])
    turn_and_use = np.array([[0, 0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0, 1]])
    ends = {}
    for number in range(1, 10):
        actions = turn_and_use * np.array([[1], [number % 2]])
        (_, _, done, infos), seen = envs.step(actions), twin.step(actions)[0]
        for slot in set(np.flatnonzero(done)) - ends.keys():
            ends[slot] = infos[slot]
            assert np.array_equal(
                infos[slot]["terminal_observation"]["screen"], seen["screen"][slot]
            )
    assert (ends[0]["TimeLimit.truncated"], ends[0]["episode"]) == (True, {"r": -1, "l": 9})
    assert (ends[1]["TimeLimit.truncated"], ends[1]["outcome"]) == (False, "exit")


def test_maskable_ppo_gets_each_envs_masks(make):
    bare = make("StarMOBA-1v1-v0", num_envs=4, autoreset_mode="same_step")
    envs = SB3VecEnv(vector.ActionView(vector.RewardCurriculum(bare), "multi_discrete"))
    model = MaskablePPO("MlpPolicy", envs, n_steps=8, batch_size=32, device="cpu").learn(32)
    masks = model.rollout_buffer.action_masks
    assert masks.shape[-1] == 39 and not masks.all()
    envs.set_attr("stage", 2)
    assert envs.get_attr("stage") == [2] * 4 and not envs.has_attr("nothing")


def test_another_autoreset_mode_is_refused(make):
    with pytest.raises(ValueError, match="same_step"):
        SB3VecEnv(make("StarMOBA-1v1-v0", num_envs=2))
