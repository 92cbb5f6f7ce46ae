"""Maps that other people made: what ends them, and what we do not model in them."""

import contextlib
import struct
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import vizdoom
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.doom.maps.contents import distance_to_exit, read_contents
from doom_hrl_envs.doom.maps.map_sets import shared_resources
from doom_hrl_envs.doom.maps.unmodelled import UnmodelledWarning
from doom_hrl_envs.doom.maps.wad import Lump, WadError, read_wad, wad_bytes
from doom_hrl_envs.wrappers import Awareness

SCENARIOS = Path(vizdoom.scenarios_path)
ROOM = """namespace = "zdoom"; // a { in a comment
thing { x = 128.0; y = 128.0; type = 1; single = true; skill3 = true; comment = "} type = 9;"; }
vertex { x = 0; y = 0; } vertex { x = 0; y = 256; }
vertex { x = 256; y = 256; } /* } */ vertex { x = 256; y = 0; }
sector { heightceiling = 128; texturefloor = "FLAT1"; textureceiling = "FLAT1"; }
""" + "".join(
    f"""sidedef {{ sector = 0; texturemiddle = "STONE2"; }}
    linedef {{ v1 = {n}; v2 = {(n + 1) % 4}; sidefront = {n}; blocking = true;
    {"Special = 243; playeruse = true;" * (n == 2)} }}"""
    for n in range(4)
)


def udmf(text):
    return [Lump("TEXTMAP", text.encode()), Lump("ENDMAP", b"")]


def finish(env, action):
    env.reset(seed=0)
    for step in range(400):
        _, reward, terminated, truncated, info = env.step(action(step))
        if terminated or truncated:
            return info["outcome"], reward, terminated


def test_a_map_that_its_script_ends_pays_nothing(make):
    env = make(maps=SCENARIOS / "predict_position.wad", time_limit=20)
    assert finish(env, lambda n: [0, 0, 0, 0, 0, n % 2, 0]) == ("script", 0, True)


def test_an_exit_switch_pays_in_a_map_that_may_have_scripts(make, tmp_path, corridor):
    (tmp_path / "room.wad").write_bytes(wad_bytes([Lump("MAP01", b""), *udmf(ROOM)]))
    decorated = corridor(start=(1100, 128, 0), lumps={"DECORATE": b"// nothing"})
    for wad in (tmp_path / "room.wad", decorated):
        assert finish(make(maps=wad), lambda n: [0, 0, 1, 0, 0, 0, n % 2]) == ("exit", 10, True)


def test_things_and_exits_are_found_in_each_format():
    found = read_contents(udmf(ROOM), "room")
    assert found.thing_types == {1} and found.exits.tolist() == [[[256, 256], [256, 0]]]
    assert [distance_to_exit(found.exits, 200, y) for y in (100, 289)] == [56, 65]
    hexen = [
        Lump("THINGS", struct.pack("<7h6B", 0, 5, 5, 0, 0, 1, 7, *[0] * 6)),
        Lump("LINEDEFS", struct.pack("<3H6B2H", 0, 1, 0x400, 243, *[0] * 5, 0, 0xFFFF)),
        Lump("VERTEXES", struct.pack("<4h", 0, 0, -8, 9)),
        Lump("SIDEDEFS", bytes(30)),
        Lump("SECTORS", bytes(26)),
        Lump("BEHAVIOR", b""),
    ]
    assert read_contents(hexen, "hexen").exits.tolist() == [[[0, 0], [-8, 9]]]
    for wad in SCENARIOS.glob("*.wad"):
        if wad.name.startswith(("cig", "multi_duel")):  # for deathmatch alone
            continue
        assert all(1 in read_contents(m, wad.name).thing_types for m in read_wad(wad).maps.values())


@given(
    st.lists(st.tuples(st.integers(0, len(ROOM) - 1), st.sampled_from('{};="/*\\x9 ')), max_size=6)
)
def test_a_damaged_textmap_is_read_or_refused_and_nothing_else(damage):
    text = list(ROOM)
    for place, sign in damage:
        text[place] = sign
    with contextlib.suppress(WadError):
        assert read_contents(udmf("".join(text)), "room").exits.shape[1:] == (2, 2)


