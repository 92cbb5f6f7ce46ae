import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.benchmarks import report
from doom_hrl_envs.benchmarks.evaluation.protocols import PROTOCOLS
from doom_hrl_envs.benchmarks.evaluation.results import read_result, write_result
from doom_hrl_envs.benchmarks.reports.samples import REFERENCES

HOSTILE = '=1+1 <script>alert("x")</script> | a_b & 50% \\input{x}\n[y]'


def invented(path, protocol, name, outcome_of, track="sparse", steps=1000):
    """A result whose episodes end as `outcome_of` their number and label says."""
    labels = [label for job in PROTOCOLS[protocol].jobs() for label in job.labels]
    facts = {"seconds": 1.0, "kills": 3, "deaths": 2, "route": "0,0 500,500"}
    result = {"format": "stardoom-benchmark", "version": 1, "protocol": protocol, "agent": name}
    result |= {"training": {"track": track, "steps": steps, "curve": [[0, 0], [1e6, 0.5]]}}
    result["reads"] = "observation" if "moba" in protocol else "pixels"
    result["episodes"] = [
        label | facts | {"outcome": outcome_of(n, label)} for n, label in enumerate(labels)
    ]
    write_result(Path(path), result)
    return path


def table(key):
    with Path(f"report/report-{key}.csv").open(newline="") as file:
        return {row["agent"]: row for row in csv.DictReader(file)}


def always(*_):
    return "exit"


def only_level_1_and_training(_, label):
    return "exit" if label["group"] == "level1" or label["split"] == "train" else "death"


def test_scores_gap_and_improvement_against_worked_numbers(stardoom, tiny):
    invented("r/good.json", tiny, "good", always, "shaped", 10**9)
    invented("r/half.json", tiny, "half", only_level_1_and_training)
    assert stardoom("report", "r")[0] == 0
    half = table("scores")["half"]
    assert [half[key] for key in ("PR", "PMAT", "AMAT", "IQM")] == ["0.5", "1.0", "1.5", "1.5"]
    assert "Sparse reward, within" in half["track"] and "over" in table("scores")["good"]["track"]
    assert [table("groups")["half"][level] for level in ("level1", "level2")] == ["1.0", "0.0"]
    assert table("gap")["half"]["gap"] == "0.5"
    assert table("improvement")["half"]["over good"] == "0.25"


def test_results_of_one_name_are_runs_whose_spread_counts(stardoom):
    for number, outcome in enumerate(("win", "loss")):
        invented(f"{number}.json", "moba-quick-v1", "mine", lambda *_, end=outcome: end)
    assert stardoom("report", "0.json", "1.json")[0] == 0
    row = table("scores")["mine"]
    assert [row[k] for k in ("runs", "wins", "K/D")] == ["2", "0.5", "1.5"]
    # Wilson's interval of 1 in 2, however many matches each run played.
    assert float(row["wins low"]) == pytest.approx(0.0945, abs=0.005)
    invented("2.json", "moba-quick-v1", "mine", lambda *_: "win", steps=5)
    assert "differ in their declared training" in stardoom("report", "0.json", "2.json")[1]


def test_names_stay_text_and_the_page_needs_no_other_file(stardoom, tiny):
    invented("a.json", tiny, HOSTILE, only_level_1_and_training)
    invented("b.json", tiny, "plain", always)
    assert stardoom("report", "a.json", "b.json")[0] == 0
    flat, tags, texts = HOSTILE.replace("\n", " "), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, text):
            texts.append(text.strip())

    Reader().feed(Path("report/report.html").read_text())
    assert flat in texts and "img" in dict(tags) and "script" not in dict(tags)
    assert all(a["src"].startswith("data:") for _, a in tags if "src" in a or "href" in a)
    assert f"'{flat}" in table("scores")
    latex = Path("report/report.tex").read_text()
    assert r"\textbar{} a\_b \& 50\% \textbackslash{}input\{x\} {[}y{]} &" in latex
    assert r"\</script\> \| a\_b \& 50% \\input{x} \[y\] |" in Path("report/report.md").read_text()


