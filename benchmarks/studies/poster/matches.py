"""The matches behind the poster's tables, kept in one file that grows cell by cell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import Episode, Observer, play_job
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.benchmarks.evaluation.moba_evaluation import summarise, summarise_by
from doom_hrl_envs.benchmarks.studies.poster import runs
from doom_hrl_envs.core.batching import reset_mask
from doom_hrl_envs.core.files import read_json, write_json
from doom_hrl_envs.moba import named
from doom_hrl_envs.moba.bots.script import BOTS
from doom_hrl_envs.moba.controls import ATTACK, TARGET_BUILDING
from doom_hrl_envs.moba.opponents import SHIPPED_POLICIES

FORMAT, VERSION = "stardoom-moba-poster", 1
# Multiples of 32, so that all pairings and both sides weigh the same.
MATCHES = 416
# Training, validation and tuning use other seeds.
_SEED = 8008


def cells() -> Iterator[tuple[str, str]]:
    """The agent and its opponent."""
    yield from (("ppg", opponent) for opponent in ("hard", *runs.BASELINES))
    yield from ((name, runs.BASELINES[0]) for name in runs.ARM_RUNS)


def score(folder: Path, out: Path, scale: float = 1.0) -> list[str]:
    """Add what `out` lacks, as far as the runs have finished. Returns the unfinished runs."""
    result: dict[str, Any] = {"format": FORMAT, "version": VERSION, "runs": {}, "cells": {}}
    if out.exists():
        result = read_json(out, FORMAT, VERSION)
    players = {bot: bot for bot in BOTS} | {
        name: str(path) for name in runs.NAMES if (path := folder / f"{name}.onnx").exists()
    }
    for name in players.keys() - BOTS:
        result["runs"].setdefault(name, runs.history(folder / name))
    # The baselines are frozen, and a policy that was scored earlier need not be trained again.
    known = {*runs.BASELINES, *result["runs"]}
    players = {name: name for name in SHIPPED_POLICIES if name in known} | players
    for agent, opponent in cells():
        key = f"{agent} against {opponent}"
        if key not in result["cells"] and {agent, opponent} <= players.keys():
            count = max(round(scale * MATCHES), 1)
            result["cells"][key] = _play(players[agent], players[opponent], count)
            write_json(out, result)
            print(f"{key}: {result['cells'][key]['summary']['win_rate']:.1%}")
    return [name for name in runs.NAMES if name not in known]


class _Siege(Observer):
    """Adds what tells why a match is drawn: how the agent treats the enemy's buildings."""

    _orders: Any = 0

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self._orders = self._orders * ~reset_mask(options, self.num_envs)
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        self._orders = self._orders + (actions[:, ATTACK] & actions[:, TARGET_BUILDING])
        self._seen, *rest = self.env.step(actions)
        return self._seen, *rest

    def facts(self, slot: int, episode: Episode) -> Episode:
        own, _, enemy, _ = named(self._seen[slot])["buildings"]["health_share"].tolist()
        orders = 60 * self._orders.item(slot) / episode["seconds"]
        return {"own_tower": own, "enemy_tower": enemy, "building_attacks_a_minute": orders}


def _by_outcome(matches: list[Episode]) -> dict[str, dict[str, float]]:
    keys = ("own_tower", "enemy_tower", "building_attacks_a_minute", "level", "seconds")
    return {
        outcome: {key: round(float(np.mean([match[key] for match in own])), 3) for key in keys}
        | {"matches": len(own)}
        for outcome in ("win", "draw", "loss")
        if (own := [match for match in matches if match["outcome"] == outcome])
    }


def _play(agent: str, opponent: str, count: int) -> dict[str, Any]:
    matches = play_job(load_agent(agent), match_job(opponent, range(count), _SEED), _Siege)
    return {
        "summary": summarise(matches),
        "heroes": {row["hero"]: row["win_rate"] for row in summarise_by(matches, "hero")},
        "by_outcome": _by_outcome(matches),
        # Each match as its outcome's first letter, its kills and its deaths.
        "matches": " ".join(f"{m['outcome'][0]}:{m['kills']}:{m['deaths']}" for m in matches),
    }
