"""The sketch's rules, mostly against the engine playing the same scene."""

import numpy as np
import pytest

from doom_hrl_envs.benchmarks.studies import fidelity
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.signals import layout
from doom_hrl_envs.sketch.atlas import UnmodelledWarning

press = DOOM_ACTIONS.press
IDLE, FORWARD, FIRE = press(), press("move_forward"), press("attack")


@pytest.fixture
def both(make, corridor):
    """Plays one scene in each. Returns the engine's and the sketch's (x, y, z, *status) by step."""

    def play(actions, *things, skill=3, seed=0, **layout):
        path, tracks = corridor(*things, **layout), ([], [])
        real, sketch = make(maps=path, skill=skill), make("Sketch", maps=path, skill=skill)
        real.unwrapped.game.request("pose")
        for env, track in zip((real, sketch), tracks, strict=True):
            env.reset(seed=seed)
            for action in actions:
                status = env.step(action)[0]["status"]
                if env is real:
                    place = env.unwrapped.game.state.variables[engine.X : engine.Z + 1]
                else:
                    place = env.unwrapped.batch.slots["world"]["bodies"][0, 0][
                        ["x", "y", "z"]
                    ].item()
                track.append([*place, *status])
        return np.array(tracks)

    return play


def random_actions(count, *batch, seed=0):
    return np.random.default_rng(seed).random((count, *batch, 7)) < (
        0.2,
        0.2,
        0.8,
        0.3,
        0.3,
        0.3,
        0.3,
    )


def test_two_seconds_in_the_open_stay_within_eight_units():
    drift = fidelity.position_drift(40)
    assert drift["open"]["walks"] >= 3 and drift["open"]["p100"] < 8
    assert drift["near_obstacles"]["p50"] < 8


def test_sliding_along_a_wall(both):
    real, sketch = both([FORWARD] * 20, start=(64, 200, 45))
    assert real[-1, 0] > 300 and abs(real - sketch).max() < 1


@pytest.mark.parametrize("rise", [24, 32, -64])
def test_steps_ledges_and_drops(both, rise):
    real, sketch = both([FORWARD] * 12, start=(900, 128, 0), door=0, floors=(0, rise))
    assert (real[-1, 0] > 1040) == (rise <= 24)
    assert abs(real - sketch)[-1].max() < 8 and real[-1, 2] == sketch[-1, 2]


def test_a_door_opens_in_time_and_shuts_again(both):
    real, sketch = both([press("use")] + [FORWARD] * 12, start=(1000, 128, 0))
    assert real[-1, 0] > 1040 and abs(real - sketch).max() < 8
    real, sketch = both([press("use")] + [IDLE] * 75 + [FORWARD] * 8, start=(1000, 128, 0))
    assert real[-1, 0] < 1024 and abs(real - sketch).max() < 1


@pytest.mark.parametrize("skill", [1, 3])
def test_a_hurting_floor(both, skill):
    real, sketch = both([IDLE] * 32, start=(1100, 128, 0), hurts=True, skill=skill)
    lost = [track[0, 3] - track[:, 3] for track in (real, sketch)]
    assert (lost[0] == lost[1]).all() and lost[0][-1] == (20 if skill == 1 else 40)


@pytest.mark.parametrize("skill", [1, 3])
@pytest.mark.parametrize(
    "items", [(2018, 2015), (2013, 2014, 2011), (2007, 2048, 8), (2001, 2049), (2019, 2018)]
)
def test_pickups(both, items, skill):
    things = [(kind, 130 + 80 * n, 128, 0) for n, kind in enumerate(items)]
    real, sketch = both([FORWARD] * 20, *things, skill=skill)
    assert (real[-1, 3:] == sketch[-1, 3:]).all() and (real[-1, 3:] != real[0, 3:]).any()


@pytest.mark.parametrize("weapon", [2007, 2001, 82, 2002, 2003, 2004, 2006])
def test_each_weapon_spends_ammunition_at_the_engines_rate(both, weapon):
    real, sketch = both(
        [FORWARD] * 3 + [IDLE] * 10 + [FIRE] * 18, (weapon, 100, 128, 0), (17, 110, 128, 0)
    )
    assert real[-1, 5] < real[12, 5] or real[-1, 6] != real[12, 6]
    assert real[-1, 6] == sketch[-1, 6] and abs(real[-1, 5] - sketch[-1, 5]) <= 1


def test_a_shot_barrel_explodes(both):
    real, sketch = both([FIRE] * 30, (2035, 150, 128, 0))
    assert real[-1, 3] < 80 and sketch[-1, 3] == pytest.approx(real[-1, 3], abs=15)


