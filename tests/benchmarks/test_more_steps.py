import itertools
import json
from pathlib import Path

import pytest

from doom_hrl_envs import __version__


def test_a_finished_run_takes_more_steps_and_says_what_to_run_next(stardoom):
    words = ("train", "ppg", "--env", "CartPole-v1", "--out", "my run", "--steps")
    code, output = stardoom(*words, 512)
    assert code == 0 and "best validation, at step 512" in output
    assert "stardoom train ppg --out 'my run' --resume --steps 1024" in output
    assert stardoom(*words, 1024, "--resume")[0] == 0
    rows = [json.loads(line) for line in Path("my run/metrics.jsonl").read_text().splitlines()]
    assert [row["steps"] for row in rows if "validation/merit" in row] == [512, 1024]
    assert "started with steps = 1024" in stardoom(*words, 512, "--resume")[1]


@pytest.mark.slow
def test_more_steps_pass_each_stage_again_and_keep_the_last_ones_best(stardoom, toy):
    from doom_hrl_envs.agents.training.checkpoints import load_checkpoint

    words = ("train", "ppo", "--config", toy, "--set", "engine_share=0.05", "--out", "run")
    assert stardoom(*words)[0] == 0
    code, output = stardoom(*words, "--resume", "--steps", 8192)
    rows = [json.loads(line) for line in Path("run/metrics.jsonl").read_text().splitlines()]
    stages = [stage for stage, _ in itertools.groupby(row["stage"] for row in rows)]
    assert code == 0 and stages == ["sketch", "engine"] * 2
    kept = load_checkpoint(Path("run/best.safetensors")).state["steps"]
    assert f"best engine validation, at step {kept:,}:" in output


def test_the_version(stardoom):
    assert stardoom("--version") == (0, f"stardoom {__version__}\n")
