import tomllib
from pathlib import Path

import pytest

from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppo.algorithm import PpoConfig
from doom_hrl_envs.benchmarks.studies.time_to_score import learning_curve, seconds_to

CONFIGS = Path(__file__).parents[2] / "benchmarks" / "configs"


def test_the_start_and_the_validations_take_no_time():
    seconds, scores = [30, 32, 40, 43, 60], [None, None, 0.2, None, 0.8]
    rows = [
        {"seconds": second} | ({"score": score} if score else {})
        for second, score in zip(seconds, scores, strict=True)
    ]
    curve = learning_curve(rows, "score")
    assert curve == [(2, 0.2), (5, 0.8)]
    assert [seconds_to(score, curve) for score in (0.1, 0.4, 0.8, 0.9)] == [1, 3, 5, None]


@pytest.mark.parametrize(("name", "kind"), [("ppo", PpoConfig), ("ppg", PpgConfig)])
def test_a_fast_config_is_narrower_than_the_default(name, kind):
    config = kind.of(tomllib.loads((CONFIGS / f"{name}-fast.toml").read_text()))
    assert config.width < kind.of({}).width
