from pathlib import Path

import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from doom_hrl_envs.core.batching import unbatch


@pytest.mark.parametrize(
    "words",
    [
        ("starnet-oracle", "--env", "StarDoom-Level1-v0", "--skill", 2),
        ("random", "--env", "StarDoom-Sketch-v0"),
        ("hard", "--env", "StarMOBA-1v1-v0", "--opponent", "easy", "--hero", "shade"),
    ],
    ids=lambda words: words[2],
)
def test_minari_loads_a_recording_and_it_replays_exactly(stardoom, monkeypatch, words):
    code, output = stardoom("record", *words, "--episodes", 2, "--out", "sets/mine-v0")
    assert code == 0, output
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("sets").absolute()))
    dataset = minari.load_dataset("mine-v0")
    assert dataset.total_episodes == 2 and dataset.spec.dataset_id == "mine-v0"
    with dataset.recover_environment() as env:
        for episode, start in zip(
            dataset, dataset.storage.get_episode_metadata([0, 1]), strict=True
        ):
            seen, _ = env.reset(seed=int(start["seed"]), options=start["options"])
            assert data_equivalence(seen, unbatch(episode.observations, 0), exact=True)
            for step, action in enumerate(episode.actions):
                seen, *outcome, _ = env.step(action)
                assert data_equivalence(seen, unbatch(episode.observations, step + 1), exact=True)
                stored = (episode.rewards, episode.terminations, episode.truncations)
                assert outcome == [column[step] for column in stored]
            assert any(outcome[1:]) and np.any(episode.actions)
    assert "already in use" in stardoom("record", *words, "--out", "sets/mine-v0")[1]
