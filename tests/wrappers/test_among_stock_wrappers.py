"""Our wrappers give the right values with Gymnasium's own in between, or refuse to be built."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers as stock
from gymnasium.utils.env_checker import data_equivalence

from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.doom.maps.unmodelled import UnmodelledWarning
from doom_hrl_envs.wrappers import (
    Awareness,
    CombinedOptions,
    IntrinsicReward,
    PathReward,
    PixelView,
    RewardCurriculum,
    WallDashGuard,
    vector,
)

FORWARD, CHARGE = np.int8([[0, 0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 1, 0]])


class Repeat(gym.Wrapper):
    """As `RepeatAction`, which older Gymnasiums lack."""

    def step(self, action):
        total = 0.0
        for _ in range(4):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


def rescaled(env):
    return stock.TransformObservation(env, lambda o: o | {"awareness": o["awareness"] - 2}, None)


BETWEEN = {
    "rescaled": rescaled,
    "stacked": lambda env: stock.FrameStackObservation(env, 3),
    "delayed": lambda env: stock.DelayObservation(env, 2),
    "timed": lambda env: stock.TimeAwareObservation(env, flatten=False),
}


def aware(make, name, **arguments):
    env = make(name, **arguments)
    return env if name == "Sketch" else Awareness(env, screen=False)


def played(env, actions, seed=3):
    env.reset(seed=seed)
    return [env.step(action) for action in actions]


@pytest.mark.parametrize("between", BETWEEN)
@pytest.mark.parametrize("name", ["Navigation", "Sketch"])
def test_no_change_of_the_observation_changes_a_reward_or_the_guard(make, name, between):
    def results(inner):
        env = inner(aware(make, name, level="navigation", max_episode_steps=99))
        env = PathReward(IntrinsicReward(WallDashGuard(env), "default"))
        steps = played(env, [CHARGE] * 60)
        return [(s[1], s[4]["intrinsic"], s[4]["action_taken"].tolist()) for s in steps]

    expected = results(lambda env: env)
    assert results(BETWEEN[between]) == expected
    assert sum(step[1]["attack"] for step in expected) == -60
    assert any(step[2] != CHARGE.tolist() for step in expected)


@pytest.mark.parametrize("between", ["rescaled", "stacked", "delayed"])
def test_our_workers_read_the_awareness_as_its_source_gave_it(make, between):
    def results(inner):
        env = CombinedOptions(inner(IntrinsicReward(make("Sketch", skill=1))), scripted_workers())
        return [(s[1], s[4]["option"], s[4]["seconds"]) for s in played(env, [15] * 12)]

    assert results(BETWEEN[between]) == results(lambda env: env)


@pytest.mark.parametrize("repeat", [Repeat, lambda env: stock.RepeatAction(env, 4)])
@pytest.mark.parametrize("name", ["Navigation", "Sketch"])
def test_a_repeat_further_in_is_paid_for_all_its_steps(make, name, repeat):
    if repeat is not Repeat and not hasattr(stock, "RepeatAction"):
        pytest.skip("this Gymnasium has no RepeatAction")

    def totals(inner, steps):
        env = PathReward(IntrinsicReward(inner(aware(make, name, level="navigation"))))
        results = played(env, [CHARGE] * steps)
        return np.sum([[s[1], *s[4]["intrinsic"].values()] for s in results], 0)

    expected = totals(lambda env: env, 16)
    assert totals(repeat, 4) == pytest.approx(expected) and expected[0] and expected[2] == -16


def test_a_workers_own_reward_covers_a_repeat(make, corridor):
    inner = Repeat(IntrinsicReward(make("Sketch", maps=corridor((3004, 900, 128, 0)))))
    env = CombinedOptions(inner, scripted_workers({"attack": lambda _: [1]}))
    played(env, [2])
    assert env.transitions["attack"].intrinsic[0] == 4


def test_the_guard_turns_as_far_under_a_repeat(make, corridor):
    def seconds_turned(inner):
        env = WallDashGuard(inner(make("Sketch", maps=corridor(start=(200, 40, 270)))))
        infos = [step[4] for step in played(env, [FORWARD] * 40)]
        guarded = [info["guarded"] for info in infos]
        first = guarded.index(True)
        return infos[guarded.index(False, first)]["seconds"] - infos[first]["seconds"]

    assert 0 <= seconds_turned(Repeat) - seconds_turned(lambda env: env) < 16 / 35


def test_the_guard_reports_the_buttons_that_stuck(make):
    env = WallDashGuard(stock.StickyAction(make("Sketch"), 0.999999))
    taken = [step[4]["action_taken"].tolist() for step in played(env, [FORWARD, CHARGE])]
    assert taken == [FORWARD.tolist()] * 2


def test_a_reset_or_a_death_further_in_is_not_taken_for_a_walk(make, corridor):
    def paid(env):
        return [step[1] for step in played(env, [FORWARD] * 20)]

    inner = stock.Autoreset(make(maps=corridor(), time_limit=1))
    rewards = paid(WallDashGuard(PathReward(Awareness(inner))))
    assert rewards[9] == 0 and rewards[:9] == rewards[10:19]
    arena = corridor(*[(9, 600, y, 180) for y in range(40, 240, 45)], start=(64, 128, 0))
    env = PathReward(Awareness(Repeat(make("Competition", maps=arena, skill=5))), 1)
    rewards = [step[1] for step in played(env, [FORWARD] * 60)]
    assert -1 in rewards and min(rewards) > -150


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_the_curriculum_pays_for_all_the_steps_of_a_repeat(make, mode):
    def total(inner, steps):
        if mode is None:
            env = RewardCurriculum(inner(make(MOBA_ID)), stage=3)
        else:
            bare = make(MOBA_ID, num_envs=2, vectorization_mode=mode, wrappers=[inner])
            env = vector.RewardCurriculum(bare, stage=3)
        action = np.zeros(env.action_space.shape, np.int8)
        action[..., 6] = 1
        return sum(step[1] for step in played(env, [action] * steps)), env.get_progress()["steps"]

    (expected, steps), (found, counted) = total(lambda env: env, 200), total(Repeat, 50)
    assert found == pytest.approx(expected) and np.all(expected) and counted == steps


@pytest.mark.parametrize("autoreset", ["NextStep", "SameStep"])
@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("name", ["Level3", "Sketch", "Level3, aware inside"])
def test_our_twins_work_over_gymnasiums_vector_envs(make, name, mode, autoreset):
    name, _, is_inside = name.partition(",")

    def results(**form):
        envs = make(name, num_envs=2, time_limit=2, **form)
        if "awareness" not in envs.single_observation_space.spaces:
            envs = vector.Awareness(envs)
        envs = vector.PathReward(vector.IntrinsicReward(vector.WallDashGuard(envs), "default"))
        envs = vector.AwarenessView(vector.CombinedOptions(envs, scripted_workers()))
        steps = played(envs, [np.array([15, 1])] * 40)
        keys = ("intrinsic", "action_taken", "option", "awareness")
        finals = [list(step[4]["final_obs"]) for step in steps if "final_obs" in step[4]]
        return [[*step[:4], *(step[4][key] for key in keys)] for step in steps], finals

    form = {"vectorization_mode": mode, "vector_kwargs": {"autoreset_mode": autoreset}}
    found = results(**form, wrappers=[Awareness] if is_inside else [])
    assert data_equivalence(found, results(autoreset_mode=autoreset))


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_masks_come_through_gymnasiums_vector_envs(make, mode):
    ours, theirs = (
        vector.ActionView(make(MOBA_ID, num_envs=2, vectorization_mode=form), "multi_discrete")
        for form in (None, mode)
    )
    ours.reset(seed=0), theirs.reset(seed=0)
    assert np.array_equal(ours.action_masks(), theirs.action_masks())
    assert not theirs.action_masks().all()


def test_a_vector_observation_wrapper_in_between(make):
    def rewards(inner):
        envs = vector.IntrinsicReward(inner(make("Sketch", num_envs=2)), "default")
        return [step[1].tolist() for step in played(envs, [np.array([CHARGE] * 2)] * 20)]

    assert rewards(
        lambda envs: stock.vector.VectorizeTransformObservation(envs, rescaled)
    ) == rewards(lambda envs: envs)


def test_an_order_that_cannot_work_is_refused_with_the_one_that_does(make):
    sketch, listed = make("Sketch"), stock.vector.DictInfoToList(make("Sketch", num_envs=2))
    for build, message in [
        (lambda: vector.IntrinsicReward(listed), "put DictInfoToList outside IntrinsicReward"),
        (lambda: PathReward(stock.FlattenObservation(sketch)), "flattening outside PathReward"),
        (lambda: vector.AwarenessView(listed), "put DictInfoToList outside AwarenessView"),
        (
            lambda: WallDashGuard(stock.TransformAction(sketch, np.flip, None)),
            "put TransformAction outside WallDashGuard",
        ),
        (
            lambda: CombinedOptions(stock.Autoreset(sketch), scripted_workers()),
            "put Autoreset outside CombinedOptions",
        ),
        (
            lambda: CombinedOptions(PixelView(Awareness(make())), scripted_workers()),
            "put any view or flattening outside CombinedOptions",
        ),
    ]:
        with pytest.raises(TypeError, match=message):
            build()


@pytest.mark.parametrize("more", [{}, {"num_envs": 1, "vectorization_mode": "sync"}])
@pytest.mark.parametrize("name", ["Level1", "Sketch"])
def test_path_reward_says_when_a_map_has_no_route(make, corridor, name, more):
    env = make(name, maps=corridor(name="walled.wad", floors=(0, 64)), **more)
    if name != "Sketch":
        env = (vector.Awareness if more else Awareness)(env)
    with pytest.warns(UnmodelledWarning, match="no route to an exit is known in walled"):
        (vector.PathReward if more else PathReward)(env).reset(seed=0)
