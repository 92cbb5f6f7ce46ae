"""Freedoom, any map of any file, the Hexen and UDMF formats, and routes by lifts."""

import contextlib
import io
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
import vizdoom
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.moving.courses import course_of
from doom_hrl_envs.doom.maps import load_maps, shipped_maps, specials
from doom_hrl_envs.doom.maps.formats import HEXEN_RECORDS
from doom_hrl_envs.doom.maps.map_sets import data_of
from doom_hrl_envs.doom.maps.mapdata import RECORDS, parse_map
from doom_hrl_envs.doom.maps.unmodelled import UnmodelledWarning, geometry_gaps
from doom_hrl_envs.doom.maps.wad import Lump, WadError, read_wad, wad_bytes
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers import Awareness

SCENARIOS = Path(vizdoom.scenarios_path)
IDLE, USE = [0] * 7, [0, 0, 0, 0, 0, 0, 1]
# Doom's number: ZDoom's, its arguments after the tag, and whether it repeats.
ACTIONS = {11: (243, [], False), 1: (12, [16, 150], True), 62: (206, [32, 105], True)}
ACTIONS |= {103: (11, [16], False)}
EMPTY_BEHAVIOR = b"ACS\0" + struct.pack("<3I", 8, 0, 0)


def write(path, lumps, marker="MAP01"):
    path.write_bytes(wad_bytes([Lump(marker, b""), *lumps]))
    return path


def as_hexen(lumps):
    data = parse_map(lumps, "map")
    own = {}
    for name, old in (("THINGS", data.things), ("LINEDEFS", data.linedefs)):
        own[name] = new = np.zeros(len(old), HEXEN_RECORDS[name])
        for field in {*new.dtype.names} & {*old.dtype.names}:
            new[field] = old[field]
    own["THINGS"]["flags"] |= 0x700
    for line, old in zip(own["LINEDEFS"], data.linedefs, strict=True):
        if old["special"]:
            line["special"], arguments, repeats = ACTIONS[old["special"]]
            line["arguments"][: 1 + len(arguments)] = [old["tag"], *arguments]
            line["flags"] |= 0x400 | 0x200 * repeats
    changed = [Lump(name, own[name].tobytes() if name in own else old) for name, old in lumps]
    return [*changed, Lump("BEHAVIOR", EMPTY_BEHAVIOR)]


def as_udmf(lumps):
    data, text = parse_map(lumps, "map"), 'namespace = "zdoom";'
    skills = "".join(f"skill{n} = true;" for n in range(1, 6))
    for x, y, angle, kind, _ in data.things.tolist():
        text += f"thing {{x={x}.0; y={y}.0; angle={angle}; type={kind}; single=true; {skills}}}"
    text += "".join(f"vertex {{x={x}.0; y={y}.0;}}" for x, y in data.vertexes.tolist())
    for v1, v2, _, special, tag, front, back in data.linedefs.tolist():
        text += f"linedef {{v1={v1}; v2={v2}; sidefront={front};"
        text += "blocking=true;" if back == 0xFFFF else f"sideback={back}; twosided=true;"
        if special:
            number, arguments, repeats = ACTIONS[special]
            text += f"special={number}; playeruse=true; repeatspecial={str(repeats).lower()};"
            text += "".join(f"arg{n}={value};" for n, value in enumerate([tag, *arguments]))
        text += "}"
    for sector in data.sidedefs["sector"]:
        text += f'sidedef {{sector={sector}; texturetop="STONE2"; texturebottom="STONE2";}}'
    for floor, ceiling, *_, tag in data.sectors.tolist():
        text += f"sector {{heightfloor={floor}; heightceiling={ceiling}; id={tag};"
        text += 'texturefloor="FLAT1"; textureceiling="FLAT1";}'
    return [Lump("TEXTMAP", text.encode()), Lump("ENDMAP", b"")]


FORMATS = {"Doom": list, "Hexen": as_hexen, "UDMF": as_udmf}


def changed(lumps, **changes):
    """`changes` are LUMP=[(index, field, value), ...]."""
    found = dict(lumps)
    for name, edits in changes.items():
        rows = np.frombuffer(found[name], RECORDS[name]).copy()
        for index, field, value in edits:
            rows[field][index] = value
        found[name] = rows.tobytes()
    return [Lump(*pair) for pair in found.items()]


@pytest.fixture
def ledge(corridor):
    """The corridor with its room 96 units up, and `special` on the line that leads there."""

    def lumps(special, *things, start=(900, 128, 0), moved=1):
        own = read_wad(corridor(*things, start=start, door=0, floors=(0, 96))).maps["MAP01"]
        return changed(
            own,
            SECTORS=[
                (1, "floor", 96 * (moved == 1)),
                (moved, "tag", 5),
                (slice(3), "ceiling", 200),
            ],
            LINEDEFS=[(7, "special", special), (7, "tag", 5)],
        )

    return lumps


def play(envs, seed=0, **options):
    agent = load_agent("expert")
    envs = agent.attach(envs)
    observations, infos = envs.reset(seed=seed, options=options)
    agent.begin(0, seed)
    while infos["outcome"][0] == "running":
        observations, *_, infos = envs.step(agent.act(observations, infos))
    return unbatch(infos, 0)


