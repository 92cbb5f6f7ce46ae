import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.benchmarks.evaluation import tournament
from doom_hrl_envs.benchmarks.evaluation.tournament import rate


def test_three_points_in_four_are_191_elo_and_the_interval_is_the_binomials():
    pairs = [{"agent": "b", "opponent": "a", "win": 2000, "draw": 1000, "loss": 7000}]
    best, other = rate(["a", "b"], pairs)
    assert (best["agent"], best["points"], best["matches"]) == ("a", 0.75, 10_000)
    assert best["elo"] - other["elo"] == pytest.approx(400 * np.log10(3), abs=0.1)
    # The points' standard error is 0.00403, and half the gap grows by 463 for each unit of them.
    assert np.diff(best["elo_interval"]) == pytest.approx(2 * 1.96 * 0.00403 * 463, rel=0.1)


def test_a_clean_sweep_rates_as_with_half_a_loss_and_leaves_the_gap_open():
    pairs = [{"agent": "a", "opponent": "b", "win": 50, "draw": 0, "loss": 0}]
    best, other = rate(["a", "b"], pairs)
    assert best["elo"] - other["elo"] == pytest.approx(400 * np.log10(101))
    assert 1200 < best["elo_interval"][0] < best["elo"] < best["elo_interval"][1] - 400


def test_the_intervals_hold_the_true_ratings_of_a_ladder_with_many_clean_sweeps(monkeypatch):
    monkeypatch.setattr(tournament, "_RESAMPLES", 100)
    true = dict(zip("abcdefgh", (1600, 1490, 1260, 1250, 935, 800, 575, 90), strict=True))
    rng, held = np.random.default_rng(0), []
    for _ in range(20):
        pairs = []
        for a, b in itertools.combinations(true, 2):
            wins = rng.binomial(32, 1 / (1 + 10 ** ((true[b] - true[a]) / 400)))
            pairs.append({"agent": a, "opponent": b, "win": wins, "draw": 0, "loss": 32 - wins})
        for row in rate(list(true), pairs):
            low, high = row["elo_interval"]
            assert low < row["elo"] < high
            held.append(low < true[row["agent"]] < high)
    assert 0.85 < np.mean(held) < 1


def test_a_round_robin_ranks_the_bots(stardoom):
    words = ("easy", "random", "hard", "--matches", 4, "--workers", 1, "--json", "t.json")
    assert stardoom("tournament", *words)[0] == 0
    result = json.loads(Path("t.json").read_text())
    assert [row["agent"] for row in result["ratings"]] == ["hard", "easy", "random"]
    assert len(result["episodes"]) == 12


def test_a_held_match_stands_still(make):
    held, plain = (make("StarMOBA-1v1-v0", num_envs=2, opponent="ppg") for _ in range(2))
    before, _ = held.reset(seed=0)
    plain.reset(seed=0)
    plain.action_space.seed(0)
    for _ in range(30):
        actions = plain.action_space.sample()
        with held.holding(np.array([True, True])):
            still, rewards, terminated, truncated, _ = held.step(actions)
        assert np.array_equal(still, before) and not (
            rewards.any() or (terminated | truncated).any()
        )
        before = held.step(actions)[0]
        assert np.array_equal(before, plain.step(actions)[0])
