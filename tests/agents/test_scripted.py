import contextlib

import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import plan_maps, run_episodes


@pytest.fixture
def episodes(make):
    def play(name, env="Level1", slots=1, maps_played=1, repeats=1, **arguments):
        agent = load_agent(name)
        bare = make(env, num_envs=slots, autoreset_mode="disabled", **arguments)
        with contextlib.closing(agent.attach(bare)) as envs:
            finished = dict(run_episodes(agent, envs, plan_maps(maps_played, repeats, seed=0)))
        return [finished[index] for index in sorted(finished)]

    return play


@pytest.mark.parametrize("name", ["random", "rule", "expert", "ppo-oracle"])
def test_an_episode_depends_on_its_seed_and_not_on_its_slot(episodes, name):
    task = {"maps_played": 3, "time_limit": 10, "env": "Level5", "split": "validation"}
    assert episodes(name, slots=1, **task) == episodes(name, slots=4, **task)


def test_the_rule_walks_tries_use_and_turns(episodes, corridor):
    assert episodes("rule", maps=corridor())[0]["seconds"] < 12
    turned = episodes("rule", maps=corridor(start=(1100, 128, 90)), repeats=3)
    assert "exit" in [episode["outcome"] for episode in turned]


def test_the_expert_fights_its_way_through_a_doorway(episodes, corridor):
    guards = [(3004, 960, y, 180) for y in range(24, 256, 42)]
    (episode,) = episodes("expert", maps=corridor(*guards), skill=1)
    assert episode["outcome"] == "exit" and episode["kills"] >= 1


def test_the_expert_turns_aside_for_a_gun(make, corridor):
    agent = load_agent("expert")
    envs = agent.attach(make(num_envs=1, maps=corridor((2001, 300, 230, 0), start=(64, 30, 0))))
    observations, infos = envs.reset(seed=0)
    agent.begin(0, 0)
    for _ in range(30):
        observations, _, _, _, infos = envs.step(agent.act(observations, infos))
    assert observations["status"][0, 3] == 3


@pytest.mark.parametrize("frame_skip", [1, 4])
def test_the_expert_finishes_navigation_maps(episodes, frame_skip):
    played = episodes(
        "expert", "Navigation", 2, 10, split="validation", frame_skip=frame_skip, time_limit=25
    )
    assert [episode["outcome"] for episode in played] == ["exit"] * 10


def test_the_shipped_policy_finishes_most_unseen_maps(episodes):
    played = episodes("ppo-oracle", "Level3", 2, 10, split="validation", time_limit=60)
    assert sum(episode["outcome"] == "exit" for episode in played) >= 7


@pytest.mark.parametrize(
    ("name", "env"),
    [("expert", "StarMOBA-1v1-v0"), ("ppo-oracle", "StarMOBA-1v1-v0"), ("hard", "Level1")],
)
def test_an_agent_refuses_a_game_it_cannot_play(make, name, env):
    with pytest.raises(ValueError, match="plays only"):
        load_agent(name).attach(make(env, num_envs=1))
