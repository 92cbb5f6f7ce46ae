import numpy as np
import pytest

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.contract import EVENTS
from doom_hrl_envs.doom.game import REWARDS
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rewards import DEFAULT_WEIGHTS
from doom_hrl_envs.signals.tally import INTRINSIC, Tally
from doom_hrl_envs.wrappers import Awareness, IntrinsicReward

press = DOOM_ACTIONS.press
FIRE = {"last_action": press("attack")}
ENEMY, RESOURCE = {"enemy": [1, 0.5, 0.3]}, {"resource": [1, 0.5, 0.3]}


def intrinsic_rewards(before, after, events):
    tally = Tally(*before.shape)
    tally.see(before)
    tally.add_step(after, events)
    return tally.totals[:, INTRINSIC]


def vector(fields):
    values = np.zeros((1, layout.SIZE), np.float32)
    for name, value in fields.items():
        layout.field(values, name)[:] = value
    return values


@pytest.mark.parametrize(
    ("before", "after", "happened", "expected"),
    [
        ({}, {}, "", [0, 0, 0, 0]),
        ({}, FIRE, "", [0, -1, 0, 0]),
        ({}, FIRE | ENEMY, "", [0, -1, 0, 0]),
        (ENEMY, {}, "", [0, 0, 0, 0]),
        (ENEMY, FIRE, "", [-1, 1, 0, 0]),
        (ENEMY | {"on_target": 1}, FIRE, "", [1, 1, 0, 0]),
        ({}, {}, "usable used", [1, 0, 1, 0]),
        ({}, {}, "usable", [0, 0, -1, 0]),
        ({}, {"last_action": press("use")}, "", [0, 0, 0, 0]),
        (RESOURCE, {"moved": [0.5, 0.2]}, "", [0, 0, 0, 1]),
        (RESOURCE, {"moved": [0.3, -0.3]}, "", [0, 0, 0, -1]),
        (RESOURCE, {}, "", [0, 0, 0, -1]),
        ({}, RESOURCE | {"moved": [0.5, 0]}, "", [0, 0, 0, 0]),
        ({}, {}, "picked_up", [1, 0, 0, 0]),
        ({}, {}, "new_ground", [1, 0, 0, 0]),
        ({}, {"wall_dash": 1}, "", [-1, 0, 0, 0]),
    ],
)
def test_each_case_of_each_formula(before, after, happened, expected):
    events = np.zeros(1, EVENTS)
    for name in happened.split():
        events[name] = True
    assert not intrinsic_rewards(vector(before), vector(after), events).any()
    events["stepped"] = True
    assert intrinsic_rewards(vector(before), vector(after), events)[0].tolist() == expected


@pytest.fixture(params=["engine", "sketch"])
def scene(request, make, corridor):
    def build(*things, weights=None, **layout):
        path = corridor(*things, **layout)
        env = make("Sketch", maps=path) if request.param == "sketch" else Awareness(make(maps=path))
        env = IntrinsicReward(env, weights)
        env.reset(seed=0)
        return env

    return build


def earned(env, *buttons):
    return list(env.step(press(*buttons))[4]["intrinsic"].values())


def test_shots_in_a_staged_scene(scene):
    assert earned(scene(), "attack") == [0, -1, 0, 0]
    assert earned(scene((3001, 300, 128, 0)), "attack") == [1, 1, 0, 0]
    assert earned(scene((3001, 300, 220, 0)), "attack") == [-1, 1, 0, 0]


def test_a_door_pays_once_and_the_exit_pays(scene):
    env = scene(start=(980, 128, 0))
    assert [earned(env, *buttons)[2] for buttons in ((), ("use",), (), ("use",))] == [-1, 1, 0, 0]
    assert earned(scene(start=(1250, 128, 0)), "use") == [1, 0, 1, 0]
    assert earned(scene(), "use") == [0, 0, 0, 0]


def test_walking_to_a_resource_and_over_it(scene):
    env = scene((2015, 200, 128, 0))
    assert earned(env)[3] == -1
    steps = np.array([earned(env, "move_forward") for _ in range(7)])
    assert steps[1, 3] == 1 and steps[-1, 3] == 0
    # Two new squares, at x = 128 and 192, and the pickup.
    assert steps[:, 0].sum() == 3


def test_weights_add_to_the_reward(scene):
    assert scene().step(press("attack"))[1] == 0
    assert scene(weights={"attack": 0.25}).step(press("attack"))[1] == -0.25
    assert scene(weights="default").step(press("attack"))[1] == -DEFAULT_WEIGHTS["attack"]


def test_at_the_default_weights_loitering_does_not_beat_finishing(make, corridor):
    # On a ledge, a medikit that is never needed stays in view for the whole episode.
    path = corridor((2012, 1100, 128, 0), start=(800, 128, 0), door=0, floors=(0, 32))
    env = IntrinsicReward(make("Sketch", maps=path), "default")
    env.reset(seed=0)
    dance = [
        press("move_forward"),
        *[press(side, "move_forward") for side in ("move_left", "move_right")],
    ]
    steps = [env.step(dance[n // 8 % 3]) for n in range(2625)]
    assert steps[-1][3] and sum(step[1] for step in steps) < REWARDS["exit"]
    # Nor can anything else: aim, attack and resource can pay every step, a door twice a second.
    weights = DEFAULT_WEIGHTS
    farm = 2625 * (weights["motion"] + weights["attack"] + weights["resource"])
    farm += 600 * (weights["tool"] + weights["motion"])
    assert farm + REWARDS["timeout"] < REWARDS["exit"]


@pytest.mark.parametrize("weights", [{"moton": 1}, {"tool": "a"}, 0.5, "all"])
def test_wrong_weights_are_refused(make, weights):
    with pytest.raises(ValueError, match="weights"):
        IntrinsicReward(Awareness(make()), weights)
