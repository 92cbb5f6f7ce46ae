"""A user's own hierarchy or model goes through every command as it was trained."""

import json
import runpy
import sys
from pathlib import Path

import gymnasium as gym
import imageio.v2 as imageio
import numpy as np
import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.sb3 import SB3VecEnv
from doom_hrl_envs.benchmarks import benchmark, demo, evaluate
from doom_hrl_envs.benchmarks.evaluation.option_runs import runs_of
from doom_hrl_envs.wrappers import ActionView, GoalConditioned, vector

EXAMPLES, SKETCH, MOBA = (
    Path(__file__).parents[2] / "examples",
    "StarDoom-Sketch-v0",
    "StarMOBA-1v1-v0",
)
FORWARD = [0, 0, 1, 0, 0, 0, 0]


def test_the_manuals_manager_goes_through_every_command(stardoom, tiny, corridor, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["example", "0", SKETCH])
    runpy.run_path(str(EXAMPLES / "manager_maskable_ppo.py"), run_name="__main__")
    task = ("--maps", corridor(start=(1250, 128, 0)))
    code, output = stardoom("evaluate", "manager.zip", *task, "--json", "a.json")
    (episode,) = json.loads(Path("a.json").read_text())["episodes"]
    steps = sum(length for _, length in runs_of(episode))
    assert code == 0 and "share of steps" in output
    assert steps == episode["achievements"]["exit"] == np.ceil(episode["seconds"] * 35 / 4)
    assert stardoom("choices", "manager.zip", *task)[0] == 0
    info = demo("manager.zip", out="a.mp4", time_limit=4)
    with imageio.get_reader("a.mp4") as video:
        # A frame before each of 35 game steps, one at the end, and that one held for 13.
        assert (info["outcome"], video.count_frames()) == ("timeout", 35 + 1 + 13)
    assert stardoom("benchmark", "manager.zip", "--protocol", tiny, "--workers", 1)[0] == 0
    assert "## Options" in stardoom("report", "results")[1]
    assert Path("report/report-routes-1.pdf").read_bytes().startswith(b"%PDF")
    code, output = stardoom("evaluate", "hard", "--opponent", "manager.zip")
    assert code == 1 and "cannot be an opponent" in output


def test_options_and_achievements_are_recorded_as_played(corridor):
    def two_levels(observation, state):
        age = state["age"] + 1 if state else 0
        buttons = FORWARD if age < 5 else [0, 0, 1, 0, 0, 0, age % 2]
        return buttons, {"age": age, "option": "walk" if age < 5 else "press"}

    result = evaluate(two_levels, maps=corridor((2001, 64, 64, 0), start=(1100, 128, 0)))
    (episode,) = result["episodes"]
    assert runs_of(episode) == [("walk", 5), ("press", episode["achievements"]["exit"] - 5)]
    rates = result["summary"]["achievements"]
    assert (rates["exit"], rates["took_weapon"], "red_key" in rates) == (1, 0, False)
    assert result.to_frame()["outcome"].tolist() == ["exit"] and "press" in result._repr_html_()


@pytest.mark.slow
def test_episodes_do_not_depend_on_the_processes_or_on_the_other_envs():
    envs, rules = ["StarDoom-Level1-v0", "StarDoom-Level2-v0"], {"time_limit": 1.5}
    together = evaluate("starnet-oracle", envs, workers=2, **rules)["episodes"]
    assert together[10:] == evaluate("starnet-oracle", envs[1], workers=1, **rules)["episodes"]


def test_an_agents_own_map_and_manager(tmp_path):
    class Mapper:
        managers, manager = ("dark", "bright"), "dark"

        def attach(self, envs):
            return envs

        def begin(self, slot, seed):
            pass

        def act(self, observations, infos):
            return np.array([FORWARD])

        def picture(self, slot):
            return np.full((480, 480, 3), 255 * (self.manager == "bright"), np.uint8)

    demo(Mapper, out=tmp_path / "a.mp4", manager="Bright", time_limit=0.2)
    with imageio.get_reader(tmp_path / "a.mp4") as video:
        frame = video.get_data(0)
    assert frame.shape == (480, 1600, 3) and frame[:, 1130:].min() > 240


def test_a_frame_stack_is_rebuilt_as_sb3_builds_it(make):
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecFrameStack

    def sketch():
        return make("Sketch", num_envs=2, autoreset_mode="same_step")

    theirs = VecFrameStack(SB3VecEnv(vector.AwarenessView(sketch())), 3)
    model, seen = PPO("MlpPolicy", theirs), []
    model.policy.predict = lambda views, _: (seen.append(views) or np.array([FORWARD] * 2), None)
    agent = load_agent(model)
    ours = agent.attach(sketch())
    theirs.seed(5)
    expected, (observations, infos) = theirs.reset(), ours.reset(seed=5)
    for _ in range(4):
        actions = agent.act(observations, infos)
        assert np.array_equal(seen[-1], expected)
        expected, (observations, *_, infos) = theirs.step(actions)[0], ours.step(actions)
    agent.begin(1, 0)
    agent.act(observations, infos)
    assert seen[-1][0, :117].any() and not seen[-1][1, :234].any()