def test_a_udmf_map_with_no_start_is_refused_at_make(make, tmp_path):
    lumps = [Lump("MAP01", b""), *udmf(ROOM.replace("type = 1;", "type = 2;"))]
    (tmp_path / "room.wad").write_bytes(wad_bytes(lumps))
    with pytest.raises(WadError, match=r"room\.wad has no start for player 1"):
        make(maps=tmp_path / "room.wad")


@pytest.mark.parametrize(
    ("things", "layout", "named"),
    [
        ([], {"hurts": 0x40}, "Boom damage sectors"),
        ([], {"hurts": 0x85}, "Boom damage sectors"),
        ([], {"hurts": 10}, "sector special 10"),
        ([(49, 500, 128, 0)], {}, "solid hanging bodies"),
        ([], {"lumps": {"DECORATE": b"// none"}}, "DECORATE"),
        ([], {"lumps": {"DEHACKED": b"Thing 2\nSpeed = 9"}}, "DEHACKED"),
        ([], {"lever": 30}, "line special 30"),
        ([(888, 500, 128, 0)], {}, "thing type 888"),
    ],
)
def test_what_is_not_modelled_is_named(make, corridor, things, layout, named):
    wad = corridor(*things, name="odd.wad", **layout)
    for build in (
        lambda: Awareness(make(maps=wad)),
        lambda: make("Sketch", maps=wad),
        lambda: make("Quest", maps=wad),
        lambda: load_agent("expert").attach(make(maps=wad, num_envs=1)),
    ):
        with pytest.warns(UnmodelledWarning, match=rf"odd \({named}\)"):
            build()


def test_the_sketch_names_a_lift_and_the_expert_refuses_it_there(make, corridor):
    with pytest.warns(UnmodelledWarning, match="line special 62"):
        envs = make("Sketch", maps=corridor(lever=62), num_envs=1)
    with pytest.raises(ValueError, match="which has no lifts"):
        load_agent("expert").attach(envs)


@pytest.mark.parametrize("door", [31, 117, 118])
def test_the_sketch_names_doors_that_only_the_player_opens(make, corridor, door):
    with pytest.warns(UnmodelledWarning, match=f"doors that monsters cannot open, of type {door}"):
        make("Sketch", maps=corridor(door=door))


def test_a_map_that_is_modelled_gets_no_warning(make, corridor):
    wad = corridor((60, 500, 128, 0), hurts=True)
    with warnings.catch_warnings(action="error", category=UnmodelledWarning):
        assert Awareness(make(maps=wad)).reset() and make("Sketch", maps=wad).reset()


def test_the_sketchs_limit_counts_the_chosen_skill(make, corridor):
    path = corridor(*[(3004, 200 + 5 * n, 128, 0) for n in range(140)])
    lumps = dict(read_wad(path).maps["MAP01"])
    things = np.frombuffer(lumps["THINGS"], "<i2").reshape(-1, 5).copy()
    things[10:, 4] = 4
    changed = lumps | {"THINGS": things.tobytes()}
    path.write_bytes(wad_bytes([Lump("MAP01", b""), *map(Lump._make, changed.items())]))
    env = make("Sketch", maps=path, skill=3)
    env.reset(seed=0)
    assert env.unwrapped.batch.slots["world"]["body_count"] == 10
    with pytest.raises(ValueError, match="has 140 monsters"):
        make("Sketch", maps=path, skill=4)


def test_a_file_that_the_engine_loads_may_not_change(make, corridor):
    env = make(maps=corridor(name="own.wad"))
    env.reset(seed=0)
    corridor(name="own.wad")
    env.reset(seed=0)
    corridor(name="own.wad", start=(70, 128, 0))
    with pytest.raises(WadError, match=r"own\.wad has changed since the env was made"):
        env.reset(seed=0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0] * 7)


def test_an_env_that_holds_its_own_copy_says_so_and_plays_on(make, corridor):
    resources = [*shared_resources()]

    def write(**layout):
        lumps = read_wad(path := corridor(name="set.wad", **layout)).maps["MAP01"]
        path.write_bytes(wad_bytes([Lump("MAP01", b""), *lumps, *resources]))
        return path

    env = make(maps=write())
    first = env.reset(seed=0)[0]["screen"]
    write(start=(700, 128, 90))
    with pytest.warns(UserWarning, match="goes on playing the map as it was"):
        assert np.array_equal(env.reset(seed=0)[0]["screen"], first)