@pytest.mark.parametrize("monster", [3004, 9, 3001, 3006])
def test_each_monster_hurts_about_as_much_as_in_the_engine(make, corridor, monster):
    path, lost = corridor((monster, 400, 200, 180)), []
    for envs in (make(num_envs=2, maps=path), make("Sketch", num_envs=2, maps=path)):
        healths = []
        for seed in range(0, 40, 2):
            envs.reset(seed=seed)
            healths.append(np.min([envs.step([IDLE] * 2)[0]["status"][:, 0] for _ in range(35)], 0))
        lost.append(100 - np.mean(healths))
    assert lost[0] > 3 and lost[1] == pytest.approx(lost[0], rel=0.35, abs=3)


def test_a_monster_that_faces_away_wakes_only_to_a_shot(make, corridor):
    env = make("Sketch", maps=corridor((9, 300, 220, 0)))
    env.reset(seed=0)
    assert all(env.step(IDLE)[0]["status"][0] == 100 for _ in range(60))
    env.step(FIRE)
    assert any(env.step(IDLE)[0]["status"][0] < 100 for _ in range(60))


def test_threads_do_not_change_the_games_and_bounds_hold(make):
    shaken = {"mirror": 0.5, "random_start": 0.5, "noise": 0.2, "misses": 0.2, "time_limit": 8}
    one, two = (make("Sketch", num_envs=128, threads=n, skill=5, **shaken) for n in (1, 2))
    for envs in (one, two):
        envs.reset(seed=0)
    for actions in random_actions(150, 128):
        observations = one.step(actions)[0]
        assert (observations["awareness"] == two.step(actions)[0]["awareness"]).all()
        assert observations in one.observation_space
        assert (one.path_distance < 20_000).all()


def test_a_mirrored_map_mirrors_the_vector(make):
    plain, mirrored = (make("Sketch", num_envs=16, mirror=chance) for chance in (0, 1))
    for envs in (plain, mirrored):
        envs.reset(seed=0)
    for actions in random_actions(40, 16):
        a = plain.step(actions)[0]["awareness"]
        b = mirrored.step(actions[:, [1, 0, 2, 4, 3, 5, 6]])[0]["awareness"]
        assert layout.field(a, "free") == pytest.approx(layout.field(b, "free")[:, ::-1], abs=1e-3)
        assert layout.field(a, "enemy") == pytest.approx(
            layout.field(b, "enemy") * (1, -1, 1), abs=1e-4
        )
        assert plain.path_direction == pytest.approx(mirrored.path_direction * (1, -1), abs=1e-4)


def test_random_starts_strength_noise_and_misses(make, corridor):
    path = corridor((9, 300, 128, 180))

    def first(**randomisation):
        envs = make("Sketch", num_envs=200, maps=path, **randomisation)
        return envs, envs.reset(seed=0)[0]["awareness"]

    def health_lost(strength):
        envs, _ = first(monster_strength=(strength, strength))
        return 100 - [envs.step([IDLE] * 200)[0]["status"][:, 0].mean() for _ in range(16)][-1]

    plain, clean = first()
    assert np.mean(
        first(random_start=0.5)[0].path_distance != plain.path_distance
    ) == pytest.approx(0.5, abs=0.12)
    assert health_lost(2) == pytest.approx(2 * health_lost(1), rel=0.15)
    # A ray's entry is log2(distance / 16) / 7.
    errors = abs(2 ** (7 * layout.field(first(noise=0.1)[1] - clean, "free")) - 1).mean(1)
    assert errors.mean() == pytest.approx(0.1, abs=0.04) and errors.min() < 0.01
    # The monster stands at 0.15 of its range, so the chance is 0.3 (0.8 + 15 * 0.15 ** 2).
    vectors = first(misses=0.3)[1]
    assert layout.field(vectors, "enemy")[:, 0].mean() == pytest.approx(0.69, abs=0.08)
    assert 0.02 < layout.field(vectors, "resource")[:, 0].mean() < 0.15


def test_what_is_not_modelled_is_named(make, corridor):
    with pytest.warns(UnmodelledWarning, match=r"odd \(Cacodemon, line special 62\)"):
        make("Sketch", maps=corridor((3005, 500, 128, 0), door=62, name="odd.wad"))


@pytest.mark.parametrize(
    "arguments", [{"mirror": 2}, {"monster_strength": 1}, {"noise": "a"}, {"level": "level9"}]
)
def test_a_wrong_argument_is_refused_by_name(make, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        make("Sketch", **arguments)


def test_a_map_with_too_many_monsters_is_refused(make, corridor):
    with pytest.raises(ValueError, match="128 monsters and barrels"):
        make("Sketch", maps=corridor(*[(3001, 500, 128, 0)] * 128))
