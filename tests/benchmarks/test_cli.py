import json
from pathlib import Path

import imageio.v2 as imageio
import numpy as np
import pytest

from doom_hrl_envs.benchmarks.demos import doom_keyboard
from doom_hrl_envs.benchmarks.evaluation import doom_evaluation
from doom_hrl_envs.benchmarks.speed import engines, stock_envs, timer
from doom_hrl_envs.doom.level.picture import COLOURS


def test_the_readmes_demo_reaches_the_exit_and_leaves_a_video(stardoom):
    code, output = stardoom("demo")
    assert code == 0 and "level3-320016: exit after" in output
    with imageio.get_reader("demo.mp4") as video:
        frames = list(video.iter_data())
    assert frames[0].shape == (480, 1120, 3) and len(frames) > 40
    route = [(frame[40:, 640:] > np.array(COLOURS["route"]) - 25).all(2).sum() for frame in frames]
    assert route[-1] > route[0] + 100


@pytest.mark.parametrize("words", [("--overlay",), ("--env", "stardoom-sketch-v0")])
def test_a_demo_of_the_learned_policy(stardoom, corridor, words):
    path = corridor(start=(1200, 128, 0))
    code, output = stardoom(
        "demo", "--agent", "ppo-oracle", "--maps", path, "--out", "a b.GIF", *words
    )
    assert code == 0 and "exit after" in output and len(imageio.mimread("a b.GIF")) > 1


@pytest.mark.slow
def test_evaluate_scores_each_level_on_its_test_maps(stardoom):
    levels = ("--env", "StarDoom-Navigation-v0")
    code, output = stardoom(
        "evaluate", "ppo-oracle", *levels, "--env", "StarDoom-Sketch-v0", "--json", "out/r.json"
    )
    result = json.loads(Path("out/r.json").read_text())
    assert code == 0 and "PMAT" in output and result["split"] == "test"
    assert [row["episodes"] for row in result["levels"].values()] == [50] + [20] * 5
    passed = [e["seconds"] for e in result["episodes"] if e["outcome"] == "exit"]
    assert result["summary"]["pmat"] == pytest.approx(np.mean(passed))
    assert result["summary"]["pass_rate"] == len(passed) / 150


def test_scores_and_intervals_from_worked_numbers():
    played = [("a", "exit", 10), ("a", "exit", 20), ("b", "death", 5), ("b", "timeout", 300)]
    rows = [dict(zip(("sha256", "outcome", "seconds"), row, strict=True)) for row in played]
    summary = doom_evaluation.summarise(rows, 300)
    assert [summary[key] for key in ("pass_rate", "pmat", "amat")] == [0.5, 15, 157.5]
    # Each map's episodes agree, so they count as two: Wilson's interval of 1 in 2.
    assert summary["pass_rate_interval"] == pytest.approx([0.0945, 0.9055], abs=0.005)
    assert (summary["amat_interval"], summary["pmat_interval"]) == ([15, 300], None)
    assert doom_evaluation.summarise(rows[2:], 300)["pmat"] is None


def test_a_users_function_plays_and_its_faults_keep_their_traceback(stardoom, corridor):
    Path("mine.py").write_text(
        "def use(observation):\n    return [0, 0, 0, 0, 0, 0, observation['status'][0] == 100]\n"
        "def broken(observation):\n    raise ValueError('my own fault')\n"
    )
    task = ("--maps", corridor(start=(1250, 128, 0)))
    code, output = stardoom("evaluate", "mine:use", *task)
    assert code == 0 and "100.0%" in output
    with pytest.raises(ValueError, match="my own fault"):
        stardoom("evaluate", "mine:broken", *task)


def test_both_games_share_the_commands(stardoom):
    words = (
        "--env",
        "StarMOBA-1v1-v0",
        "--opponent",
        "random",
        "--episodes",
        2,
        "--json",
        "r.json",
    )
    assert stardoom("evaluate", "hard", *words)[0] == 0
    assert json.loads(Path("r.json").read_text())["summary"]["win_rate"] == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("evaluate", "exprt"), "unknown agent 'exprt'"),
        (("evaluate", "nowhere:policy"), "nowhere"),
        (("evaluate", "random", "--env", "Level9"), "--env must be one of"),
        (("evaluate", "random", "--skill", 9), "skill must be"),
        (("evaluate", "random", "--episodes", 0), "episodes must be"),
        (("evaluate", "random", "--opponent", "hard", "--skill", 1), "--skill does not apply"),
        (("evaluate", "random", "--json", "."), "is a folder"),
        (("demo", "--out", "demo.txt"), "the ending of 'demo.txt'"),
        (("demo", "--agent", "random", "--map", 99), "from 0 to 19"),
        (("speed", "--only", "warp"), "--only must be one of"),
        (("maps", "show", "nowhere"), "no map is named"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(stardoom, words, message):
    code, output = stardoom(*words)
    assert code == 1 and message in output.splitlines()[-1] and "Traceback" not in output
    assert not list(Path().iterdir())


def test_a_person_walks_to_the_exit_with_the_keyboard(stardoom, corridor, monkeypatch):
    import pygame

    keys = iter([pygame.K_w, *[None] * 30, pygame.K_e, None])
    show = doom_keyboard.Window.show

    def type_and_show(window, frame):
        if key := next(keys, pygame.K_ESCAPE):
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))
        show(window, frame)

    monkeypatch.setattr(doom_keyboard.Window, "show", type_and_show)
    code, output = stardoom("play", "--maps", corridor(start=(1150, 128, 0)))
    assert code == 0 and "exit after" in output


def test_the_speed_rival_plays_the_same_frames(make):
    with engines.on_maps() as (settings, config, stack):
        envs = [
            stack.enter_context(stock_envs.StockEnv(config, settings)),
            make(maps=settings.maps),
        ]
        for env in envs:
            env.reset(seed=0)
        for buttons in timer.random_buttons(np.random.default_rng(0), 40):
            theirs, ours = (env.step(buttons)[0] for env in envs)
            assert (theirs["gamevariables"] == ours["status"]).all()
            # A few pixels differ between the two set-ups.
            assert (theirs["screen"] == ours["screen"]).mean() > 0.999


@pytest.mark.slow
def test_speed_reports_each_ratio_from_its_own_rates(stardoom):
    parts = [
        word
        for part in ("doom", "wrappers", "perception", "sketch", "moba", "memory")
        for word in ("--only", part)
    ]
    assert stardoom("speed", *parts, "--scale", 0.005, "--json", "speed.json")[0] == 0
    result = json.loads(Path("speed.json").read_text())
    rates = result["doom"]["steps_per_second"]
    assert result["doom"]["single_over_vizdoom"] == round(
        rates["our env"] / rates["ViZDoom's env"], 2
    )
    assert result["memory"]["samples"][-1]["map_changes"] == 10
    assert [path.name for path in Path().iterdir()] == ["speed.json"]
