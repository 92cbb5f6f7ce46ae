import collections
import contextlib
import math
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.core.tiers import PAPER_LEVELS
from doom_hrl_envs.doom import generator
from doom_hrl_envs.doom.level.geometry import Geometry
from doom_hrl_envs.doom.maps import map_sets, things
from doom_hrl_envs.doom.maps.mapdata import parse_map
from doom_hrl_envs.doom.maps.wad import MAX_WAD_BYTES, Lump, WadError, parse_wad, wad_bytes

OBLIGES = dict.fromkeys((*PAPER_LEVELS, "quest"), 50) | {"navigation": 80, "competition": 10}
SAMPLE = wad_bytes([Lump("MAP01", b""), *map_sets.shipped_maps("level1")[0].lumps()])


def geometry(path):
    return Geometry(*map_sets.load_maps(path))


def test_the_manifest_has_the_promised_splits_and_no_map_twice():
    entries = map_sets.shipped_manifest()
    counts = collections.Counter((entry["preset"], entry["split"]) for entry in entries)
    for level in (*PAPER_LEVELS, "quest"):
        assert [counts[level, split] for split in map_sets.SPLITS] == [20, 10, 20]
    assert [counts["navigation", split] for split in map_sets.SPLITS] == [20, 10, 50]
    assert [counts["competition", split] for split in map_sets.SPLITS] == [0, 0, 10]
    assert len({e["sha256"] for e in entries}) == len({e["seed"] for e in entries}) == 3840
    assert max(e["seed"] for e in entries if e["preset"] in OBLIGES) < generator.FIRST_FREE_SEED


def test_every_oblige_map_has_its_hash_and_a_walk_to_its_exit(stardoom):
    for level, count in OBLIGES.items():
        assert stardoom("maps", "check", "--level", level) == (
            0,
            f"{count} maps checked, 0 faults\n",
        )


def test_navigation_has_no_monsters_and_the_competition_has_the_most():
    def monsters(level):
        placed = (parse_map(m.lumps(), m.name).things for m in map_sets.shipped_maps(level, "test"))
        return np.mean(
            [len(things.of_types(things.present(t, 3), things.MONSTERS)) for t in placed]
        )

    assert monsters("navigation") == 0 < monsters("level5") < monsters("competition")


@given(st.lists(st.tuples(st.from_regex("[A-F][A-Z0-9_]{0,7}", fullmatch=True), st.binary())))
def test_lumps_survive_writing_and_reading(pairs):
    lumps = tuple(Lump(*pair) for pair in pairs)
    assert parse_wad(wad_bytes(lumps), "sample").resources == lumps


@given(st.integers(0, len(SAMPLE) - 1))
def test_any_truncated_wad_is_refused_by_name(length):
    with pytest.raises(WadError, match=r"^sample is (empty|truncated|not a WAD)"):
        parse_wad(SAMPLE[:length], "sample")


@given(st.lists(st.tuples(st.integers(-190, 400), st.integers(0, 255)), min_size=1, max_size=8))
def test_a_damaged_wad_is_read_or_refused_and_nothing_else(damage):
    data = bytearray(SAMPLE)
    for offset, value in damage:
        data[offset] = value
    with contextlib.suppress(WadError):
        for lumps in parse_wad(bytes(data), "sample").maps.values():
            assert len(parse_map(lumps, "sample").linedefs) > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"GIF89a, a picture", "not a WAD"),
        (b"PK\3\4 half a zip file", "damaged PK3"),
        (SAMPLE[:5000], "truncated"),
        (wad_bytes([]), "no maps"),
    ],
    ids=["empty", "foreign", "zip", "truncated", "mapless"],
)
def test_a_bad_wad_is_refused_at_make(make, tmp_path, content, message):
    (tmp_path / "bad.wad").write_bytes(content)
    with pytest.raises(WadError, match=f"bad.wad.*{message}"):
        make(maps=tmp_path / "bad.wad")


def test_an_oversized_wad_is_refused(make, corridor):
    os.truncate(path := corridor(), MAX_WAD_BYTES + 1)
    with pytest.raises(WadError, match="too large"):
        make(maps=path)


def test_path_distance_runs_through_the_door_to_within_reach_of_the_switch(corridor):
    corridor_map = geometry(corridor())
    assert corridor_map.route_length == pytest.approx(1296 - 56 - 64, abs=8)
    assert corridor_map.path_distance(600, 128) == pytest.approx(1296 - 56 - 600, abs=8)
    assert (len(corridor_map.doors), len(corridor_map.exits)) == (2, 1)


@pytest.mark.parametrize(("rise", "is_passable"), [(24, True), (25, False), (-100, True)])
def test_a_ledge_can_be_dropped_from_but_not_climbed(corridor, rise, is_passable):
    assert math.isfinite(geometry(corridor(floors=(0, rise))).route_length) == is_passable


def test_pillars_block_and_hurting_floors_are_marked(corridor):
    fence = [(30, 500, y, 0) for y in range(16, 256, 48)]
    assert math.isinf(geometry(corridor(*fence)).route_length)
    hurting = geometry(corridor(hurts=True))
    assert [hurting.hazard[hurting.cell(x, 128)] for x in (500, 1200)] == [0, 10]


def test_check_names_each_fault(stardoom, corridor):
    corridor(name="set/walled.wad", floors=(0, 64))
    corridor(name="set/a.wad")
    code, output = stardoom("maps", "check", corridor(name="set/b.wad").parent)
    assert code == 1
    assert "walled: no walk to an exit" in output and "b: the same map as a" in output


def test_list_and_show(stardoom, tmp_path):
    from PIL import Image

    from doom_hrl_envs.doom.level.picture import COLOURS

    code, output = stardoom("maps", "list", "--level", "level3", "--split", "test")
    assert code == 0 and len(output.splitlines()) == 21
    name = output.splitlines()[1].split()[0]
    assert stardoom("maps", "show", name)[0] == 0
    above_legend = np.array(Image.open(tmp_path / f"{name}.png"))[:-50]
    for part in ("start", "exit", "monster", "planned path"):
        assert (above_legend == COLOURS[part]).all(axis=2).any()


def test_oblige_reproduces_shipped_maps_and_resumes(stardoom, tmp_path, make):
    pytest.importorskip("oblige")
    first, second = map_sets.shipped_maps("level2", "test")[:2]
    words = ("maps", "generate", "--preset", "level2", "--out", "new maps; $(x)", "--seed", 220000)
    assert stardoom(*words, "--count", 1)[0] == 0
    folder = tmp_path / "new maps; $(x)"
    written = (folder / f"{first.name}.wad").stat().st_mtime_ns
    assert "identical to a shipped test map" in stardoom(*words, "--count", 2)[1]
    assert (folder / f"{first.name}.wad").stat().st_mtime_ns == written
    assert [m.sha256 for m in map_sets.load_maps(folder)] == [first.sha256, second.sha256]
    own, shipped = make(maps=folder), make("Level2", split="test")
    frames = [env.reset(seed=0, options={"map": 1})[0]["screen"] for env in (own, shipped)]
    assert (frames[0] == frames[1]).all()
    (folder / f"{first.name}.wad").unlink()
    code, output = stardoom("maps", "check", folder, "--regenerate")
    assert (code, output.splitlines()[0]) == (1, f"{first.name}: in the manifest, but missing")
    assert "1 faults" in output
