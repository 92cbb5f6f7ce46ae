"""An episode's options, run-length encoded: `{"labels": ["a", "b"], "runs": "0:12 1:3 0:40"}`.

A run is a label's place and a number of game steps in a row.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

# Bright on a dark map, and told apart by colour-blind readers: Okabe and Ito's, then Tol's.
OPTION_COLOURS = (
    "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#0072b2", "#44bb99",
    "#bbcc33", "#ffaabb", "#99ddff", "#aaaa00",
)  # fmt: skip
_MOST_PRINTED = 12


def encoded(runs: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """From (label, steps) pairs."""
    places = {label: n for n, label in enumerate(dict.fromkeys(label for label, _ in runs))}
    return {"labels": list(places), "runs": " ".join(f"{places[a]}:{steps}" for a, steps in runs)}


def runs_of(episode: Mapping[str, Any]) -> list[tuple[str, int]]:
    """(label, steps) pairs; none for an agent that reports no options."""
    if "options" not in episode:
        return []
    labels, pairs = episode["options"]["labels"], episode["options"]["runs"].split()
    runs = [tuple(map(int, pair.split(":"))) for pair in pairs]
    if not all(0 <= place < len(labels) and steps > 0 for place, steps in runs):
        raise ValueError("an episode's options have an impossible run")
    return [(str(labels[place]), steps) for place, steps in runs]


def option_use(episodes: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    """By label, the most used first: the share of game steps, the runs, and their mean steps."""
    steps, runs = Counter[str](), Counter[str]()
    for episode in episodes:
        for label, length in runs_of(episode):
            steps[label] += length
            runs[label] += 1
    total = steps.total()
    return {
        label: {"share": own / total, "runs": runs[label], "mean_length": own / runs[label]}
        for label, own in steps.most_common()
    }


def print_options(summary: Mapping[str, Any]) -> None:
    if use := summary.get("options"):
        table = Table("option", "share of steps", "runs", "mean steps")
        for label, own in list(use.items())[:_MOST_PRINTED]:
            cells = f"{own['share']:.1%}", f"{own['runs']:,}", f"{own['mean_length']:.1f}"
            table.add_row(Text(label), *cells)
        Console().print(table)
