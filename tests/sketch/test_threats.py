"""What a critic is told of the monsters."""

import numpy as np
import pytest

ZOMBIEMAN, SHOTGUN_GUY, IMP, BARREL = 3004, 9, 3001, 2035


def threats_in(make, path, **arguments):
    envs = make("Sketch", num_envs=1, maps=path, **arguments)
    envs.reset(seed=0)
    return envs.unwrapped.threats()[0]


@pytest.mark.parametrize(("mirror", "sector"), [(0, 6), (1, 2)])
def test_a_monster_out_of_view_lies_on_the_side_that_the_player_feels(
    make, corridor, mirror, sector
):
    path = corridor((ZOMBIEMAN, 300, 230, 270), start=(300, 30, 0))
    threats = threats_in(make, path, mirror=mirror)
    assert np.flatnonzero(threats["around"]).tolist() == [sector]
    assert threats["worst"][0]["right"] == pytest.approx(2 * mirror - 1, abs=0.1)
    assert threats["awake"] == threats["around"].sum() and threats["asleep"] == 0


def test_the_worst_three_are_listed_in_order_and_a_barrel_is_none(make, corridor):
    asleep = [(IMP, 1200, 60, 0), (ZOMBIEMAN, 1200, 200, 0), (SHOTGUN_GUY, 1200, 128, 0)]
    threats = threats_in(make, corridor(*asleep, (IMP, 500, 128, 180), (BARREL, 100, 200, 0)))
    assert threats["worst"]["danger"] == pytest.approx([1.0, 1.8, 1.0])
    assert threats["worst"]["has_sight"].tolist() == [1, 0, 0]
    assert threats["asleep"] > threats["worst"]["menace"][1:].sum()
