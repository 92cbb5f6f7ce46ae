"""Shipped agents on a single env, called as Stable-Baselines3's models are."""

import numpy as np
import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import Job, Plan, play_job


@pytest.mark.parametrize("name", ["starnet-oracle", "rule"])
def test_an_agent_with_wrappers_plays_the_episode_that_evaluate_plays(corridor, name):
    agent, rules = load_agent(name), {"maps": corridor(start=(1100, 128, 0)), "time_limit": 20}
    with agent.make_env(**rules) as env:
        observation, info = env.reset(seed=3)
        with pytest.raises(TypeError, match="latest observation"):
            agent.predict(env.observation_space.sample())
        while info["outcome"] == "running":
            observation, *_, info = env.step(agent.predict(observation)[0])
    (episode,) = play_job(load_agent(name), Job("StarDoom-Level3-v0", rules, [Plan(3, {})], [{}]))
    assert (info["outcome"], info["seconds"]) == (episode["outcome"], episode["seconds"])


def test_sb3_evaluates_a_shipped_policy(corridor):
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.monitor import Monitor

    agent = load_agent("ppo-oracle")
    np.random.seed(0)
    with agent.make_env(maps=corridor(start=(1100, 128, 0)), time_limit=20) as env:
        assert evaluate_policy(agent, Monitor(env), 2, deterministic=False)[0] > 0


@pytest.mark.parametrize("name", ["ppo-oracle", "doomnet", "ppg"])
def test_actions_follow_their_probabilities_and_a_new_episode_forgets(name):
    agent = load_agent(name)
    with agent.make_env() as env:
        observation, _ = env.reset(seed=0)
    heads = agent.action_probabilities(observation)
    assert all(head.sum() == pytest.approx(1) for head in heads)
    likeliest, state = agent.predict(observation, deterministic=True)
    np.random.seed(0)
    share = np.mean([(agent.predict(observation)[0] == likeliest).all() for _ in range(200)])
    assert share == pytest.approx(np.prod([head.max() for head in heads]), abs=0.11)
    later, anew = (agent.action_probabilities(observation, state, [is_new]) for is_new in (0, 1))
    assert np.array_equal(anew[0], heads[0])
    assert np.array_equal(later[0], heads[0]) == (name == "ppg")  # which has no memory


def test_a_bot_predicts_and_wins():
    agent, state = load_agent("hard"), None
    np.random.seed(0)
    with agent.make_env(opponent="random") as env:
        observation, info = env.reset(seed=0)
        while info["outcome"] == "running":
            action, state = agent.predict(observation, state)
            observation, *_, info = env.step(action)
    assert info["is_success"] is True
