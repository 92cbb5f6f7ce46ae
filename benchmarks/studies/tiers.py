"""How hard each tier of maps is: `python -m doom_hrl_envs.benchmarks.studies.tiers benchmarks`."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from doom_hrl_envs.benchmarks.evaluation.results import read_result
from doom_hrl_envs.benchmarks.reports.table_formats import markdown_table
from doom_hrl_envs.core.tiers import LADDER
from doom_hrl_envs.doom.level.quests import needed_unlocks
from doom_hrl_envs.doom.maps import map_sets, things
from doom_hrl_envs.doom.maps.mapdata import parse_map

_EASY = sorted(
    (name for name in map_sets.LEVELS if name not in LADDER), key=lambda name: name != "navigation"
)
_SKILL = 3
# Each column's result files, under the checkout's `benchmarks` folder.
_SOURCES = {
    "`rule`": ("results/rule.json", "references/rule.*.json", "references/rule.ladder-v1.*"),
    "`expert`": (
        "results/expert.json",
        "references/expert.*.json",
        "references/expert.ladder-v1.*",
    ),
    "`ppo-oracle`": (
        *(f"results/ppo-oracle{part}.json" for part in ("", "-navigation", "-competition")),
        "references/ppo-oracle.quest-v1.json",
        "references/ppo-oracle.ladder-v1.*",
    ),
}


def table(folder: Path) -> str:
    """In Markdown: medians over the test maps, and pass rates."""
    rates = [_pass_rates(folder, patterns) for patterns in _SOURCES.values()]
    rows = [["tier", "route, map units", "monsters", "subgoals", *_SOURCES]]
    for tier in (*_EASY, *LADDER):
        medians = np.median([_facts(one) for one in map_sets.shipped_maps(tier, "test")], axis=0)
        sizes = [f"{round(medians[0], -2):,.0f}", *(f"{value:g}" for value in medians[1:])]
        name = tier.title().replace("Level", "Level ")
        rows.append([name, *sizes, *(f"{r[tier]:.0%}" if tier in r else "-" for r in rates)])
    return markdown_table(rows)


def _facts(game_map: map_sets.GameMap) -> tuple[int, int, int]:
    route = next(
        row["route"] for row in map_sets.shipped_manifest() if row["name"] == game_map.name
    )
    placed = things.present(parse_map(game_map.lumps(), game_map.name).things, _SKILL)
    subgoals = needed_unlocks(game_map).bit_count() + 1
    return route, len(things.of_types(placed, things.MONSTERS)), subgoals


def _pass_rates(folder: Path, patterns: tuple[str, ...]) -> dict[str, float]:
    """Each tier's rate comes from the first file that has it."""
    rates: dict[str, float] = {}
    for path in (path for pattern in patterns for path in sorted(folder.glob(pattern))):
        result = read_result(path) if path.suffix == ".xz" else json.loads(path.read_text())
        passes = defaultdict(list)
        for episode in result["episodes"]:
            if episode.get("split", "test") == "test":
                passes[episode.get("level") or episode["group"]].append(
                    episode["outcome"] == "exit"
                )
        rates = {tier: float(np.mean(own)) for tier, own in passes.items()} | rates
    return rates


def main(folder: Path) -> None:
    print(table(folder), end="")


if __name__ == "__main__":
    typer.run(main)
