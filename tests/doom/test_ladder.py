import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doom_hrl_envs.core.tiers import LADDER
from doom_hrl_envs.doom.level.arrays import has_route
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.maps import shipped_maps
from doom_hrl_envs.sketch.atlas import check_size

RUNGS = LADDER[:-1]


def test_the_splits_have_their_sizes_and_share_no_map():
    splits = [shipped_maps(rung, s) for rung in RUNGS for s in ("train", "validation", "test")]
    assert [len(maps) for maps in splits] == [1000, 50, 100] * 3
    assert len({game_map.sha256 for maps in splits for game_map in maps}) == 3450


@pytest.mark.parametrize("rung", RUNGS)
@settings(max_examples=8)
@given(index=st.integers(0, 999))
def test_any_map_has_a_route_and_fits_the_sketch(rung, index):
    game_map = shipped_maps(rung, "train")[index]
    check_size(game_map, level := level_of(game_map), 5)
    assert has_route(level)


def test_a_seed_always_gives_the_same_map():
    lumps = [
        lump for rung in RUNGS for one in shipped_maps(rung, "test")[:5] for lump in one.lumps()
    ]
    assert (
        hashlib.sha256(b"".join(lump.data for lump in lumps)).hexdigest()[:16] == "06afac3ea8c1f1e2"
    )
