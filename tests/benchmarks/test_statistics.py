import numpy as np
import pytest

from doom_hrl_envs.benchmarks import statistics


def test_elo_against_worked_numbers():
    # With the added draw, both pairs stand at 10 to 1, which is 400 points.
    points = np.array([[0, 9.5, 0], [0.5, 0, 9.5], [0, 0.5, 0]])
    assert statistics.elo_ratings(points) == pytest.approx([400, 0, -400])
    sweep = statistics.elo_ratings(np.array([[0, 49.5], [0, 0]]))
    assert sweep[0] - sweep[1] == pytest.approx(800)


def test_intervals_see_the_spread_between_runs():
    unlike = np.array([[0.0] * 200, [1.0] * 200, [1.0] * 200])
    assert statistics.nested_interval(unlike) == (0, 1)
    found = statistics.stratified_estimate(np.mean, [unlike[..., None]], np.zeros(200))
    assert found == pytest.approx((2 / 3, 0, 1))


def test_strata_keep_their_sizes_and_shared_units_are_drawn_once():
    levels = np.repeat([0.0, 1.0], 10)
    assert statistics.stratified_estimate(np.mean, [levels[None, :, None]], levels) == (0.5,) * 3
    values = np.arange(20.0)[None, :, None]

    def gap(first, second):
        return (first - second).mean()

    assert statistics.stratified_estimate(gap, [values, values], levels) == (0, 0, 0)
    assert statistics.stratified_estimate(gap, [values, values], levels, shares="runs")[2] > 1


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_rliables(seed):
    metrics = pytest.importorskip("rliable.metrics")
    first, second = np.random.default_rng(seed).integers(6, size=(2, 3, 7, 2)).astype(float)
    by_task = [part.swapaxes(1, 2).reshape(-1, 7) for part in (first, second)]
    assert statistics.interquartile_mean(first) == pytest.approx(metrics.aggregate_iqm(by_task[0]))
    assert statistics.probability_of_improvement(first, second) == pytest.approx(
        metrics.probability_of_improvement(*by_task)
    )
