import json
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.benchmarks.evaluation.tournament import rate


def test_three_points_in_four_are_191_elo_and_the_interval_is_the_binomials():
    pairs = [{"agent": "b", "opponent": "a", "win": 2000, "draw": 1000, "loss": 7000}]
    best, other = rate(["a", "b"], pairs)
    assert (best["agent"], best["points"], best["matches"]) == ("a", 0.75, 10_000)
    assert best["elo"] - other["elo"] == pytest.approx(400 * np.log10(3), abs=0.1)
    # The points' standard error is 0.00403, and half the gap grows by 463 for each unit of them.
    assert np.diff(best["elo_interval"]) == pytest.approx(2 * 1.96 * 0.00403 * 463, rel=0.1)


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
