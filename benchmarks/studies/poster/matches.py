"""The matches behind the poster's tables, kept in one file that grows cell by cell."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import play_job
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.benchmarks.evaluation.moba_evaluation import summarise, summarise_by
from doom_hrl_envs.benchmarks.studies.poster import runs
from doom_hrl_envs.core.files import read_json, write_json
from doom_hrl_envs.moba.bots.script import BOTS
from doom_hrl_envs.moba.opponents import SHIPPED_POLICIES

FORMAT, VERSION = "stardoom-moba-poster", 1
# Multiples of 32, so that all pairings and both sides weigh the same.
MATCHES, LADDER_MATCHES = 416, 96
LADDER = (*BOTS, *runs.BASELINES, "ppg")
# Training, validation and tuning use other seeds.
_SEED = 8008


def cells() -> Iterator[tuple[str, str, bool]]:
    """The agent, its opponent, and whether the cell is in one of the poster's tables."""
    for weaker, stronger in itertools.combinations(LADDER, 2):
        yield stronger, weaker, stronger == "ppg" and weaker in ("hard", *runs.BASELINES)
    for name in runs.ARM_RUNS:
        yield name, runs.BASELINES[0], True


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
    for agent, opponent, is_tabled in cells():
        key = f"{agent} against {opponent}"
        if key not in result["cells"] and {agent, opponent} <= players.keys():
            count = max(round(scale * (MATCHES if is_tabled else LADDER_MATCHES)), 1)
            result["cells"][key] = _play(players[agent], players[opponent], count)
            write_json(out, result)
            print(f"{key}: {result['cells'][key]['summary']['win_rate']:.1%}")
    return [name for name in runs.NAMES if name not in known]


def _play(agent: str, opponent: str, count: int) -> dict[str, Any]:
    matches = play_job(load_agent(agent), match_job(opponent, range(count), _SEED))
    return {
        "summary": summarise(matches),
        "heroes": {row["hero"]: row["win_rate"] for row in summarise_by(matches, "hero")},
        # Each match as its outcome's first letter, its kills and its deaths.
        "matches": " ".join(f"{m['outcome'][0]}:{m['kills']}:{m['deaths']}" for m in matches),
    }
