from unittest.mock import Mock

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from doom_hrl_envs.agents.loading import as_agent
from doom_hrl_envs.agents.sb3 import SB3VecEnv
from doom_hrl_envs.wrappers import AwarenessView, PixelView, vector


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


def awareness_envs(make, count=3, **form):
    form = form or {"autoreset_mode": "same_step"}
    return SB3VecEnv(vector.AwarenessView(make("Sketch", num_envs=count, time_limit=1, **form)))


SYNC = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": "SameStep"}}


@pytest.mark.parametrize("form", [{}, SYNC], ids=["native", "sync"])
def test_each_env_gets_its_own_options_as_in_sb3s_own_vec_env(make, form):
    ours = awareness_envs(make, **form)
    theirs = DummyVecEnv([lambda: AwarenessView(make("Sketch", time_limit=1))] * 3)
    for seed, options in ((0, [{"map": 4}, {}, {"map": 7}]), (None, [{}, {"map": 1}, {"map": 1}])):
        for envs in (ours, theirs):
            envs.set_options(options)
            if seed is not None:
                envs.seed(seed)
        assert np.array_equal(ours.reset(), theirs.reset())
        assert [i["map"] for i in ours.reset_infos] == [i["map"] for i in theirs.reset_infos]


@pytest.mark.parametrize("form", [{}, SYNC], ids=["native", "sync"])
def test_indices_choose_envs(make, form):
    envs = awareness_envs(make, **form)
    envs.seed(0)
    envs.reset()
    seeds = envs.get_attr("episode_seed")
    assert len(set(seeds)) == 3 and envs.get_attr("episode_seed", [2, 0]) == [seeds[2], seeds[0]]
    assert envs.get_attr("action_space", 1) == [envs.action_space]
    envs.set_attr("note", "mine", indices=1)
    assert envs.get_attr("note") == [None, "mine", None]
    ((observation, info),) = envs.env_method("reset", seed=1, options={"map": 2}, indices=[1])
    alone = AwarenessView(make("Sketch")).reset(seed=1, options={"map": 2})[0]
    assert info["map"].endswith("02") and np.array_equal(observation, alone)
    assert envs.get_attr("episode_seed")[::2] == seeds[::2]
    assert envs.env_is_wrapped(Monitor, [0]) == [True] and not envs.env_is_wrapped(PixelView)[0]


def test_what_the_envs_share_cannot_be_changed_for_some(make):
    bare = make("StarMOBA-1v1-v0", num_envs=2, autoreset_mode="same_step")
    envs = SB3VecEnv(vector.RewardCurriculum(bare))
    with pytest.raises(ValueError, match="share 'stage'"):
        envs.set_attr("stage", 2, indices=[0])
    with pytest.raises(ValueError, match="acts on all the envs"):
        envs.env_method("set_progress", envs.env_method("get_progress", indices=0)[0], indices=0)


def test_evaluate_policy_reports_true_returns_under_vec_normalize(make):
    envs = VecNormalize(awareness_envs(make))
    model = PPO("MlpPolicy", envs, device="cpu")
    assert evaluate_policy(model, envs, 6, return_episode_rewards=True) == ([-1] * 6, [9] * 6)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_plays_with_its_normalisation_or_not_at_all(make, tmp_path, algorithm):
    def trained(wrap, name):
        bare = vector.AwarenessView(make("Sketch", num_envs=4, autoreset_mode="same_step"))
        envs = wrap(SB3VecEnv(vector.ActionView(bare, "discrete")))
        own = {"n_steps": 16} if algorithm is PPO else {"buffer_size": 99}
        model = algorithm("MlpPolicy", envs, device="cpu", seed=0, **own).learn(64)
        model.save(tmp_path / name)
        return model, envs

    def seen_by(thing):
        agent, seen = as_agent(thing), []
        observations, infos = agent.attach(make("Sketch", num_envs=1)).reset(seed=0)
        agent._policy = Mock(predict=lambda view, state: (seen.append(view) or 0, None))
        agent.act(observations, infos)
        return seen[0]

    raw = make("Sketch").reset(seed=0)[0]["awareness"]
    trained(lambda envs: envs, "plain.zip")
    trained(lambda envs: VecNormalize(envs, norm_obs=False), "rewards.zip")
    assert all(
        np.array_equal(seen_by(tmp_path / name), raw) for name in ("plain.zip", "rewards.zip")
    )
    model, envs = trained(VecNormalize, "model.zip")
    with pytest.raises(ValueError, match="trained under VecNormalize"):
        as_agent(tmp_path / "model.zip")
    envs.save(tmp_path / "model_vecnormalize.pkl")
    for thing in (model, tmp_path / "model.zip"):
        assert np.array_equal(seen_by(thing), envs.normalize_obs(raw))
