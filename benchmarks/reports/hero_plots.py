"""The figure of how an agent carries over to other heroes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from doom_hrl_envs.benchmarks.reports.plots import Plot, plot, short
from doom_hrl_envs.benchmarks.reports.samples import Entrant


def win_matrix(entrant: Entrant, heroes: Sequence[str]) -> np.ndarray:
    """Win rates, by its hero and the opponent's. The last row and column are the means."""
    wins, played = np.zeros((2, len(heroes), len(heroes)))
    for match in entrant.episodes():
        cell = heroes.index(match["hero"]), heroes.index(match["opponent_hero"])
        wins[cell] += match["outcome"] == "win"
        played[cell] += 1
    rates = np.column_stack([wins / played, (wins / played).mean(1)])
    return np.vstack([rates, rates.mean(0)])


def hero_plot(entrant: Entrant, heroes: Sequence[str], number: int) -> Plot:
    rates, names = 100 * win_matrix(entrant, heroes), [*heroes, "mean"]

    def draw(canvas: Figure) -> None:
        panel = canvas.subplots()
        panel.pcolormesh(rates, cmap="Blues", vmin=0, vmax=100)
        for (row, column), rate in np.ndenumerate(rates):
            ink = "white" if rate > 60 else "black"
            panel.text(column + 0.5, row + 0.5, f"{rate:.0f}", color=ink, ha="center", va="center")
        for line in (panel.axhline, panel.axvline):
            line(len(heroes), color="white", linewidth=3)
        panel.set_xticks(np.arange(len(names)) + 0.5, names)
        panel.set_yticks(np.arange(len(names)) + 0.5, names)
        panel.set(xlabel="the opponent's hero", ylabel="its own hero", ylim=(len(names), 0))
        panel.set_title(f"{short(entrant.label)}: wins (%)")
        panel.tick_params(length=0)

    each = len(entrant.episodes()) // len(heroes) ** 2
    note = (
        f"Each cell has at least {each} of the matches. Along a row the opponent's hero changes, "
        "and down a column the agent's own."
    )
    return plot(f"heroes-{number}", f"Wins of {entrant.label} by hero", note, 3.6, draw)
