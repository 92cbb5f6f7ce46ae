"""The StarNet paper's experiments: running a trial, and the tables made of the result files."""

import dataclasses
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.benchmarks.evaluation import doom_evaluation
from doom_hrl_envs.benchmarks.evaluation.statistics import rate_estimate
from doom_hrl_envs.benchmarks.studies.paper import entrants, published, samples, tables, trials

ROOT = Path(__file__).parents[2]
FAILED = None


def store(folder, name, seconds):
    """One episode on a map of each level, and the same at both skills."""
    episodes = [
        {"level": f"level{n}", "sha256": str(n), "outcome": "exit" if s else "death", "seconds": s}
        for n, s in enumerate(seconds, 1)
    ]
    training = {"steps": 8_000_000, "extrinsic": [[1e6, 0.001], [2e6, 0.002]], "config": {}}
    content = {"format": doom_evaluation.FORMAT, "version": 1, "episodes": episodes}
    for task in ("skill 3", "skill 1"):
        path = entrants.TRIALS[name].file(folder, task)
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content | {"training": training}))


def test_the_manual_has_the_tables_and_the_figure_of_the_result_files():
    results = samples.Results(ROOT / "benchmarks/results")
    made = tables.tables(results)
    for name in ("results", "results-by-level"):
        page = (ROOT / f"docs/{name}.md").read_text()
        assert "<!-- table: " in page and tables.filled(page, made) == page
    figure = ROOT / "docs" / tables.FIGURE_3
    assert tables.figure_3(results) == (figure.read_text() if figure.exists() else None)


def test_tables_pool_seeds_and_judge_claims(tmp_path):
    store(tmp_path, "starnet-1", [10, 10, 10, 10, 10])
    store(tmp_path, "starnet-2", [20, 20, 20, 20, FAILED])
    store(tmp_path, "nodepth-1", [FAILED] * 5)
    store(tmp_path, "noexit-1", [5] * 5)
    made = tables.tables(samples.Results(tmp_path))
    # (5 x 10 + 4 x 20) / 9, and with one failure of 300 s, / 10.
    row = "| 8 | 2 | 90.0% (60-98) | 14.4 (10-20) | 43.0 (10-76) | 100% / 33.06 / 33.06 |"
    assert row in made["table 1"] and "| 0.0% (0-43) | - | 300.0 (170-300) |" in made["table 1"]
    verdicts = [line.split(" | ")[-1] for line in made["claims"].splitlines()[2:]]
    assert verdicts == ["not tested |"] * 5 + ["held |", "failed |"]
    assert tables.verdict((10, -5, 40), papers_gain=70) == "inconclusive"
    page = "Text\n\n<!-- table: views -->\n\n| old |\n\n| another |\n"
    assert tables.filled(page, made) == page.replace("| old |\n", made["views"])


def test_figure_3_needs_both_its_lines(tmp_path):
    store(tmp_path, "nori-1", [10] * 5)
    assert tables.figure_3(samples.Results(tmp_path)) is None
    store(tmp_path, "unshaped-1", [10] * 5)
    assert tables.figure_3(samples.Results(tmp_path)).count("<polyline") == 2


def test_seeds_on_other_maps_are_refused(tmp_path):
    store(tmp_path, "feudal-1", [10] * 5)
    store(tmp_path, "feudal-2", [10] * 4)
    with pytest.raises(ValueError, match="files of feudal do not have the same episodes"):
        tables.tables(samples.Results(tmp_path))


def test_intervals_are_those_of_the_reports():
    seconds = np.random.default_rng(0).choice([10, 50, np.nan], (3, 12, 2))
    sample = samples.Sample(seconds, np.repeat(["a", "b"], 6))
    expected = rate_estimate(np.isfinite(seconds), sample.levels)
    assert sample.scores()["pass_rate"] == pytest.approx(expected)


def test_the_papers_averages_agree_with_its_levels():
    for *levels, (rate, _, amat) in published.TABLE_1.values():
        assert np.mean(levels, 0)[[0, 2]] == pytest.approx([rate, amat], abs=0.1)


@pytest.mark.parametrize("name", ["rule", "ppo-oracle"])
def test_nearing_comes_before_leaving_and_changes_no_episode(corridor, name):
    settings = {"maps": [corridor()], "split": "test", "time_limit": 20, "episodes": 3, "seed": 0}
    plain, watched = (
        doom_evaluation.evaluate(
            load_agent(name), name, ["StarDoom-Navigation-v0"], nearing=on, **settings
        )
        for on in (False, True)
    )
    nears = [episode.pop("seconds_to_near") for episode in watched["episodes"]]
    assert watched["episodes"] == plain["episodes"]
    assert all(
        0 < near < one["seconds"] for near, one in zip(nears, plain["episodes"], strict=True)
    )


@pytest.mark.parametrize("name", ["doomnet", "doomnet-oracle", "feudal"])
def test_a_shipped_baseline_finishes_unseen_maps(name):
    settings = {"split": "validation", "time_limit": 20, "episodes": 1, "seed": 0}
    result = doom_evaluation.evaluate(
        load_agent(name), name, ["StarDoom-Navigation-v0"], **settings
    )
    assert result["summary"]["pass_rate"] > 0


@pytest.mark.parametrize("name", ["nodepth-1", "stock-ppo-1"])
def test_a_trial_trains_and_is_scored_once(name, toy, corridor, tmp_path, monkeypatch):
    trial = entrants.TRIALS[name]
    small = tomllib.loads(Path(toy).read_text())
    if name == "stock-ppo-1":
        small = {"steps": 8, "n_steps": 8, "batch_size": 8, "n_epochs": 1}
    entrant = dataclasses.replace(trial.entrant, settings=trial.entrant.settings | small)
    trial, short = entrants.Trial(entrant, 1), {"maps": [corridor()], "time_limit": 1}

    def briefly(agent, name, env_ids, **settings):
        return doom_evaluation.evaluate(agent, name, env_ids[:1], **settings | short)

    monkeypatch.setattr(trials, "evaluate", briefly)
    trials.complete(trial, tmp_path / "runs", tmp_path)
    first, second, *_ = (
        json.loads(trial.file(tmp_path, task).read_text()) for task in entrant.episodes
    )
    assert (first["skill"], second["skill"]) == (3, 1)
    assert first["training"]["steps"] >= small["steps"]
    monkeypatch.delattr(trials, "evaluate")
    trials.complete(trial, tmp_path / "runs", tmp_path)


def test_starnets_variants_have_valid_configs():
    from doom_hrl_envs.agents.starnet.config import StarNetConfig

    for one in (one for one in entrants.COMPARED if one.algorithm == "starnet"):
        assert StarNetConfig.of(one.settings).steps == 8_000_000