def test_freedoom_has_68_levels_each_with_its_own_time_limit(make):
    settings = make("Freedoom").unwrapped.settings
    limits = {settings.tic_limit_on(one) // 35 for one in settings.maps}
    assert len(settings.maps) == 68 and len(limits) > 5 and 300 < min(limits) < max(limits) <= 1800
    assert not any(map(geometry_gaps, settings.maps))
    assert [one.name for one in make("Freedoom", level=["map07", "E1M1"]).unwrapped.maps] == [
        "E1M1",
        "MAP07",
    ]
    with pytest.raises(
        ValueError, match=r"'E9M9' is no tier, and none of the maps: E1M1, .* MAP32"
    ):
        make("Freedoom", level="E9M9")


def test_level_chooses_a_map_and_the_id_keeps_its_rules(make, corridor, tmp_path):
    lumps = read_wad(corridor()).maps["MAP01"]
    pack = write(
        tmp_path / "pack.wad", [*lumps, Lump("MAP07", b""), *lumps, Lump("BAD", b""), *lumps[:2]]
    )
    env = make("Quest", maps=pack, level="MAP07")
    observation, info = env.reset(seed=0)
    assert info["map"] == "pack:MAP07" and observation["status"].shape == (7,)
    with pytest.raises(ValueError, match="level must be one of"):
        make("Level3", level="MAP07")


def pk3_bytes(lumps):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("maps/hall.wad", wad_bytes([Lump("MAP01", b""), *lumps]))
        archive.writestr("decorate.txt", "// nothing")
    return file.getvalue()


def test_a_pk3_plays(make, corridor, tmp_path):
    (path := tmp_path / "pack.pk3").write_bytes(
        pk3_bytes(read_wad(corridor(start=(900, 128, 0))).maps["MAP01"])
    )
    with pytest.warns(UnmodelledWarning, match="DECORATE"):
        assert play(make(maps=path, level="hall", num_envs=1, time_limit=20))["outcome"] == "exit"


def test_a_pk3_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("doom_hrl_envs.doom.maps.wad.MAX_WAD_BYTES", 10_000)
    (path := tmp_path / "big.pk3").write_bytes(pk3_bytes([Lump("THINGS", bytes(20_000))]))
    with pytest.raises(WadError, match="too large"):
        load_maps(path)


@pytest.mark.parametrize("kind", [*FORMATS, "PK3"])
def test_a_damaged_file_gets_a_route_a_reason_or_a_refusal(ledge, tmp_path, kind):
    lumps = FORMATS.get(kind, list)(ledge(62))
    whole = pk3_bytes(lumps) if kind == "PK3" else wad_bytes([Lump("MAP01", b""), *lumps])
    signs = st.sampled_from(b"\0\1\2\7 {};=-9x" + b"\xff" * (kind in ("UDMF", "PK3")))

    @given(st.lists(st.tuples(st.integers(0, len(whole) - 1), signs), min_size=1, max_size=4))
    def check(damage):
        data = bytearray(whole)
        for place, byte in damage:
            data[place] = byte
        (tmp_path / "damaged.wad").write_bytes(data)
        with contextlib.suppress(WadError):
            for game_map in load_maps(tmp_path / "damaged.wad"):
                assert len(course_of(game_map).subgoals) <= 1

    check()


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_has_routes_monsters_and_subgoal_starts(make, corridor, tmp_path, kind):
    lumps = read_wad(corridor((3004, 300, 128, 180), lever=103)).maps["MAP01"]
    path = write(tmp_path / "lever.wad", FORMATS[kind](lumps))
    assert [name for name, *_ in geometry_of(*load_maps(path)).subgoals] == ["switch", "exit"]
    for monsters in (0, 1):
        env = Awareness(make("Quest", maps=path, monsters=monsters))
        assert env.reset(seed=0)[1]["awareness"]["enemies"] == monsters
    end = play(make("Quest", maps=path, monsters=0, num_envs=1, time_limit=20), subgoal=1)
    assert end["outcome"] == "exit"


@pytest.mark.parametrize("kind", FORMATS)
def test_awareness_follows_a_lift(make, ledge, tmp_path, kind):
    path = write(tmp_path / "lift.wad", FORMATS[kind](ledge(62, start=(984, 128, 0))))
    env = Awareness(make(maps=path))
    observation, _ = env.reset(seed=0)
    assert (
        200 < env.path_distance < 300 and layout.field(observation["awareness"], "switch")[0] == 1
    )
    floors, ahead = [], []
    for step in range(45):
        observation, *_, info = env.step(IDLE if step else USE)
        floors.append(env.unwrapped.game.state.heights[1, 0])
        ahead.append(
            16 * 2 ** (7 * layout.field(observation["awareness"], "free")[layout.RAYS // 2])
        )
    assert floors[:2] == [80, 64] and floors[10] == 0 and floors[-1] == 96
    assert [ahead[n] for n in (0, 10, -1)] == pytest.approx([40, 56, 40], abs=1)
    assert info["achievements"]["pulled_switch"] == 1


@pytest.mark.parametrize(
    ("special", "things", "moved", "subgoals"),
    [(62, [], 1, 1), (123, [], 1, 1), (97, [(14, 1100, 128, 0)], 2, 1), (18, [], 0, 2)],
)
def test_the_expert_gets_up_a_ledge(make, ledge, tmp_path, special, things, moved, subgoals):
    lumps = ledge(special, *things, moved=moved)
    if special == 97:  # the teleporter's line must be clear of the ledge
        lumps = changed(lumps, VERTEXES=[(slice(2, 4), "x", 960)])
    if special == 18:
        lumps = changed(lumps, SECTORS=[(1, "floor", 96)])
    end = play(make("Quest", maps=write(tmp_path / "up.wad", lumps), num_envs=1, time_limit=30))
    assert (end["outcome"], end["subgoals_total"]) == ("exit", subgoals)


def test_a_map_with_no_route_says_what_blocks_it_and_plays(make, ledge, tmp_path):
    path = write(tmp_path / "stuck.wad", ledge(63, (5, 1200, 128, 0)))
    with pytest.warns(
        UnmodelledWarning, match=r"stuck has no .* walk ends .* blue key at \(1200, 128\)"
    ):
        env = Awareness(make(maps=path))
        env.reset(seed=0)
    assert env.step(USE)[4]["outcome"] == "running"


def test_the_table_has_dooms_numbers():
    lift, exit_line = specials.SPECIALS[88], specials.SPECIALS[52]
    assert (lift.trigger, lift.repeats, lift.effect) == (specials.WALK, True, specials.LIFT)
    assert (exit_line.trigger, exit_line.effect) == (specials.WALK, specials.EXIT)
    assert set(range(142)) - set(specials.SPECIALS) == {30, 54, 57, 74, 78, 89, 96}


def test_the_expert_finishes_a_real_level_from_a_subgoal(make):
    envs = make("Freedoom", level="MAP02", monsters=0, num_envs=1, time_limit=90)
    assert envs.reset(seed=0)[1]["subgoals_total"][0] > 4
    infos = envs.reset(seed=0, options={"subgoal": 4})[1]
    assert infos["subgoals"][0] == 4 and play(envs, subgoal=4)["outcome"] == "exit"


def test_absent_bosses_have_done_what_their_death_does(make):
    env = Awareness(make("Freedoom", level="E1M8", monsters=0))
    env.reset(seed=0)
    sectors = data_of(env.unwrapped.maps[0]).sectors
    lowered = env.unwrapped.game.state.heights[:, 0] < sectors["floor"]
    assert lowered.any() and (lowered == (sectors["tag"] == 666)).all()


def test_a_saved_state_keeps_a_moving_lift(make, ledge, tmp_path):
    env = Awareness(make(maps=write(tmp_path / "lift.wad", ledge(62, start=(984, 128, 0)))))
    env.reset(seed=0)
    env.step(USE)
    state, runs = env.get_wrapper_attr("get_state")(), []
    for _ in range(2):
        runs.append([env.step(IDLE)[0]["awareness"] for _ in range(10)])
        assert env.unwrapped.game.state.heights[1, 0] == 0
        env.get_wrapper_attr("set_state")(state)
    assert np.array_equal(*runs)


def sightings_in(make, name, steps=12):
    with warnings.catch_warnings(action="ignore", category=UnmodelledWarning):
        env = Awareness(make(maps=SCENARIOS / f"{name}.wad"))
        env.reset(seed=0)
    found = {"enemies": 0, "resources": 0}
    for _ in range(steps):
        observation, _, terminated, _, info = env.step([0, 0, 0, 1, 0, 0, 0])
        assert layout.field(observation["awareness"], "free").min() < 1
        found = {kind: count + info["awareness"][kind] for kind, count in found.items()}
        if terminated:
            break
    return found


@pytest.mark.parametrize(
    ("name", "kind"), [("basic", "enemies"), ("health_gathering_supreme", "resources")]
)
def test_awareness_sees_what_a_scenarios_script_brings(make, name, kind):
    assert sightings_in(make, name, 30)[kind] > 0


@pytest.mark.slow
def test_awareness_works_on_every_single_player_scenario(make):
    names = [
        wad.stem for wad in SCENARIOS.glob("*.wad") if not wad.stem.startswith(("cig", "multi"))
    ]
    assert len(names) == 14
    for name in set(names) - {"my_way_home"}:
        assert any(sightings_in(make, name, 60).values()), name
    sightings_in(make, "my_way_home")


@pytest.mark.slow
def test_55_of_freedooms_levels_have_a_route():
    assert sum(not str(course_of(one).blocker) for one in shipped_maps("freedoom")) >= 55


@pytest.mark.parametrize("mirror", [0, 1])
def test_the_expert_plays_in_the_sketch(make, corridor, mirror):
    path = corridor((5, 500, 40, 0), (3004, 700, 200, 180), door=26)
    end = play(make("Sketch", maps=path, level="quest", mirror=mirror, num_envs=1, time_limit=30))
    assert (end["outcome"], end["subgoals"]) == ("exit", 2)
