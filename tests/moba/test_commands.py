import json
from collections import Counter

import imageio.v2 as imageio
import numpy as np
import pytest
from pytest import approx

from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.benchmarks.demos import moba_demos
from doom_hrl_envs.benchmarks.demos.moba_keyboard import keys_to_action
from doom_hrl_envs.benchmarks.evaluation import moba_evaluation
from doom_hrl_envs.benchmarks.evaluation.moba_evaluation import summarise
from doom_hrl_envs.benchmarks.evaluation.statistics import wilson_interval
from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.moba import MOBA_ACTIONS
from doom_hrl_envs.moba.vector import MobaVectorEnv


def test_evaluate_covers_every_pairing_on_both_sides_and_can_be_repeated(capsys):
    result = moba_evaluation.evaluate(
        MobaAgent("hard"), "hard", episodes=64, opponent="easy", seed=5
    )
    matches = json.loads(json.dumps(result))["episodes"]
    kinds = Counter((match["hero"], match["opponent_hero"], match["side"]) for match in matches)
    assert len(kinds) == 32 and set(kinds.values()) == {2}
    assert len({match["seed"] for match in matches}) == 64
    assert result["summary"]["win_rate"] > 0.9 and len(result["pairings"]) == 16
    assert "hard against easy" in capsys.readouterr().out

    last, agent = matches[-1], MobaAgent("hard")
    options = {key: last[key] for key in ("hero", "opponent_hero", "side")}
    envs = agent.attach(MobaVectorEnv(opponent="easy", **options))
    observations, info = envs.reset(seed=last["seed"])
    agent.begin(0, last["seed"])
    while info["outcome"][0] == "running":
        observations, *_, info = envs.step(agent.act(observations, info))
    assert {key: info[key][0] for key in last} == last


def test_evaluate_keeps_to_a_named_hero():
    result = moba_evaluation.evaluate(
        MobaAgent("hard"), "", episodes=3, opponent="easy", seed=0, hero="shade"
    )
    assert [match["hero"] for match in result["episodes"]] == ["shade"] * 3


def test_the_summary_counts_draws_as_no_wins_and_averages_kd_per_match():
    rest = {"seconds": 1, "last_hits": 0, "combos": 0}
    rows = [("win", 3, 0), ("draw", 1, 2), ("loss", 0, 4), ("win", 5, 2)]
    summary = summarise([{"outcome": o, "kills": k, "deaths": d} | rest for o, k, d in rows])
    assert (summary["win_rate"], summary["draw_rate"], summary["kd"]) == (0.5, 0.25, 1.5)


def test_the_wilson_interval():
    assert wilson_interval(0.5, 10) == approx((0.2366, 0.7634), abs=1e-4)
    assert wilson_interval(1, 20) == approx((0.8389, 1), abs=1e-4)


def test_demo_writes_the_whole_match(tmp_path, monkeypatch):
    from doom_hrl_envs.moba import vector

    rules = vector.load_rules(time_limit=10)
    monkeypatch.setattr(vector, "load_rules", lambda *_: rules)
    out = tmp_path / "a match.mp4"
    info = moba_demos.demo(MobaAgent("hard"), MOBA_IDS[0], out=out, opponent="easy", seed=0)
    with imageio.get_reader(out) as reader:
        frames = [reader.get_data(index) for index in range(reader.count_frames())]
    assert (info["outcome"], info["seconds"], len(frames)) == ("draw", 10, 40 + 32)
    assert not np.array_equal(frames[0], frames[30])


@pytest.mark.parametrize("env_id", MOBA_IDS)
def test_play_runs_until_escape(env_id, monkeypatch, capsys):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    pygame.display.init()
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))
    moba_demos.play(env_id, opponent="easy", seed=0)
    assert "quit after 0 s" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("keys", "buttons"),
    [
        ({"d", "up"}, "move_forward move_left"),
        ({"space", "1"}, "skill_1"),
        ({"space", "3"}, "attack"),
        ({"f"}, "attack target_minion_2"),
        ({"k", "a", "left shift"}, "skill_2 move_back target_self aim_back aim_8m"),
    ],
)
def test_keys_press_buttons(scene, keys, buttons):
    s = scene().place((0, 0))
    s.minion(s.red, 2), s.minion(s.red, 4, health=9)
    action = keys_to_action(keys, s.step().observations[0])
    assert np.array_equal(action, MOBA_ACTIONS.press(*buttons.split()))
