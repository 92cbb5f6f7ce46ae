import numpy as np
import pytest

from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import field
from doom_hrl_envs.wrappers import Awareness, WallDashGuard, vector

press = DOOM_ACTIONS.press
ZOMBIEMAN, IMP, MEDIKIT, SHOTGUN = 3004, 3001, 2012, 2001


@pytest.fixture(params=["engine", "sketch"])
def aware(request, make):
    """The same scene must read the same in the engine and in the sketch."""

    def build(path, **options):
        if request.param == "sketch":
            return make("Sketch", maps=path, **options)
        return Awareness(make(maps=path), **options)

    return build


def look(env):
    observation, info = env.reset(seed=0)
    return observation["awareness"], info["awareness"]


def test_things_in_view_have_their_place_and_nearness(aware, corridor):
    vector, counts = look(aware(corridor((ZOMBIEMAN, 320, 192, 0), (MEDIKIT, 192, 96, 0))))
    assert counts == {"enemies": 1, "resources": 1, "exits": 0, "doors": 1, "wall_dash": False}
    near = layout.nearness(np.hypot(256, 64))
    assert field(vector, "enemy") == pytest.approx([1, -0.25, near], abs=0.01)
    assert field(vector, "health_item")[:2] == pytest.approx([1, 0.25], abs=0.01)
    assert field(vector, "door") == pytest.approx([1, 0, layout.nearness(960)], abs=0.02)
    assert np.flatnonzero(field(vector, "enemies")).tolist() == [4]
    assert not field(vector, "weapon_item").any() and not field(vector, "on_target").any()
    assert 16 * 2 ** (7 * field(vector, "free")[12]) == pytest.approx(960, rel=0.01)


def test_nothing_behind_the_player_or_a_shut_door_is_seen(aware, corridor):
    hidden = [(ZOMBIEMAN, 700, 128, 180), (IMP, 1100, 128, 0), (SHOTGUN, 1080, 100, 0)]
    _, counts = look(aware(corridor(*hidden, start=(900, 128, 0))))
    assert counts == {"enemies": 0, "resources": 0, "exits": 0, "doors": 1, "wall_dash": False}


def test_a_far_enemy_is_seen(aware, corridor):
    assert look(aware(corridor((IMP, 950, 128, 0))))[1]["enemies"] == 1


def test_an_opened_door_gives_way_to_the_switch_behind_it(aware, corridor):
    env = aware(corridor(start=(980, 128, 0)))
    look(env)
    env.step(press("use"))
    for _ in range(12):
        observation, *_, info = env.step(press())
    assert (info["awareness"]["doors"], info["awareness"]["exits"]) == (0, 1)
    assert field(observation["awareness"], "switch")[0] == 1


def test_corpses_and_fireballs_are_not_enemies(aware, corridor):
    env = aware(corridor((IMP, 420, 128, 180)))
    look(env)
    seen = [env.step(press("attack"))[4] for _ in range(70)]
    assert seen[-1]["kills"] == 1
    assert all(info["awareness"]["enemies"] <= 1 - info["kills"] for info in seen)


def test_hurting_floor_shows(aware, corridor):
    vector, _ = look(aware(corridor(start=(900, 128, 0), door=0, hurts=True)))
    assert field(vector, "hazard")[4] == pytest.approx(layout.nearness(140), abs=0.01)


def test_wall_dash_needs_both_a_wall_and_a_walk(aware, corridor):
    env = aware(corridor(start=(40, 128, 180)))
    look(env)
    assert not env.step(press())[4]["awareness"]["wall_dash"]
    assert env.step(press("move_forward"))[4]["awareness"]["wall_dash"]


def test_without_depth_there_are_no_distances_and_no_wall_dash(aware, corridor):
    env = aware(corridor((IMP, 20, 128, 180), start=(100, 128, 180)), depth=False)
    look(env)
    observation, *_, info = env.step(press("move_forward"))
    assert not field(observation["awareness"], "free").any() and not info["awareness"]["wall_dash"]
    assert field(observation["awareness"], "enemy")[2] == 0.5


def test_the_path_is_told_apart_from_the_observation(aware, corridor):
    env = aware(corridor(start=(600, 128, 90)))
    look(env)
    assert env.get_wrapper_attr("path_distance") == pytest.approx(640, abs=8)
    assert env.get_wrapper_attr("path_direction") == pytest.approx([0, 1], abs=0.01)


def test_without_exit_labels_only_the_signs_go(make):
    both = [Awareness(make("Tool"), exit_labels=shown) for shown in (True, False)]
    signs, had_signs = layout.SLICES["signs"], 0
    for seed in range(12):
        full, without = (env.reset(seed=seed)[0]["awareness"] for env in both)
        had_signs += full[signs].any()
        full[signs] = 0
        assert (full == without).all()
        assert "sign" not in [box[0] for box in both[1].boxes()]
    assert had_signs


