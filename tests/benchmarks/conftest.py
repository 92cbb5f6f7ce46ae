import pytest

from doom_hrl_envs.benchmarks.evaluation import protocols


@pytest.fixture
def tiny(monkeypatch):
    """A protocol of twelve short episodes: two levels, two maps of each split, and repeats."""
    envs = ("StarDoom-Level1-v0", "StarDoom-Level2-v0")
    protocol = protocols.DoomProtocol("tiny-v1", envs, 2, 1, maps_per_split=2, time_limit=2.0)
    monkeypatch.setitem(protocols.PROTOCOLS, protocol.name, protocol)
    return protocol.name
