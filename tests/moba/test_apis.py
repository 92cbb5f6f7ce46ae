"""The single, vector and two-player envs as their users and libraries meet them."""

import copy
import json
import multiprocessing
import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from doom_hrl_envs.moba import HEROES, MOBA_ACTIONS, MobaParallelEnv, named, observation_span
from doom_hrl_envs.moba.drawing import draw_match
from doom_hrl_envs.moba.env import MobaEnv
from doom_hrl_envs.moba.vector import MobaVectorEnv
from doom_hrl_envs.wrappers import ActionView

ID = "StarMOBA-1v1-v0"
FORWARD = MOBA_ACTIONS.press("move_forward")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def trace(env, actions):
    return np.array([env.step(action)[0] for action in actions])


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes():
    check_env(gym.make(gym.spec(ID)).unwrapped)


@pytest.mark.filterwarnings("error")
def test_pettingzoos_checkers_pass():
    parallel_api_test(MobaParallelEnv(), num_cycles=4000)
    parallel_seed_test(MobaParallelEnv)


@pytest.mark.parametrize("view", [None, "multi_discrete"])
def test_maskable_ppo_trains_and_keeps_to_the_masks(view):
    import sb3_contrib

    env = ActionView(gym.make(ID), view) if view else gym.make(ID)
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, device="cpu")
    model.learn(128)
    observation, _ = env.reset(seed=0)
    for _ in range(50):
        masks = env.get_wrapper_attr("action_masks")()
        action, _ = model.predict(observation, action_masks=masks)
        buttons = MOBA_ACTIONS.to_buttons(action) if view else action
        assert (buttons <= observation[observation_span("buttons")]).all()
        observation, *_ = env.step(action)


def test_the_tuple_view_presses_the_same_buttons():
    env, plain = ActionView(gym.make(ID), "tuple"), gym.make(ID)
    assert [space.n for space in env.action_space] == [7, 9, 9, 4, 10]
    env.reset(seed=0), plain.reset(seed=0)
    same = MOBA_ACTIONS.press("skill_1", "move_forward", "aim_left", "aim_8m", "target_self")
    assert np.array_equal(env.step((2, 3, 1, 3, 9))[0], plain.step(same)[0])


def test_heroes_and_side_are_drawn_unless_given():
    env = MobaEnv()
    infos = [env.reset(seed=seed)[1] for seed in range(300)]
    assert len({(info["hero"], info["opponent_hero"], info["side"]) for info in infos}) == 32
    env = MobaEnv(hero="Shade", opponent_hero=["cinder", "bastion"], side="RED")
    drawn = {
        tuple(map(env.reset(seed=n)[1].get, ("hero", "opponent_hero", "side"))) for n in range(20)
    }
    assert drawn == {("shade", "cinder", "red"), ("shade", "bastion", "red")}
    info = env.reset(options={"hero": "kestrel"})[1]
    assert (info["hero"], info["side"], env.reset()[1]["hero"]) == ("kestrel", "red", "shade")


def test_info_keeps_its_keys_and_types_to_the_end():
    env = gym.make(ID)
    _, first = env.reset(seed=0)
    rewards, is_over = [], False
    while not is_over:
        _, reward, is_over, _, info = env.step(FORWARD)
        assert list(map(type, info.values())) == list(map(type, first.values()))
        rewards.append(reward)
    assert (info["outcome"], rewards[-1], any(rewards[:-1])) == ("loss", -1, False)
    assert json.loads(json.dumps(info)) == info
    with pytest.raises(ResetNeeded, match="over"):
        env.step(FORWARD)


def test_any_match_replays_from_the_seed_in_its_info(random_actions):
    envs, env = MobaVectorEnv(3), MobaEnv()
    _, info = envs.reset()
    actions = random_actions(np.random.default_rng(0), 500, 3)
    played = trace(envs, actions)
    env.reset(seed=info["seed"][2])
    assert np.array_equal(trace(env, actions[:, 2]), played[:, 2])


