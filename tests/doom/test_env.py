import hashlib
import shutil
import time

import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.engine.game_files import FREEDOOM1, FREEDOOM2
from doom_hrl_envs.doom.maps.map_sets import shipped_maps

press = DOOM_ACTIONS.press
FIRING_SQUAD = [(9, 200, y, 180) for y in (40, 100, 160, 220)]


def play(env, action, limit=3000):
    for _ in range(limit):
        result = env.step(action)
        if result[2] or result[3]:
            return result
    raise AssertionError("the episode did not end")


def fingerprint(env, seed, game_map, pause=0.0):
    observation, _ = env.reset(seed=seed, options={"map": game_map})
    digest = hashlib.sha256(observation["screen"])
    for buttons in np.random.default_rng(seed).random((60, 7)) < (
        0.2,
        0.2,
        0.8,
        0.3,
        0.2,
        0.4,
        0.3,
    ):
        time.sleep(pause)
        observation, reward, terminated, _, info = env.step(buttons)
        digest.update(observation["screen"].tobytes() + observation["status"].tobytes())
        digest.update(repr((reward, info)).encode())
        if terminated:
            break
    return digest.hexdigest()


def test_the_contracts_spaces_and_first_observation(make):
    env = make("Level3")
    observation, info = env.reset(seed=0, options={"map": 7})
    assert env.action_space == gym.spaces.MultiBinary(7)
    assert observation["screen"].shape == (120, 160, 3)
    assert observation["status"].tolist() == [100, 0, 50, 2]
    name = shipped_maps("level3", "train")[7].name
    assert set(info.pop("achievements").values()) == {-1} and not info.pop("is_success")
    assert info == {"outcome": "running", "map": name, "seconds": 0.0, "kills": 0}


def test_the_exit_terminates_with_ten(make, corridor):
    env = make(maps=corridor(start=(1250, 128, 0)))
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(press("use"))
    assert (reward, terminated, truncated, info["outcome"]) == (10, True, False, "exit")
    with pytest.raises(gym.error.ResetNeeded):
        env.step(press())


def test_death_terminates_and_repeats_the_last_frame(make, corridor):
    env = make(maps=corridor(*FIRING_SQUAD))
    env.reset(seed=0)
    observation, reward, terminated, truncated, info = play(env, press())
    assert (reward, terminated, truncated, info["outcome"]) == (-1, True, False, "death")
    assert observation["status"][0] == 0 and observation["screen"].any()


def test_the_time_limit_truncates_at_300_seconds_with_a_real_frame(make, corridor):
    env = make(maps=corridor(), frame_skip=35)
    env.reset(seed=0)
    frames = [env.step(press("turn_left"))[0]["screen"] for _ in range(299)]
    observation, reward, terminated, truncated, info = env.step(press("turn_left"))
    assert (reward, terminated, truncated) == (-1, False, True)
    assert (info["outcome"], info["seconds"]) == ("timeout", 300)
    assert observation["screen"].any() and (observation["screen"] != frames[-1]).any()


def test_in_the_competition_death_restarts_the_map_and_the_clock_runs_on(make, corridor):
    env = make("Competition", maps=corridor(*FIRING_SQUAD), time_limit=30)
    env.reset(seed=0)
    steps = [env.step(press()) for _ in range(200)]
    deaths = [step for step in steps if step[1] == -1]
    assert len(deaths) >= 2 and not any(step[2] or step[3] for step in steps)
    assert all(step[0]["status"][0] == 100 for step in deaths)
    assert (np.diff([step[4]["seconds"] for step in steps]) > 0).all()


def test_use_acts_on_the_press_and_not_while_held(make, corridor):
    env = make(maps=corridor(start=(1100, 128, 0)), time_limit=4)
    env.reset(seed=0)
    assert play(env, press("move_forward", "use"))[4]["outcome"] == "timeout"


def test_the_first_step_already_moves_and_turns(make, corridor):
    env = make(maps=corridor())
    env.unwrapped.game.request("pose")
    env.reset(seed=0)
    env.step(press("move_forward", "turn_left"))
    x, _, _, degrees = env.unwrapped.game.state.variables[engine.X : engine.ANGLE + 1]
    assert x > 70 and degrees == pytest.approx(4 * 1.7578, abs=0.01)


