import json

import pytest


@pytest.fixture
def toy(corridor, tmp_path):
    """A config file for a short walk to the exit, which random buttons seldom finish in time."""
    settings = {
        "maps": [str(corridor(start=(800, 128, 30), door=0))],
        "validation_maps": [str(corridor(start=(810, 120, -30), door=0))],
        **{"episode_seconds": 4, "width": 16, "envs": 64, "minibatches": 2, "steps": 4096},
        **{"engine_share": 0, "engine_envs": 2, "engine_validation_episodes": 1, "random_start": 0},
    }
    path = tmp_path / "toy.toml"
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    return path