def test_a_saved_state_continues_alike_in_every_api(random_actions):
    env, actions = MobaEnv(side="red"), random_actions(np.random.default_rng(0), 600)
    env.reset(seed=1)
    last = trace(env, actions[:300])[-1]
    state = json.loads(json.dumps(env.get_state()))
    future = trace(env, actions[300:])
    other, envs = MobaEnv(), MobaVectorEnv(2)
    assert np.array_equal(other.set_state(state)[0], last)
    assert np.array_equal(trace(other, actions[300:]), future)
    envs.set_state([state, state])
    assert envs.get_state() == [state, state]
    assert np.array_equal(trace(envs, actions[300:, None].repeat(2, 1))[:, 1], future)
    assert np.array_equal(MobaParallelEnv().set_state(state)[0]["red"], last)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: {"version": 2}, "version 2"),
        (lambda state: {"game": "0"}, "under other rules"),
        (lambda state: {"match": state["match"][:-40]}, "damaged"),
        (lambda state: {"match": state["match"][:90] + "AAAA" + state["match"][94:]}, "damaged"),
        (lambda state: {"match": state["opponent_memory"]}, "damaged"),
        (lambda state: {"format": "other"}, "not a stardoom-moba-state"),
    ],
)
def test_a_damaged_state_is_refused(change, message):
    env = MobaEnv()
    env.reset(seed=0)
    state = env.get_state()
    with pytest.raises(ValueError, match=message):
        env.set_state(state | change(state))
    assert env.get_state() == state


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike(clone):
    env = gym.make(ID)
    env.reset(seed=0)
    trace(env, [FORWARD] * 50)
    twin = clone(env)
    assert np.array_equal(trace(twin, [FORWARD] * 99), trace(env, [FORWARD] * 99))


def test_results_are_the_callers_to_keep():
    envs = MobaVectorEnv(2)
    observations, info = envs.reset(seed=0)
    kept = copy.deepcopy((observations, info["seconds"], envs.action_masks()))
    held = (observations, info["seconds"], envs.action_masks())
    trace(envs, [[FORWARD, FORWARD]] * 40)
    assert all(map(np.array_equal, kept, held))


def test_without_autoreset_a_finished_match_waits_for_its_reset():
    envs, actions = MobaVectorEnv(2, autoreset_mode="disabled"), [FORWARD, FORWARD]
    envs.reset(seed=[5, 6])
    terminated = np.zeros(2, bool)
    while not terminated.all():
        last, _, ended, _, _ = envs.step(actions)
        terminated |= ended
    with pytest.warns(UserWarning, match="every episode is over"):
        observations, rewards, terminated, _, _ = envs.step(actions)
    assert np.array_equal(observations, last) and not terminated.any() and not rewards.any()
    observations, _ = envs.reset(seed=[None, 9], options={"reset_mask": np.array([False, True])})
    assert np.array_equal(observations, [last[0], MobaEnv().reset(seed=9)[0]])


def test_reset_options_may_differ_per_slot():
    _, info = MobaVectorEnv(2).reset(options={"hero": ["shade", "cinder"], "side": "red"})
    assert (info["hero"].tolist(), info["side"].tolist()) == (["shade", "cinder"], ["red"] * 2)


def test_self_play_resets_both_slots_of_a_match_together():
    envs = gym.make_vec(ID, 2, self_play=True, autoreset_mode="same_step")
    _, info = envs.reset(seed=0)
    assert info["hero"].tolist() == info["opponent_hero"][::-1].tolist()
    while "final_info" not in info:
        *_, info = envs.step([FORWARD, FORWARD * 0])
    assert info["_final_info"].all() and not info["seconds"].any()
    assert sorted(info["side"]) == ["blue", "red"]


