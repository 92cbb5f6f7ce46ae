"""`stardoom perception collect`: playing maps with a mix of policies, and keeping frames."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import plan_maps, run_episodes
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.perception.dataset import Sample, SplitWriter, write_manifest
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import exclusive_folder, require_unused
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.scenarios import scenario_starts
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.wrappers.perception.odometry import ODOMETER, read_odometer
from doom_hrl_envs.wrappers.vector import Awareness

MAX_ROUNDS = 100
# Neighbouring frames are so alike that they would add little.
_KEEP_EVERY = 3
_RANDOM_SPELL = 3


class Source(NamedTuple):
    """A kind of episode. The scenarios' starts show parts of a map that a good route leaves out."""

    agent: str
    random_share: float
    scenario: str | None
    skill: int
    seconds: float
    map_stride: int = 1


SOURCES = (
    Source("ppo-oracle", 0.05, None, 3, 20),
    Source("ppo-oracle", 0.3, "attack", 4, 10),
    Source("ppo-oracle", 0.2, "tool", 3, 4),
    Source("random", 1.0, "resource", 3, 5),
    # It is ten times as slow as the others.
    Source("expert", 0.0, None, 3, 20, map_stride=8),
)


def collect(out: Path, splits: Mapping[str, Sequence[GameMap]], rounds: int, seed: int) -> int:
    """Play each outing `rounds` times on each training map, and once on the others."""
    checks.whole_number("rounds", rounds, 1, MAX_ROUNDS)
    require_unused(out)
    facts: dict[str, Any] = {}
    with exclusive_folder(out):
        for split, maps in splits.items():
            writer, repeats = SplitWriter(out, split), rounds if split == "train" else 1
            numbers = {game_map.name: number for number, game_map in enumerate(maps)}
            chosen = [_maps_for(source, maps) for source in SOURCES]
            with progress_bar(f"{split} episodes", repeats * sum(map(len, chosen))) as bar:
                for index, source in enumerate(SOURCES):
                    own_seed = len(SOURCES) * seed + index
                    for name, samples in _play(source, chosen[index], repeats, own_seed):
                        for sample in samples:
                            writer.add(numbers[name], sample)
                        bar(advance=1)
            listed = [{"name": game_map.name, "sha256": game_map.sha256} for game_map in maps]
            facts[split] = {"frames": writer.finish(), "maps": listed}
        write_manifest(out, {"rounds": rounds, "seed": seed, "splits": facts})
    return sum(split["frames"] for split in facts.values())


def _maps_for(source: Source, maps: Sequence[GameMap]) -> list[GameMap]:
    return [
        game_map
        for game_map in maps[:: source.map_stride]
        if len(scenario_starts(level_of(game_map), source.scenario, source.skill))
    ]


def _play(
    source: Source, maps: Sequence[GameMap], repeats: int, seed: int
) -> Iterator[tuple[str, list[Sample]]]:
    """Each episode's map and samples."""
    if not maps:
        return
    plans = plan_maps(len(maps), repeats, seed)
    bare = DoomVectorEnv(
        min(len(plans), core_count()),
        maps=maps,
        scenario=source.scenario,
        skill=source.skill,
        time_limit=source.seconds,
        autoreset_mode="disabled",
    )
    with contextlib.closing(bare):
        recorder = _Recorder(source)
        for index, info in run_episodes(recorder, recorder.attach(bare), plans):
            yield info["map"], recorder.samples.pop(plans[index].seed)


class _Recorder:
    """An agent that notes what it sees, and now and then holds random buttons for a few steps."""

    def __init__(self, source: Source) -> None:
        self._agent, self._random_share = load_agent(source.agent), source.random_share
        self._episodes: dict[int, _Episode] = {}
        self.samples: dict[int, list[Sample]] = {}

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._envs = Awareness(envs, depth_image=True)
        return self._agent.attach(self._envs)

    def begin(self, slot: int, seed: int) -> None:
        self._agent.begin(slot, seed)
        self._episodes[slot] = _Episode(seed)
        self.samples[seed] = self._episodes[slot].samples

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        buttons, bare = self._agent.act(observations, infos), self._envs.unwrapped
        assert isinstance(bare, DoomVectorEnv)
        for slot in np.flatnonzero(infos["outcome"] == "running").tolist():
            episode, now = self._episodes[slot], current(bare.games[slot])
            episode.follow(now.screen, now.buttons, 0 if now.is_fresh else bare.settings.frame_skip)
            if episode.steps % _KEEP_EVERY == 0:
                depth, vector = observations["depth"][slot, ..., 0], observations["awareness"][slot]
                clues = episode.odometer["clues"][0].copy()
                boxes = self._envs.sensors[slot].sightings(roles=False)
                episode.samples.append(Sample(now.screen, depth, boxes, vector, clues))
            buttons[slot] = episode.disturbed(buttons[slot], self._random_share)
        return buttons


class _Episode:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 2])
        self.steps = int(self._rng.integers(_KEEP_EVERY))
        self.odometer = np.zeros(1, ODOMETER)
        self.samples: list[Sample] = []
        self._held: np.ndarray | None = None

    def follow(self, frame: np.ndarray, buttons: list[int], tics: int) -> None:
        before = self._frame if tics else frame
        read_odometer(self.odometer, before, frame, np.array(buttons, np.int8), tics)
        self._frame: np.ndarray = frame
        self.steps += 1

    def disturbed(self, buttons: np.ndarray, share: float) -> np.ndarray:
        if self._rng.random() < 1 / _RANDOM_SPELL:
            is_random = self._rng.random() < share
            self._held = self._rng.integers(2, size=len(buttons)) if is_random else None
        return buttons if self._held is None else self._held
