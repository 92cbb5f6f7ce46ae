"""Is the game worth learning? The bot ladder, fairness, balance, depth and match length.

python -m doom_hrl_envs.benchmarks.studies.balance benchmarks/results/moba-balance.json
"""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from doom_hrl_envs.agents.evaluation.jobs import Pairing, match_options
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_json, write_json
from doom_hrl_envs.moba.catalog import ALL_HEROES, HEROES
from doom_hrl_envs.moba.opponents import BOTS, Bot
from doom_hrl_envs.moba.rulebook import load_rules
from doom_hrl_envs.moba.simulator import Setup, Simulator
from doom_hrl_envs.moba.state import DRAW, LOSS, SIDES, WIN

ALL_PAIRINGS = list(itertools.product(HEROES, HEROES))
MIRRORS = [(hero, hero) for hero in HEROES]
LADDER = (("easy", "random"), ("normal", "easy"), ("hard", "normal"))
# The habits that `hard` gives up, one at a time.
HANDICAPS = ("skills", "last_hit", "dodge", "retreat", "combos")
NEW_HANDICAPS = ("camps", "objective")
_MEANS = ("kills", "deaths", "last_hits", "combos", "level", "camps", "objectives")
BATCH = 64
FORMAT = "stardoom-moba-balance"
# Far from the seeds on which the game's numbers were tuned.
FIRST_SEED = 1_000_000


def duel(
    bot: Bot,
    opponent: Bot,
    pairings: Sequence[Pairing],
    count: int,
    seed: int,
    scenario: str | None = None,
    *,
    version: int = 0,
) -> np.ndarray:
    """`bot`'s last report of each match."""
    setups = [Setup.of(**match_options(n, pairings)) for n in range(2 * len(pairings))]
    rulebook = load_rules(scenario=scenario, version=version)
    game = Simulator(min(BATCH, count), opponent, rulebook=rulebook)
    playing = np.arange(len(game.matches))
    streams, upcoming = np.zeros_like(playing), len(playing)
    results: dict[int, np.void] = {}

    def start(slot: int) -> None:
        game.start(slot, seed + playing[slot], setups[playing[slot] % len(setups)])
        streams[slot] = game.team(slot, 0)["stream"]

    for slot in range(len(playing)):
        start(slot)
    observations, _ = game.look()
    while len(results) < count:
        ticks = game.matches["tick"].copy()
        observations, reports = game.step(bot.act(observations, streams, ticks))
        for slot in np.flatnonzero(game.matches["over"] & (game.matches["tick"] > ticks)).tolist():
            results[playing[slot]] = reports[slot].copy()
            if upcoming < count:
                playing[slot], upcoming = upcoming, upcoming + 1
                start(slot)
                observations[slot] = game.look(slice(slot, slot + 1))[0][0]
    return np.array([results[number] for number in range(count)])


def summarise(reports: np.ndarray) -> dict[str, Any]:
    outcomes = {"win": WIN, "loss": LOSS, "draw": DRAW}
    minutes = reports["seconds"] / 60
    metrics = {
        **{name: np.mean(reports["outcome"] == code) for name, code in outcomes.items()},
        **{f"minutes_p{p}": np.percentile(minutes, p) for p in (10, 50, 90)},
        "share_4_to_10_minutes": np.mean((minutes >= 4) & (minutes <= 10)),
        **{key: reports[key].mean() for key in _MEANS if key in (reports.dtype.names or ())},
    }
    return {"matches": len(reports)} | {k: round(float(v), 4) for k, v in metrics.items()}


def ladder(count: int, seed: int, version: int) -> dict[str, Any]:
    return {
        f"{better} over {worse}": summarise(
            duel(Bot(better), Bot(worse), ALL_PAIRINGS, count, seed, version=version)
        )
        for better, worse in LADDER
    }


def fairness(count: int, seed: int, version: int) -> dict[str, Any]:
    metrics = {}
    for name in ("easy", "normal", "hard"):
        reports = duel(Bot(name), Bot(name), MIRRORS, count, seed, version=version)
        metrics[name] = summarise(reports) | {
            "decided": float(np.mean(reports["outcome"] != DRAW)),
            "blue_share_of_decided": _blue_share(reports),
        }
    return metrics


def _blue_share(reports: np.ndarray) -> float:
    decided = reports[reports["outcome"] != DRAW]
    blue_won = (decided["outcome"] == WIN) == (decided["side"] == SIDES.index("blue"))
    return round(float(blue_won.mean()), 4)


def balance(count: int, seed: int, version: int) -> dict[str, Any]:
    """Each hero's share of wins against the others. A draw is not a win."""
    pairings = list(itertools.combinations(ALL_HEROES, 2))
    reports = duel(Bot("hard"), Bot("hard"), pairings, count * len(pairings), seed, version=version)
    wins: dict[str, dict[str, float]] = {hero: {} for hero in ALL_HEROES}
    for number, (first, second) in enumerate(pairings):
        outcomes = reports["outcome"][number :: len(pairings)]
        wins[first][second] = float(np.mean(outcomes == WIN))
        wins[second][first] = float(np.mean(outcomes == LOSS))
    return {
        "all": summarise(reports) | {"blue_share_of_decided": _blue_share(reports)},
        "overall": {hero: round(float(np.mean([*row.values()])), 4) for hero, row in wins.items()},
        "against": wins,
    }


def depth(count: int, seed: int, version: int) -> dict[str, Any]:
    metrics = {}
    for habit in NEW_HANDICAPS if version else HANDICAPS:
        bot = Bot("hard")
        bot.habits[habit] = 0
        metrics[f"{habit} off"] = summarise(
            duel(bot, Bot("hard"), ALL_PAIRINGS, count, seed, version=version)
        )
    return metrics


def drills(count: int, seed: int, version: int) -> dict[str, Any]:
    return {
        f"{name} in {drill}": summarise(
            duel(Bot(name), Bot("normal"), ALL_PAIRINGS, count, seed, drill, version=version)
        )
        for drill in ("last_hit", "duel", "siege")
        for name in BOTS
    }


# name -> (study, matches in each of its rows)
STUDIES = {
    "ladder": (ladder, 400),
    "fairness": (fairness, 2000),
    "balance": (balance, 200),
    "depth": (depth, 400),
    "drills": (drills, 160),
}


def main(
    out: Annotated[Path, typer.Argument(help="the JSON file to write")],
    only: Annotated[str | None, typer.Option(help=f"redo one of {', '.join(STUDIES)}")] = None,
    version: Annotated[int, typer.Option(help="of the game")] = 0,
) -> None:
    """Play about 20,000 matches between the bots."""
    results: dict[str, Any] = {"format": FORMAT, "version": 1, "first_seed": FIRST_SEED}
    results["game_version"] = version
    if only and out.exists():
        results = read_json(out, FORMAT, 1)
        if (stored := results.get("game_version", 0)) != version:
            raise InputError(f"{out} is of version {stored} of the game; choose another file")
    for name in [checks.one_of("--only", only, STUDIES)] if only else STUDIES:
        study, count = STUDIES[name]
        results[name] = study(count, FIRST_SEED, version)
        for label, row in results[name].items():
            print(f"{name}, {label}: {row}", flush=True)
    write_json(out, results)


if __name__ == "__main__":
    typer.run(main)
