"""`report`: from one protocol's results to a folder of tables, figures and a page."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from doom_hrl_envs.benchmarks.evaluation.protocols import MobaProtocol
from doom_hrl_envs.benchmarks.reports import page, table_formats
from doom_hrl_envs.benchmarks.reports.hero_plots import hero_plot
from doom_hrl_envs.benchmarks.reports.option_plots import option_plots
from doom_hrl_envs.benchmarks.reports.plots import Plot
from doom_hrl_envs.benchmarks.reports.samples import gather
from doom_hrl_envs.benchmarks.reports.score_plots import score_plots
from doom_hrl_envs.benchmarks.reports.tables import Table, make_tables
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import check_writable, write_atomically
from doom_hrl_envs.moba.catalog import HEROES

# Agents with figures of their own, which take a second or two each.
_MOST_DETAILED = 3


class Report:
    """What `report` returns. A notebook shows its tables and figures.

    Attributes:
        markdown: The tables as text.
        figures: matplotlib's, by key, to change and save again.

    Example:
        >>> from doom_hrl_envs.benchmarks import benchmark
        >>> made = report(benchmark("hard", quick=True, workers=1), None, references=False)
        >>> made.to_frame("scores")["episodes"].tolist(), list(made.figures)
        ([96], ['intervals', 'profiles'])
    """

    def __init__(self, title: str, tables: Sequence[Table], plots: Sequence[Plot]) -> None:
        self._title, self._tables, self._plots = title, tables, plots
        self.markdown = table_formats.markdown(title, tables)
        self.figures = {plot.key: plot.figure for plot in plots}

    def to_frame(self, table: str = "scores") -> Any:
        """A table as a data frame, with its CSV file's columns. Needs the `notebook` extra."""
        by_key = {one.key: one for one in self._tables}
        text = table_formats.comma_separated(by_key[checks.one_of("the table", table, by_key)])
        with checks.needs_extra("notebook", "a data frame"):
            import pandas

        return pandas.read_csv(io.StringIO(text), converters={"agent": str})

    def __repr__(self) -> str:
        return self.markdown

    def _repr_html_(self) -> str:
        return page.body(self._title, self._tables, self._plots)


def report(
    results: Any, out: str | os.PathLike[str] | None = "report", *, references: bool = True
) -> Report:
    """Compare the results of one protocol, in tables and figures.

    Args:
        results: What `benchmark` returned, a result file or a folder of them; or a list of those.
        out: The folder for Markdown, LaTeX, CSV, PDF and SVG files and `report.html`, which
            replace an earlier report's. None writes nothing.
        references: Show the reference agents too.

    Returns:
        A `Report`.

    Example:
        >>> from doom_hrl_envs.benchmarks import benchmark
        >>> made = report(benchmark("easy", quick=True, workers=1), None, references=False)
        >>> made.markdown.splitlines()[0]
        '# StarDoom protocol moba-quick-v1'
    """
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_writable(folder / "report.html")
    is_one = isinstance(results, str | os.PathLike | Mapping)
    protocol, entrants = gather([results] if is_one else list(results), references)
    own = [entrant for entrant in entrants if not entrant.is_reference]
    if len(own) > _MOST_DETAILED and folder:
        print(f"only the first {_MOST_DETAILED} agents get routes and timelines", file=sys.stderr)
    title, tables = f"StarDoom protocol {protocol.name}", make_tables(protocol, entrants)
    plots = list(score_plots(protocol, entrants, tables[0]))
    for number, entrant in enumerate(own[:_MOST_DETAILED], 1):
        if isinstance(protocol, MobaProtocol) and protocol.heroes != HEROES:
            plots.append(hero_plot(entrant, protocol.heroes, number))
        plots += option_plots(entrant, number)
    made = Report(title, tables, plots)
    if folder:
        texts = {
            "report.md": made.markdown,
            "report.tex": table_formats.latex(protocol.name, tables, plots),
            "report.html": page.html(title, tables, plots, own[:_MOST_DETAILED]),
            **{f"report-{table.key}.csv": table_formats.comma_separated(table) for table in tables},
        }
        files = {f"{plot.stem}.{end}": data for plot in plots for end, data in plot.files.items()}
        for name, content in (
            files | {name: text.encode() for name, text in texts.items()}
        ).items():
            write_atomically(folder / name, content)
    return made