def step_and_exit(envs, expected):
    sys.exit(not np.array_equal(envs.step([FORWARD] * 4)[0], expected))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_after_threaded_steps_can_step():
    envs, twin = MobaVectorEnv(4, threads=2), MobaVectorEnv(4, threads=1)
    envs.reset(seed=0), twin.reset(seed=0)
    envs.step([FORWARD] * 4)
    expected = trace(twin, [[FORWARD] * 4] * 2)[-1]
    child = multiprocessing.get_context("fork").Process(target=step_and_exit, args=(envs, expected))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_another_process_plays_alike_from_the_cache_and_without_torch(tmp_path):
    env = MobaEnv()
    env.reset(seed=3)
    expected = trace(env, [FORWARD] * 200)[-1].sum()
    script = (
        "import sys, gymnasium as gym; from doom_hrl_envs.moba import MOBA_ACTIONS, advance\n"
        f"env = gym.make('{ID}'); env.reset(seed=3)\n"
        "for _ in range(200): obs = env.step(MOBA_ACTIONS.press('move_forward'))[0]\n"
        "print(repr(obs.sum()), len(advance.advance.stats.cache_hits), 'torch' in sys.modules)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=environment, cwd=tmp_path
    )
    assert run.stdout.decode().split() == [repr(expected), "1", "False"], run.stderr


def test_the_picture_shows_health_cooldowns_and_only_what_a_viewer_sees(scene):
    s = scene().place((-9, 0), (9, 4))
    everything, blues = draw_match(s.match), draw_match(s.match, viewer=0)
    s.enemy["health"] /= 2
    s.red["cooldowns"][0] = 5
    assert not np.array_equal(draw_match(s.match), everything)
    assert np.array_equal(draw_match(s.match, viewer=0), blues)
    s.blue["cooldowns"][0] = 5
    assert not np.array_equal(draw_match(s.match, viewer=0), blues)


def test_the_window_shows_the_rgb_picture():
    import pygame

    shown, drawn = MobaEnv(render_mode="human"), MobaEnv(render_mode="rgb_array")
    for env in (shown, drawn):
        env.reset(seed=0)
        env.step(FORWARD)
    pixels = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    shown.close()
    assert np.array_equal(pixels, drawn.render())


def test_named_fields_are_the_flat_values():
    observation, _ = MobaEnv(hero="cinder").reset(seed=0)
    assert named(observation)["heroes"][0]["role"].tolist() == [0, 1, 0, 0]
    assert observation[observation_span("heroes")][:4].tolist() == [0, 1, 0, 0]
    assert named(np.stack([observation] * 5))["heroes"]["health"].shape == (5, 2)


def started(env):
    env.reset()
    return env


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MobaEnv(hero="mage"), "hero must be one of " + ", ".join(map(repr, HEROES))),
        (lambda: MobaEnv(opponent_hero=[]), "opponent_hero must be one of 'kestrel'"),
        (lambda: MobaParallelEnv(red_hero=3), "red_hero must be one of 'kestrel'"),
        (lambda: MobaEnv(opponent="expert"), "opponent must be one of 'random', 'easy'"),
        (lambda: MobaEnv(side="left"), "side must be one of 'blue', 'red'"),
        (lambda: MobaEnv(render_mode="ansi"), "render_mode must be one of"),
        (lambda: MobaEnv().reset(seed=-1), "seed must be a whole number"),
        (lambda: MobaEnv().reset(options={"map": 1}), "options.map is unknown; choose from hero"),
        (lambda: started(MobaEnv()).step([1, 0]), r"shape \(26,\)"),
        (lambda: started(MobaEnv()).step(FORWARD * 2), "only 0 and 1"),
        (lambda: started(MobaParallelEnv()).step({"blue": FORWARD}), "'blue' and 'red'"),
        (lambda: MobaVectorEnv(0), "num_envs must be a whole number from 1 to 65536"),
        (lambda: MobaVectorEnv(3, self_play=True), "even num_envs"),
        (lambda: MobaVectorEnv(2, self_play=True, opponent="hard"), "leave out opponent"),
        (lambda: MobaVectorEnv(2).reset(seed=[1]), "each of 2 envs"),
        (lambda: MobaVectorEnv(2).reset(options={"reset_mask": [True, False]}), "first reset"),
        (lambda: named(np.zeros(5)), "has 339 or 550 values"),
    ],
)
def test_bad_input_is_refused_with_its_cause(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


@pytest.mark.parametrize("make", [MobaEnv, MobaVectorEnv, MobaParallelEnv])
def test_nothing_works_before_the_first_reset(make):
    with pytest.raises(ResetNeeded):
        make().step(FORWARD)
    with pytest.raises(ResetNeeded):
        make().action_masks()