def test_kills_start_from_zero_in_each_episode(make, corridor):
    env = make(maps=corridor((3004, 200, 128, 0)), time_limit=4)
    for _ in range(2):
        assert env.reset(seed=0)[1]["kills"] == 0
        assert play(env, press("attack"))[4]["kills"] == 1


def test_the_same_seed_gives_the_same_bytes_whatever_came_before(make):
    used, rng = make("Level5"), np.random.default_rng(0)
    for game_map in range(6):
        fingerprint(used, int(rng.integers(1000)), int(rng.integers(20)))
        with gym.make("StarDoom-Level5-v0") as fresh:
            assert fingerprint(used, 1, game_map) == fingerprint(fresh, 1, game_map)
    assert fingerprint(used, 1, 0) != fingerprint(used, 2, 0)


def test_neither_delays_nor_privileges_change_the_bytes(make):
    plain, privileged = make("Level4"), make("Level4")
    privileged.unwrapped.game.request("pose", "depth", "labels", "objects", "sectors")
    for game_map in range(3):
        assert fingerprint(plain, 0, game_map) == fingerprint(privileged, 0, game_map, 0.005)


def test_another_process_gives_the_same_bytes(make, python):
    script = f"""
import runpy, gymnasium as gym
fingerprint = runpy.run_path({__file__!r})["fingerprint"]
print(fingerprint(gym.make("doom_hrl_envs:StarDoom-Level2-v0"), 4, 3))
"""
    assert python(script).strip() == fingerprint(make("Level2"), 4, 3)


def test_observations_are_not_overwritten_by_later_steps(make):
    env = make()
    screen = env.reset(seed=0)[0]["screen"]
    kept = screen.copy()
    env.step(press("turn_left"))
    assert (screen == kept).all()


@pytest.mark.parametrize("action", [[0, 0, 1, 0, 0, 0, 0], np.eye(7)[2], np.eye(7, dtype=bool)[2]])
def test_lists_floats_and_bools_are_actions(make, action):
    env = make()
    env.reset(seed=0)
    expected = env.step(press("move_forward"))[0]["screen"]
    env.reset(seed=0)
    assert (env.step(action)[0]["screen"] == expected).all()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (3, "shape"),
        ([0] * 6, r"\(7,\)"),
        ([0.5] * 7, "0 and 1"),
        ([np.nan] * 7, "0 and 1"),
        (["a"] * 7, "0 and 1"),
    ],
)
def test_a_wrong_action_is_refused(make, action, message):
    env = make().unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.step(action)


@pytest.mark.parametrize(
    "arguments",
    [
        {"skill": 6},
        {"split": "dev"},
        {"frame_skip": 0},
        {"resolution": (100, 100)},
        {"time_limit": -1},
        {"maps": "nowhere"},
        {"maps": 3},
        {"skil": 1},
    ],
)
def test_a_wrong_argument_is_refused_by_name(make, arguments):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=next(iter(arguments))):
        make(**arguments)


@pytest.mark.parametrize("options", [{"map": 20}, {"map": -1}, {"map": "nowhere"}, {"mapp": 0}])
def test_a_wrong_reset_option_is_refused(make, options):
    with pytest.raises(ValueError, match="map"):
        make().reset(options=options)


def test_a_folder_of_wads_with_spaces_and_capitals(make, corridor):
    first = corridor(name="my maps/first one.WAD")
    corridor(name="my maps/second.wad", start=(500, 128, 90))
    shutil.copy(first, first.with_name("notes.txt"))
    env = make(maps=first.parent)
    assert [env.reset(options={"map": n})[1]["map"] for n in (0, 1)] == ["first one", "second"]


@pytest.mark.parametrize(
    ("wad", "name"), [(FREEDOOM2, "freedoom2:MAP07"), (FREEDOOM1, "freedoom1:E2M1")]
)
def test_freedooms_own_levels_play(make, wad, name):
    env = make(maps=wad)
    first = env.reset(seed=0, options={"map": 0})[0]["screen"]
    observation, info = env.reset(seed=0, options={"map": name})
    assert info["map"] == name and (observation["screen"] != first).any()
    assert env.step(press("move_forward"))[4]["outcome"] == "running"


def test_human_mode_shows_each_frame_in_a_window(make):
    import pygame

    env = make(render_mode="human")
    screen = env.reset(seed=0)[0]["screen"]
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert (shown[::4, ::4] == screen).all()
