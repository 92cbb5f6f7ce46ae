"""Which episodes are played: some on each Doom map, or MOBA matches over the pairings in turn."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from doom_hrl_envs.agents.evaluation.episodes import Job, Plan, episode_seed, plan_maps
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.moba.catalog import Hero, HeroChoice, listed
from doom_hrl_envs.moba.state import SIDES

# Fixed, because the size of a batch can change a network's output in the last bits.
MATCH_SLOTS = 32
Pairing = tuple[Hero, ...]


def map_job(
    env: str, maps: Sequence[GameMap], repeats: int, seed: int, slots: int, **arguments: Any
) -> Job:
    """`arguments` go to the env."""
    plans = plan_maps(len(maps), repeats, seed)
    labels = [
        {"env": env, "level": one.level, "map": one.name, "sha256": one.sha256, "seed": plan.seed}
        for plan in plans
        for one in [maps[plan.options["map"]]]
    ]
    return Job(env, arguments | {"maps": maps}, plans, labels, min(slots, len(plans)))


def match_options(number: int, pairings: Sequence[Pairing]) -> dict[str, Any]:
    """Match n has pairing n mod len(pairings), and each pairing changes sides every time."""
    lap, place = divmod(number, len(pairings))
    hero, opponent_hero = pairings[place]
    return {"hero": hero, "opponent_hero": opponent_hero, "side": SIDES[(lap + place) % 2]}


def match_job(
    opponent: Any,
    numbers: Iterable[int],
    seed: int,
    hero: HeroChoice = None,
    opponent_hero: HeroChoice = None,
    *,
    env: str = MOBA_ID,
) -> Job:
    pairings = list(itertools.product(listed(hero), listed(opponent_hero)))
    plans = [Plan(episode_seed(seed, n), match_options(n, pairings)) for n in numbers]
    labels = [plan.options | {"seed": plan.seed} for plan in plans]
    return Job(env, {"opponent": opponent}, plans, labels, MATCH_SLOTS)