def test_protocols_do_not_mix_and_an_unfinished_benchmark_is_named(stardoom, tiny):
    invented("r/a.json", tiny, "a", always)
    invented("r/b.json", "doom-quick-v1", "b", always)
    assert "different protocols" in stardoom("report", "r")[1]
    Path("r/c.json.unfinished").touch()
    assert "c.json.unfinished is an unfinished" in stardoom("report", "r")[1]
    assert not Path("report").exists()


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda text: text[:-40], "not valid JSON"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (lambda text: text.replace('"seconds": 1.0', '"seconds": NaN', 1), "episode 1"),
        (lambda text: text.replace('"seconds": 1.0', '"seconds": "1"', 1), "damaged"),
        (lambda text: text.replace('"outcome"', '"end"', 1), "lacks 'outcome'"),
        (lambda text: text.replace('"level1-', '"<b>-', 1), "protocol's map"),
        (lambda text: text.replace("0,0", "0"), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"episodes": []}), "0 of the 12"),
        (lambda text: "[]", "not a stardoom-benchmark"),
    ],
)
def test_a_damaged_file_is_named(stardoom, tiny, harm, cause):
    invented("r/a.json", tiny, "a", always)
    Path("r/bad one.JSON").write_text(harm(Path("r/a.json").read_text()))
    code, output = stardoom("report", "r")
    assert code == 1 and "bad one.JSON" in output and cause in output


def test_the_references_stand_beside_a_users_agent(stardoom):
    assert all(read_result(path) for path in REFERENCES.iterdir())
    text = invented(Path("a.json"), "doom-v1", "mine", always).read_text()
    Path("a.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert stardoom("report", "a.json")[0] == 0
    assert {"mine", "starnet (reference)"} <= table("scores").keys()
    shutil.rmtree("report")
    assert stardoom("report", "a.json", "--no-references")[0] == 0
    assert list(table("scores")) == ["mine"]


def test_the_ladder_weighs_its_rungs_alike_and_has_a_table_for_each(stardoom):
    def all_but_the_top(_, label):
        return "death" if label["group"] == "quest" else "exit"

    for name, outcome_of in (("mine", all_but_the_top), ("best", always)):
        result = json.loads(
            invented(Path(f"{name}.json"), "ladder-v1", name, outcome_of).read_text()
        )
        for n, episode in enumerate(result["episodes"]):
            episode |= {"subgoals": 1, "subgoals_total": 2}
            # Half of the maps have a red key, and half of those episodes take it.
            known = {"achievements": {"red_key": 9} if n % 4 == 0 else {}}
            episode |= (
                known | {"missed": ["red_key", "exit"] * (n % 4 == 1)} if name == "mine" else {}
            )
        write_result(Path(f"{name}.json"), result)
    assert stardoom("report", "mine.json", "best.json", "--no-references")[0] == 0
    mine = table("scores")["mine"]
    assert [mine[key] for key in ("episodes", "PR", "AMAT")] == ["400", "0.75", "150.75"]
    top = table("scores-quest")["mine"]
    # Five episodes on each of 20 maps count as 20, and Wilson's interval of 0 in 20 ends there.
    assert [top[key] for key in ("episodes", "AMAT", "PR high")] == ["100", "600.0", "0.1611"]
    assert [table("achievements")[name]["red_key"] for name in ("mine", "best")] == ["0.5", ""]
    assert table("improvement")["mine"]["over best"] == "0.375"
    latex = Path("report/report.tex").read_text()
    assert r"AMAT (s) $\downarrow$" in latex and r"\label{fig:ladder-v1-curves}" in latex
    assert r"\textbf{100.0}" in latex and r"\textbf{75.0}" not in latex


def test_the_heroes_protocol_draws_the_matrix(tmp_path):
    def outcome(_, label):
        return "win" if label["hero"] == "gale" and label["opponent_hero"] != "anvil" else "draw"

    file = invented(tmp_path / "a.json", "moba-heroes-quick-v1", "mine", outcome)
    (panel,) = report(file, None, references=False).figures["heroes-1"].axes
    cells = np.reshape([int(text.get_text()) for text in panel.texts], (11, 11))
    assert panel.get_yticklabels()[4].get_text() == "gale" and not cells[:4].any()
    assert cells[4].tolist() == [100] * 9 + [0, 90] and cells[-1].tolist() == [10] * 9 + [0, 9]
