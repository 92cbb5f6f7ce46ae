import numpy as np
import pytest
from rliable import metrics

from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.estimates import estimate_scores


def test_elo_against_worked_numbers():
    # Both pairs stand at 10 to 1, which is 400 points.
    points = np.array([[0, 10, 0], [1, 0, 10], [0, 1, 0]])
    assert statistics.elo_ratings(points) == pytest.approx([400, 0, -400])
    sweep = statistics.elo_ratings(np.array([[0, 50], [0.5, 0]]))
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
    first, second = np.random.default_rng(seed).integers(6, size=(2, 3, 7, 2)).astype(float)
    by_task = [part.swapaxes(1, 2).reshape(-1, 7) for part in (first, second)]
    assert statistics.interquartile_mean(first) == pytest.approx(metrics.aggregate_iqm(by_task[0]))
    chance, *_ = statistics.Comparison(np.zeros(7)).estimate(first, second)
    assert chance == pytest.approx(metrics.probability_of_improvement(*by_task))


def test_repeats_that_differ_by_level_count_as_their_maps():
    """Twenty maps with one episode, and four with five that agree."""
    strata = np.array([("a", n) for n in range(20)] + [("b", 20 + n // 5) for n in range(20)])
    passed = np.array([1.0] * 20 + [1] * 10 + [0] * 10)[None, :, None]
    (drawn,) = statistics.stratified_resamples([passed], strata)
    assert set(drawn.mean((1, 2, 3))) == {0.5, 0.625, 0.75, 0.875, 1}
    # The mean's variance is 1/64, that of 12 independent episodes at 75%.
    assert statistics.rate_estimate(passed, strata) == pytest.approx(
        (0.75, *statistics.wilson_interval(0.75, 12)), abs=0.01
    )
    assert statistics.Comparison(strata).estimate(passed, 1 - passed)[0] == 0.75


def test_a_rate_at_its_ends_still_has_an_interval():
    ten = np.ones((1, 10, 1))
    # Wilson's interval at n of n begins at n / (n + 1.96 ** 2).
    assert statistics.rate_estimate(ten, np.zeros(10)) == pytest.approx((1, 0.7225, 1), abs=1e-4)
    assert statistics.rate_estimate(0 * ten, np.zeros(10))[1:] == pytest.approx(
        (0, 0.2775), abs=1e-4
    )
    on_one_map = ten.swapaxes(1, 2)
    assert statistics.rate_estimate(on_one_map, np.zeros(1))[1] == pytest.approx(0.7225, abs=1e-4)
    assert statistics.share_estimate(np.mean, [ten], np.zeros(10))[1] < 0.75
    scores = estimate_scores(ten * np.nan, np.zeros(10), 300)
    assert scores["amat"] == pytest.approx((300, 216.7, 300), abs=0.1)
    assert estimate_scores(20 * ten, np.zeros(10), 300)["amat"][2] == pytest.approx(97.7, abs=0.1)


def test_repeats_that_agree_add_no_certainty():
    once = np.arange(40).reshape(1, -1, 1) < 30
    alone, repeated = (statistics.rate_estimate(once.repeat(n, 2), np.zeros(40)) for n in (1, 5))
    assert repeated == pytest.approx(alone, abs=0.01)


@pytest.mark.parametrize("chance", [0.02, 0.5, 0.95])
def test_a_rates_interval_covers_the_truth(chance):
    rng = np.random.default_rng(0)
    by_map = rng.beta(2 * chance, 2 * (1 - chance), (200, 1, 20, 1))
    found = [
        statistics.rate_estimate(o, np.zeros(20)) for o in rng.random((200, 1, 20, 3)) < by_map
    ]
    assert np.mean([low <= chance <= high for _, low, high in found]) >= 0.9
