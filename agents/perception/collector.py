"""`stardoom perception collect`: playing maps with a mix of policies, and keeping frames."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import plan_maps, run_episodes
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.perception.dataset import DISTANCE, Sample, SplitWriter, write_manifest
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import exclusive_folder, require_unused
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.core.tiers import LADDER, PAPER_LEVELS
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.scenarios import scenario_starts
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception.detections import KIND
from doom_hrl_envs.wrappers.perception.odometry import ODOMETER, read_odometer
from doom_hrl_envs.wrappers.vector import Awareness

MAX_ROUNDS = 100
_RANDOM_SPELL, _SLOTS = 3, 8
Splits = Mapping[str, Sequence[GameMap]]


class Source(NamedTuple):
    """A kind of episode. The scenarios' starts show parts of a map that a good route leaves out."""

    agent: str
    random_share: float
    scenario: str | None
    skill: int
    seconds: float
    map_stride: int = 1
    # Neighbouring frames are so alike that they would add little.
    keep_every: int = 3
    is_quest: bool = False
    most_rounds: int = MAX_ROUNDS
    only_rare: bool = False


SOURCES = (
    Source("ppo-oracle", 0.05, None, 3, 20),
    Source("ppo-oracle", 0.3, "attack", 4, 10),
    Source("ppo-oracle", 0.2, "tool", 3, 4),
    Source("random", 1.0, "resource", 3, 5),
    # It is ten times as slow as the others.
    Source("expert", 0.0, None, 3, 20, map_stride=8),
    # One episode shows most of a map.
    Source("starnet-memory-oracle", 0.02, None, 1, 180, keep_every=5, is_quest=True, most_rounds=1),
    Source("starnet-memory-oracle", 0.2, "tool", 2, 5, is_quest=True),
)
RARE_SOURCES = (
    Source("starnet-memory-oracle", 0.08, None, 1, 240, 1, 2, True, most_rounds=1, only_rare=True),
)
# A frame is rare with a key, a lever, a lock or a gate this near, and for this many frames after,
# which show the thrown lever and the open door.
_RARE_RANGE, _AFTERWARD = 448.0, 4


def collect(
    out: Path,
    splits: Splits,
    rounds: int,
    seed: int,
    quests: Splits | None = None,
    sources: Sequence[Source] = SOURCES,
) -> int:
    """Play each source up to `rounds` times on each training map, and once on the others."""
    checks.whole_number("rounds", rounds, 1, MAX_ROUNDS)
    require_unused(out)
    facts: dict[str, Any] = {}
    with exclusive_folder(out):
        for split, plain in splits.items():
            writer, repeats = SplitWriter(out, split), rounds if split == "train" else 1
            maps = {False: plain, True: (quests or {}).get(split, ())}
            listed = [
                {"name": game_map.name, "sha256": game_map.sha256, "is_quest": is_quest}
                for is_quest in maps
                for game_map in maps[is_quest]
            ]
            numbers = {(one["name"], one["is_quest"]): place for place, one in enumerate(listed)}
            chosen = [_maps_for(source, maps[source.is_quest]) for source in sources]
            plays = [min(repeats, source.most_rounds) for source in sources]
            episodes = sum(times * len(some) for times, some in zip(plays, chosen, strict=True))
            with progress_bar(f"{split} episodes", episodes) as bar:
                for index, source in enumerate(sources):
                    own_seed = len(sources) * seed + index
                    for name, samples in _play(source, chosen[index], plays[index], own_seed):
                        for sample in samples:
                            writer.add(numbers[name, source.is_quest], sample)
                        bar(advance=1)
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
        min(len(plans), _SLOTS),
        level=LADDER[-1] if source.is_quest else PAPER_LEVELS[0],
        maps=maps,
        scenario=source.scenario,
        skill=source.skill,
        time_limit=source.seconds,
        autoreset_mode="disabled",
    )
    with contextlib.closing(bare):
        recorder = _Recorder(source)
        for index, info in run_episodes(recorder, recorder.attach(bare), plans):
            samples = recorder.samples.pop(plans[index].seed)
            yield info["map"], _rare_among(samples) if source.only_rare else samples


def _rare_among(samples: list[Sample]) -> list[Sample]:
    kept, since = [], _AFTERWARD
    for sample in samples:
        near = sample.things[sample.things[:, DISTANCE] < _RARE_RANGE, KIND]
        gates = layout.field(sample.awareness, "gates") > 0
        is_rare = np.isin(near, (layout.KEY, layout.LEVER, layout.LOCK)).any() or gates.sum() > 1
        since = 0 if is_rare else since + 1
        if since <= _AFTERWARD:
            kept.append(sample)
    return kept


class _Recorder:
    """An agent that notes what it sees, and now and then holds random buttons for a few steps."""

    def __init__(self, source: Source) -> None:
        self._agent, self._source = load_agent(source.agent), source
        # Version 2 begins with version 1, and a network reads as much of it as it knows.
        self._agent.awareness_version = 2
        self._episodes: dict[int, _Episode] = {}
        self.samples: dict[int, list[Sample]] = {}

    def attach(self, envs: VectorEnv) -> VectorEnv:
        self._envs = Awareness(envs, depth_image=True, version=2)
        return self._agent.attach(self._envs)

    def begin(self, slot: int, seed: int) -> None:
        self._agent.begin(slot, seed)
        self._episodes[slot] = _Episode(seed, self._source.keep_every)
        self.samples[seed] = self._episodes[slot].samples

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        buttons, bare = self._agent.act(observations, infos), self._envs.unwrapped
        assert isinstance(bare, DoomVectorEnv)
        for slot in np.flatnonzero(infos["outcome"] == "running").tolist():
            episode, now = self._episodes[slot], current(bare.games[slot])
            episode.follow(now.screen, now.buttons, 0 if now.is_fresh else bare.settings.frame_skip)
            if episode.steps % self._source.keep_every == 0:
                depth, vector = observations["depth"][slot, ..., 0], observations["awareness"][slot]
                clues, sensor = episode.odometer["clues"][0].copy(), self._envs.sensors[slot]
                labels = (sensor.sightings(roles=False), sensor.things(), vector.copy())
                episode.samples.append(Sample(now.screen, depth.copy(), *labels, clues))
            buttons[slot] = episode.disturbed(buttons[slot], self._source.random_share)
        return buttons


class _Episode:
    def __init__(self, seed: int, keep_every: int) -> None:
        self._rng = np.random.default_rng([seed, 2])
        self.steps = int(self._rng.integers(keep_every))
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
