import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.core.actions import ActionLayout, Subspace
from doom_hrl_envs.signals import conditions, layout
from doom_hrl_envs.wrappers import (
    Awareness,
    CombinedOptions,
    IntrinsicReward,
    Worker,
    vector,
    workers,
)


class Counter(gym.Env):
    """Observes the step's number, pays it as reward, and ends at 10."""

    action_layout = ActionLayout((Subspace("a", (("a1", "a2"),)), Subspace("b", (("b1",),))))
    action_space = action_layout.space()
    observation_space = gym.spaces.Box(0, 10, (), np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pressed = []
        return np.array(0), {"intrinsic": {"a": 0.0}}

    def step(self, action):
        self.pressed.append(action.tolist())
        count = len(self.pressed)
        return np.array(count), float(count), count == 10, False, {"intrinsic": {"a": -count}}


def always(choice):
    return lambda observations, **heard: np.full(len(observations), choice)


def options_env(*team, **arguments):
    env = CombinedOptions(Counter(), list(team), **arguments)
    env.reset(seed=0)
    return env


def test_equation_3_multiplies_the_members_probabilities():
    members = workers.members_of(np.array([0, 1, 5, 7]), 3)
    chances = np.array([0.5, 0.2, 0.1])
    assert workers.combined_probability(members, chances) == pytest.approx([1, 0.5, 0.05, 0.01])


@given(st.lists(st.booleans(), min_size=1, max_size=6))
def test_equation_4_intersects_the_initiation_sets(can_start):
    (masks,) = workers.combined_initiation(np.array([can_start]))
    for option, is_available in enumerate(masks):
        assert is_available == all(can for k, can in enumerate(can_start) if option >> k & 1)


def test_equation_5_takes_the_greatest_termination():
    members = workers.members_of(np.array([0, 1, 5, 7]), 3)
    assert workers.combined_termination(members, np.array([0.2, 0.9, 0.4])).tolist() == [
        1,
        0.2,
        0.4,
        0.9,
    ]


def test_an_option_fills_its_subspaces_and_leaves_the_rest_idle():
    env = options_env(
        Worker("a", "a", always(2), max_steps=1), Worker("b", "b", always(1), max_steps=1)
    )
    for option in range(4):
        env.step(option)
    assert env.unwrapped.pressed == [[0, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]]


def test_an_option_ends_with_its_first_member_and_discounts_its_reward():
    third = Worker("a", "a", always(1), termination=lambda before, after: after == 3)
    env = options_env(third, Worker("b", "b", always(1), max_steps=5), gamma=0.5)
    observation, reward, terminated, _, info = env.step(3)
    assert (observation, reward, terminated) == (3, 1 + 2 / 2 + 3 / 4, False)
    assert (info["option"]["length"], info["option"]["discount"]) == (3, 0.125)
    steps = env.transitions["a"]
    assert (steps.observations.tolist(), steps.next_observations.tolist()) == ([0, 1, 2], [1, 2, 3])
    assert (steps.extrinsic.tolist(), steps.intrinsic.tolist()) == ([1, 2, 3], [-1, -2, -3])
    assert steps.option_ended.tolist() == [False, False, True]
    assert env.step(2)[4]["option"]["length"] == 5 and list(env.transitions) == ["b"]
    assert env.step(2)[2] and env.transitions["b"].terminated.tolist() == [False, True]
    assert env.trace.summary() == {
        "options": {"b": {"uses": 2, "mean_length": 3.5}, "a+b": {"uses": 1, "mean_length": 3}},
        "switches": 1,
        "switch_rate": 0.5,
    }


def test_stochastic_policies_and_terminations_follow_their_probabilities():
    a = Worker("a", "a", lambda o: [[0.2, 0.0, 0.8]], termination=lambda *_: [0.5])
    b = Worker("b", "b", lambda o: [[0.5, 0.5]], termination=lambda *_: [0.75])
    env, firsts, lengths = options_env(a, b), [], []
    for seed in range(600):
        env.reset(seed=seed)
        option = env.step(3)[4]["option"]
        firsts.append(env.unwrapped.pressed[0] == [0, 1, 1])
        lengths.append(option["length"])
        assert option["probability"] == pytest.approx(
            env.transitions["a"].probabilities.prod() * 0.5 ** lengths[-1]
        )
    assert np.mean(firsts) == pytest.approx(0.8 * 0.5, abs=0.06)
    assert np.mean(lengths) == pytest.approx(1 / 0.75, abs=0.08)


def test_masks_follow_initiation_and_can_be_switched_off():
    team = Worker("a", "a", always(1), max_steps=1), Worker("b", "b", always(1), lambda o: o > 0)
    env = options_env(*team)
    assert env.action_masks().tolist() == [True, True, False, False]
    assert env.step(3)[4]["option"]["index"] == 1
    assert env.action_masks().all()
    free = options_env(*team, masks=False)
    assert free.action_masks().all() and free.step(3)[4]["option"]["index"] == 3


def test_a_worker_without_buttons_is_heard_by_another():
    listener = Worker(
        "a", "a", lambda o, goal: np.where(goal < 0, 0, goal), max_steps=1, listens=("goal",)
    )
    env = options_env(listener, Worker("goal", 3, always(2)))
    env.step(1)
    env.step(3)
    assert env.unwrapped.pressed == [[0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("team", "message"),
    [
        ([], "number of workers"),
        ([Worker("x", "c", always(0))], "unknown action subspace 'c'"),
        (
            [Worker("x", "a", always(0)), Worker("y", "a", always(0))],
            "two workers have the subspace",
        ),
        ([Worker("x", "a", always(0), listens=("x",))], "circle"),
        ([Worker("x", "a", always(3))], "policy of worker 'x'"),
        ([Worker("x", "a", lambda o: [[0.5, 0.2, 0.1]])], "sum to 1"),
        ([Worker("x", "a", always(0), termination=lambda *_: [2])], "termination of worker 'x'"),
    ],
)
def test_wrong_workers_are_refused(team, message):
    with pytest.raises(ValueError, match=message):
        options_env(*team).step(1)


@pytest.mark.parametrize("option", [2, -1, 0.5, [1, 1]])
def test_a_wrong_option_is_refused(option):
    with pytest.raises(ValueError, match="from 0 to 1"):
        options_env(Worker("a", "a", always(0))).step(option)


def test_starnets_workers_start_on_their_reasons_and_stop_on_news():
    calm, enemy, hurt, door, far_door, resource = vectors = np.zeros((6, layout.SIZE), np.float32)
    layout.field(enemy, "enemy")[0] = layout.field(resource, "resource")[0] = 1
    layout.field(hurt, "damage")[0] = 0.1
    layout.field(door, "door")[:], layout.field(far_door, "door")[:] = (1, 0, 0.6), (1, 0, 0.3)
    assert workers.option_of(conditions.reasons(vectors)).tolist() == [1, 3, 3, 5, 1, 9]
    stops = conditions.endings(
        np.array([calm, calm, enemy, enemy]), np.array([calm, enemy, calm, enemy + door])
    )
    assert stops[:, :2].tolist() == [[False, True], [True, False], [False, True], [True, True]]


def test_the_scripted_workers_fight_open_the_door_and_leave(make, corridor):
    path = corridor((3004, 600, 180, 180), (2001, 300, 80, 0))
    env = CombinedOptions(
        IntrinsicReward(Awareness(make(maps=path, time_limit=40))), scripted_workers()
    )
    _, info = env.reset(seed=0)
    earned = dict.fromkeys(("motion", "attack", "tool", "resource"), 0)
    while info["outcome"] == "running":
        *_, info = env.step(np.flatnonzero(env.action_masks())[-1])
        for name, steps in env.transitions.items():
            earned[name] += steps.intrinsic.sum()
    assert (info["outcome"], info["kills"]) == ("exit", 1)
    assert min(earned["attack"], earned["resource"]) > 0


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_the_vector_twin_plays_the_same_options_step_by_step(make, mode):
    task = {"scenario": "attack", "time_limit": 3}
    inner = vector.IntrinsicReward(make("Sketch", num_envs=3, autoreset_mode=mode, **task))
    envs, finished = vector.CombinedOptions(inner, scripted_workers()), []
    envs.reset(seed=0)
    for _ in range(90):
        masks = envs.action_masks()
        assert (masks[~envs.deciding & ~envs._episodes.is_over].sum(axis=1) == 1).all()
        *_, info = envs.step([np.flatnonzero(mask)[-1] for mask in masks])
        option = (info["final_info"] if info.get("_final_info", [0] * 3)[2] else info)["option"]
        if option["ended"][2]:
            finished.append(
                [option[key][2] for key in ("index", "length", "reward", "probability")]
            )
    env = CombinedOptions(IntrinsicReward(make("Sketch", **task)), scripted_workers())
    env.reset(seed=2)
    assert len(finished) > 6
    for expected in finished:
        *_, terminated, truncated, info = env.step(np.flatnonzero(env.action_masks())[-1])
        assert [
            info["option"][key] for key in ("index", "length", "reward", "probability")
        ] == expected
        if terminated or truncated:
            env.reset()


def test_options_work_on_the_moba_too(make):
    env = CombinedOptions(make("StarMOBA-1v1-v0"), [Worker("walk", "move", always(3), max_steps=8)])
    env.reset(seed=0)
    assert env.step(1)[4]["seconds"] == 2