def test_a_goal_conditioned_model_plays_whole_episodes(stardoom, make, corridor):
    from stable_baselines3 import DQN, HerReplayBuffer

    Path("goal_wrappers.py").write_text(
        "from doom_hrl_envs.wrappers import ActionView, GoalConditioned\n"
        "def wrap(env):\n    return ActionView(GoalConditioned(env, terminate=False), 'discrete')\n"
    )
    env = ActionView(GoalConditioned(make("Sketch")), "discrete")
    DQN("MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, buffer_size=9).save("her.zip")
    code, output = stardoom("evaluate", "her.zip", "--env", SKETCH, "--maps", corridor())
    assert code == 1 and "--wrappers module:function" in output.splitlines()[-1]
    rules = {"maps": corridor(), "time_limit": 2, "wrappers": "goal_wrappers:wrap"}
    assert evaluate("her.zip", SKETCH, **rules)["episodes"][0]["seconds"] == 2


def test_wrappers_cannot_cut_an_episode_short(corridor):
    with pytest.raises(TypeError, match="still running"):
        evaluate(
            lambda _: FORWARD, maps=corridor(), wrappers=lambda e: gym.wrappers.TimeLimit(e, 2)
        )


def test_a_module_takes_an_argument_and_its_function_can_be_the_opponent(stardoom):
    Path("idlers.py").write_text(
        "def make(view):\n    policy = lambda observation: [0] * 5\n"
        "    policy.view = view\n    return policy\n"
    )
    words = ("--opponent", "idlers:make:multi_discrete", "--episodes", 2, "--json", "a.json")
    assert stardoom("evaluate", "hard", *words)[0] == 0
    assert json.loads(Path("a.json").read_text())["summary"]["win_rate"] == 1


def test_a_model_is_called_once_for_each_batch_and_implies_the_moba(make):
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", ActionView(make(MOBA), "multi_discrete"))
    predict, shapes = model.policy.predict, set()

    def counted(views, state, action_masks):
        shapes.add((views.shape[0], action_masks.shape))
        return predict(views, state, action_masks=action_masks)

    model.policy.predict = counted
    agent = load_agent(model)
    envs = agent.attach(make(agent.env_id, num_envs=4))
    assert agent.act(*envs.reset(seed=0)).shape == (4, 5) and shapes == {(4, (4, 39))}


def test_the_quick_sampler_draws_from_the_models_own_distribution(make):
    import torch
    from sb3_contrib import MaskablePPO

    from doom_hrl_envs.agents.policies.sb3_sampling import is_stock, sample_heads

    env = ActionView(make(MOBA), "multi_discrete")
    policy, (observation, _) = MaskablePPO("MlpPolicy", env, seed=0).policy, env.reset(seed=0)
    with torch.no_grad():
        policy.action_net.weight *= 200
        own = policy.get_distribution(torch.tensor(observation[None]), env.action_masks())
    drawn = sample_heads(policy, np.tile(observation, (4000, 1)), env.action_masks())
    assert is_stock(policy)
    for column, head in zip(drawn.T, own.distributions, strict=True):
        shares = np.bincount(column, minlength=head.probs.shape[1]) / 4000
        assert shares == pytest.approx(head.probs[0].numpy(), abs=0.03)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("benchmark", "ppg", "--protocol", "doom", "--workers", 1), "plays only StarMOBA"),
        (("benchmark", "starnet", "--protocol", "moba", "--workers", 1), "cannot play moba-v1"),
        (("benchmark", "rule", "--protocol", "competition", "--split", "validation"), "has no"),
        (("evaluate", "hard", "--opponent", "starnet"), "the opponent: this agent plays only"),
        (("evaluate", "json:loads:x:y", "--wrappers", "nothing"), "module:function"),
        (("evaluate", "os:getcwd:here"), "cannot be called with one argument"),
        (("demo", "--agent", "rule", "--manager", "all"), "has no managers"),
        (("tournament", "hard", "hard"), "each agent once"),
    ],
)
def test_a_wrong_pairing_gets_one_line(stardoom, words, message):
    code, output = stardoom(*words)
    assert code == 1 and message in output and len(output.splitlines()) == 1


def test_the_validation_split_plays_other_matches():
    test, validation = (
        benchmark("easy", quick=True, split=split, workers=1) for split in (None, "validation")
    )
    assert (test["protocol"], validation["protocol"]) == (
        "moba-quick-v1",
        "moba-quick-validation-v1",
    )
    assert not {e["seed"] for e in test["episodes"]} & {e["seed"] for e in validation["episodes"]}
