"""The poster's experiments, and the shipped policies that they made."""

from pathlib import Path

import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.benchmarks.evaluation import moba_evaluation, tournament
from doom_hrl_envs.benchmarks.studies import moba_learners
from doom_hrl_envs.benchmarks.studies.poster import matches, runs, tables
from doom_hrl_envs.core.files import read_json

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("opponent", ["hard", "baseline-1"])
def test_the_shipped_ppg_wins_most_matches(opponent):
    result = moba_evaluation.evaluate(
        load_agent("ppg"), "ppg", episodes=16, opponent=opponent, seed=3
    )
    assert result["summary"]["win_rate"] >= 0.75


def test_the_manual_has_the_tables_and_curves_of_the_result_file():
    result = read_json(ROOT / "benchmarks/results/ppg.json", matches.FORMAT, matches.VERSION)
    page = (ROOT / "docs/ppg.md").read_text()
    assert [name for name, table in tables.tables(result).items() if table not in page] == []
    assert (ROOT / "docs/images/ppg-curves.svg").read_text() == tables.curves(result)


def test_baseline_1_is_the_neither_arm_with_another_seed(tmp_path):
    baseline, arm = (runs.settings(name, tmp_path, 1000) for name in ("baseline-1", "neither-1"))
    assert {key for key in baseline | arm if baseline.get(key) != arm.get(key)} == {"seed"}
    assert "baseline-2" in runs.settings("baseline-3", tmp_path, 1000)["init"]


def test_the_manual_has_the_ladder_and_the_learners_of_their_result_files():
    results, page = ROOT / "benchmarks/results", (ROOT / "docs/moba-league.md").read_text()
    for row in read_json(results / "moba-ladder.json", tournament.FORMAT, 1)["ratings"]:
        cells = "| `{}` | {:.0f} ({:.0f} to {:.0f}) |"
        assert cells.format(row["agent"], row["elo"], *row["elo_interval"]) in page
    learners = read_json(results / "moba-learners.json", moba_learners.FORMAT, 1)
    assert moba_learners.table(learners) in (ROOT / "docs/moba-hierarchy.md").read_text()