def test_a_box_covers_just_the_pixels_that_its_thing_changes(make, corridor):
    empty, staged = (
        Awareness(make(maps=corridor(*things))) for things in ([], [(IMP, 250, 170, 0)])
    )
    changed = (empty.reset(seed=0)[0]["screen"] != staged.reset(seed=0)[0]["screen"]).any(axis=2)
    rows, columns = np.nonzero(changed)
    boxes = {kind: box for kind, *box in staged.boxes()}
    assert boxes["enemy"] == pytest.approx(
        [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1
    )


@pytest.mark.parametrize("resolution", [(160, 120), (320, 240), (640, 480)])
def test_a_doors_box_is_where_perspective_puts_it(make, corridor, resolution):
    env = Awareness(make(maps=corridor(start=(704, 128, 0)), resolution=resolution))
    env.reset(seed=0)
    ((kind, *box),) = env.boxes()
    # 256 wide and 160 tall at 320 ahead, seen from a height of 41.
    expected = np.array([48, 60 - 119 * 0.3, 112, 60 + 41 * 0.3]) * resolution[0] / 160
    assert kind == "door" and box == pytest.approx(expected, abs=resolution[0] / 100)


def test_depth_image_overlay_and_dropping_the_screen(make, corridor):
    bare = make(maps=corridor((IMP, 250, 170, 0), start=(64, 128, 0)), render_mode="rgb_array")
    env = Awareness(bare, depth_image=True, screen=False, overlay=True)
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space and "screen" not in observation
    assert observation["depth"][60, 0, 0] < observation["depth"][60, 80, 0]
    _, left, top, _, bottom = next(box for box in env.boxes() if box[0] == "enemy")
    assert env.render()[2 * (top + bottom), 4 * left].tolist() == [255, 80, 80]


def test_the_guard_turns_from_a_wall_by_an_angle_that_the_seed_sets(aware, corridor):
    env = WallDashGuard(aware(corridor(start=(40, 128, 180))))

    def turn(seed):
        env.reset(seed=seed)
        infos = [env.step(press("move_forward", "attack"))[4] for _ in range(2)]
        assert [info["guarded"] for info in infos] == [False, True]
        while infos[-1]["guarded"]:
            infos.append(env.step(press("attack"))[4])
        taken = {tuple(info["action_taken"]) for info in infos[1:-1]}
        assert taken in [{tuple(press(side, "attack"))} for side in ("turn_left", "turn_right")]
        return len(infos) - 2, *taken

    turns = [turn(seed) for seed in range(8)]
    assert turns[0] == turn(0) and len(set(turns)) > 3 and len({way for _, way in turns}) == 2
    assert all(4 <= steps <= 14 for steps, _ in turns)


@pytest.mark.parametrize("chance", [0, 0.25, 1])
def test_the_guard_starts_a_turn_with_its_chance(make, corridor, chance):
    path = corridor(start=(40, 128, 180))
    envs = vector.WallDashGuard(make("Sketch", num_envs=400, maps=path), chance)
    envs.reset(seed=0)
    guarded = [envs.step(np.tile(press("move_forward"), (400, 1)))[4]["guarded"] for _ in range(3)]
    assert np.mean(guarded, 1) == pytest.approx([0, chance, 1 - (1 - chance) ** 2], abs=0.06)
    alone = WallDashGuard(make("Sketch", maps=path), chance)
    for seed in range(12):
        alone.reset(seed=seed)
        assert [alone.step(press("move_forward"))[4]["guarded"] for _ in range(3)] == [
            step[seed] for step in guarded
        ]
    with pytest.raises(ValueError, match="chance"):
        WallDashGuard(make("Sketch", maps=path), 2)


def test_the_guard_lets_the_player_lean_on_a_door_and_on_the_switch(aware, corridor):
    env = WallDashGuard(aware(corridor(start=(900, 128, 0))))
    env.reset(seed=0)
    actions = ([press("move_forward")] * 24 + [press("move_forward", "use")]) * 2
    infos = [env.step(action)[4] for action in actions]
    assert not any(info["guarded"] for info in infos) and infos[-1]["outcome"] == "exit"


@pytest.mark.parametrize("scenario", ["Attack", "Tool", "Resource"])
def test_practice_scenarios_start_with_their_subject_in_view(make, scenario):
    env, sketch = Awareness(make(scenario)), make("Sketch", scenario=scenario.lower())
    keys = {"Attack": ["enemies"], "Tool": ["doors", "exits"], "Resource": ["resources"]}[scenario]
    in_view = []
    for seed in range(20):
        (real, info), (sketched, _) = env.reset(seed=seed), sketch.reset(seed=seed)
        assert field(real["awareness"], "free") == pytest.approx(
            field(sketched["awareness"], "free"), abs=0.35
        )
        in_view.append(any(info["awareness"][key] for key in keys))
    assert np.mean(in_view) >= 0.9


def test_on_real_maps_the_guard_never_turns_from_what_use_would_open(make):
    env, at_a_tool = WallDashGuard(Awareness(make("Tool"))), 0
    for seed in range(60):
        observation, info = env.reset(seed=seed)
        while info["outcome"] == "running":
            seen = observation["awareness"]
            offset = max(field(seen, "door"), field(seen, "switch"), key=lambda row: row[2])[1]
            turn = [] if abs(offset) < 0.1 else ["turn_left" if offset < 0 else "turn_right"]
            observation, *_, info = env.step(press("move_forward", *turn))
            if env.get_wrapper_attr("events")["usable"][0]:
                at_a_tool += 1
                assert not info["guarded"], (seed, info)
    assert at_a_tool > 1000
