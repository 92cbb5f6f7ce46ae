import json
from pathlib import Path

import pytest

from doom_hrl_envs.benchmarks.sweeps import plan_runs


def test_each_combination_gets_a_plain_name():
    runs = plan_runs({"steps": 5, "seed": 9}, ["seed=1, 2", "init=../a b"])
    assert runs == {
        f"seed={seed}_init=..-a-b": {"steps": 5, "seed": seed, "init": "../a b"} for seed in (1, 2)
    }


@pytest.mark.parametrize(
    ("varied", "cause"),
    [
        (["seed"], "name=value"),
        (["seed=1,1"], "twice"),
        ([f"{n}=1,2" for n in "abcdefghij"], "1,000"),
    ],
)
def test_a_bad_plan_is_refused(varied, cause):
    with pytest.raises(ValueError, match=cause):
        plan_runs({}, varied)


def test_a_sweep_skips_finished_runs_and_refuses_another_plan(stardoom):
    words = (
        "sweep",
        "ppg",
        "--env",
        "CartPole-v1",
        "--steps",
        512,
        "--workers",
        1,
        "--out",
        "runs",
    )
    assert "did you mean" in stardoom(*words, "--vary", "auxilary=true,false")[1]
    assert stardoom(*words, "--vary", "auxiliary=true,false")[1].count("finished") == 2
    config = json.loads(Path("runs/auxiliary=false/run.json").read_text())["config"]
    assert config["auxiliary"] is False
    assert stardoom(*words, "--vary", "auxiliary=true,false") == (0, "all 2 runs are in runs\n")
    assert "another sweep" in stardoom(*words, "--vary", "seed=1")[1]
