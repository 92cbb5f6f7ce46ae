"""Scoring an agent: every hero pairing and both sides in turn, on consecutive seeds."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from doom_hrl_envs.agents.episodes import Plan, episode_seed, run_episodes
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.statistics import rate_estimate, stratified_estimate
from doom_hrl_envs.moba.catalog import Hero
from doom_hrl_envs.moba.opponents import OpponentChoice
from doom_hrl_envs.moba.state import SIDES
from doom_hrl_envs.moba.vector import MobaVectorEnv

Pairing = tuple[Hero, Hero]
# Fixed, because the size of a batch can change a network's output in the last bits.
SLOTS = 32
_RECORDED = (
    *("seed", "hero", "opponent_hero", "side", "outcome", "seconds"),
    *("kills", "deaths", "last_hits", "skill_hits", "combos", "gold", "level"),
)


def match_options(number: int, pairings: Sequence[Pairing]) -> dict[str, Any]:
    """Match n has pairing n mod len(pairings), and each pairing changes sides every time."""
    lap, place = divmod(number, len(pairings))
    hero, opponent_hero = pairings[place]
    return {"hero": hero, "opponent_hero": opponent_hero, "side": SIDES[(lap + place) % 2]}


def play_matches(
    agent: Agent, opponent: OpponentChoice, pairings: Sequence[Pairing], count: int, seed: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each match's number and last info as it ends."""
    plans = [Plan(episode_seed(seed, n), match_options(n, pairings)) for n in range(count)]
    bare = MobaVectorEnv(SLOTS, opponent=opponent, autoreset_mode="disabled")
    with contextlib.closing(agent.attach(bare)) as envs:
        for number, info in run_episodes(agent, envs, plans):
            yield number, {key: info[key] for key in _RECORDED}


def summarise(matches: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A draw is not a win. K/D is kills / max(1, deaths) per match, averaged."""
    outcomes = [match["outcome"] for match in matches]
    ratios = [match["kills"] / max(1, match["deaths"]) for match in matches]
    wins, one_stratum = np.equal(outcomes, "win")[None, :, None], np.zeros(len(matches))
    _, *kd_interval = stratified_estimate(np.mean, [np.reshape(ratios, wins.shape)], one_stratum)
    return {
        "matches": len(matches),
        "win_rate": outcomes.count("win") / len(matches),
        "win_rate_interval": list(rate_estimate(wins, one_stratum)[1:]),
        "draw_rate": outcomes.count("draw") / len(matches),
        "kd": float(np.mean(ratios)),
        "kd_interval": kd_interval,
        **{
            f"mean_{key}": float(np.mean([match[key] for match in matches]))
            for key in ("seconds", "last_hits", "combos")
        },
    }


def summarise_by(matches: Sequence[dict[str, Any]], *keys: str) -> list[dict[str, Any]]:
    def label(match: dict[str, Any]) -> tuple[str, ...]:
        return tuple(match[key] for key in keys)

    return [
        dict(zip(keys, values, strict=True)) | summarise(list(group))
        for values, group in itertools.groupby(sorted(matches, key=label), label)
    ]
