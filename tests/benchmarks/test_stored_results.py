"""A stored result is never taken for a new one, and all commands agree about its episodes."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.benchmarks import benchmark
from doom_hrl_envs.benchmarks.evaluation import moba_evaluation as moba
from doom_hrl_envs.benchmarks.evaluation import protocols
from doom_hrl_envs.benchmarks.evaluation.doom_evaluation import summarise
from doom_hrl_envs.benchmarks.evaluation.results import read_result
from doom_hrl_envs.benchmarks.reports.samples import REFERENCES
from doom_hrl_envs.benchmarks.studies import references


def first_row(name):
    return next(csv.DictReader(Path(f"report/report-{name}.csv").read_text().splitlines()))


def test_reuse_is_announced_and_force_plays_again(tiny, tmp_path, capsys):
    def agent(turn):
        first = []

        def act(observation):
            """It turns only after the steps of a first episode."""
            first.append(None)
            return [0, 0, 1, turn * (len(first) > 18), 0, 0, 0]

        return act

    out = tmp_path / "result.json"
    old = benchmark(agent(0), tiny, out, workers=1)
    assert "reusing" not in capsys.readouterr().err
    assert benchmark(agent(1), tiny, out, workers=1) == old
    assert f"reusing 12 stored episodes from {out}" in capsys.readouterr().err
    new = benchmark(agent(1), tiny, out, workers=1, force=True)
    assert new["episodes"] != old["episodes"] and json.loads(out.read_text()) == new


def test_the_command_has_force(stardoom, tiny):
    words = ("benchmark", "random", "--protocol", tiny, "--workers", 1)
    outputs = [stardoom(*words, *more)[1] for more in ((), (), ("--force",))]
    assert ["use --force" in output for output in outputs] == [False, True, False]


def test_a_copied_file_is_not_another_run(stardoom):
    for name in ("a.json", "a copy.json"):
        shutil.copy(REFERENCES / "ppo-quest-1.quest-v1.json", name)
    other = REFERENCES / "ppo-quest-2.quest-v1.json"
    _, output = stardoom("report", "a.json", "a copy.json", other, "--no-references")
    assert "count as one run" in output and first_row("scores")["runs"] == "2"


@pytest.mark.parametrize(
    ("name", "limit"),
    [("starnet-v1.doom-v1", 300), ("ppo-oracle.quest-v1", 600), ("expert.quest-v1", 600)],
)
def test_evaluate_and_report_give_the_same_intervals(stardoom, name, limit):
    stardoom("report", path := next(REFERENCES.glob(f"{name}.json*")), "--no-references")
    tested = [one for one in read_result(path)["episodes"] if one["split"] == "test"]
    summary, row = (
        summarise([one | {"level": one["group"]} for one in tested], limit),
        first_row("scores"),
    )
    columns = {"pass_rate": "PR", "pmat": "PMAT", "amat": "AMAT", "subgoal_share": "subgoals"}
    for key in columns.keys() & summary.keys():
        ends = [float(end) for side in ("low", "high") if (end := row[f"{columns[key]} {side}"])]
        assert ends == pytest.approx(summary[f"{key}_interval"] or [], abs=1e-4)
    assert summary["pass_rate_interval"][0] < summary["pass_rate_interval"][1]


def test_they_do_in_the_moba_too(stardoom):
    episodes = benchmark("normal", "moba", "result.json", quick=True, workers=1)["episodes"]
    stardoom("report", "result.json", "--no-references")
    for opponent in ("easy", "normal"):
        summary = moba.summarise([match for match in episodes if match["group"] == opponent])
        ends = [float(first_row("groups")[f"{opponent} {side}"]) for side in ("low", "high")]
        assert ends == pytest.approx(summary["win_rate_interval"], abs=1e-4)


def test_every_built_in_agent_has_a_reference_on_every_protocol_that_it_can_play():
    assert list(references.missing(list(protocols.PROTOCOLS), list(SHIPPED))) == []


def test_a_reference_takes_the_episodes_that_another_has_played(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(references, "REFERENCES", tmp_path)
    monkeypatch.setattr(references, "cache_folder", lambda: tmp_path / "cache")
    for name, repeats in (("few-v1", 1), ("many-v1", 2)):
        protocol = protocols.DoomProtocol(name, ("StarDoom-Level1-v0",), repeats, 0, 2, 2.0)
        monkeypatch.setitem(protocols.PROTOCOLS, name, protocol)
        references.main([name], ["random"], 1)
    assert "reusing 2 stored episodes" in capsys.readouterr().err
    stored = read_result(tmp_path / "random.many-v1.json.xz")
    played = benchmark("random", "many-v1", workers=1)["episodes"]
    assert all(episode.pop("route") for episode in played) and stored["episodes"] == played
