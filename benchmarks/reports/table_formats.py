"""Tables in Markdown, LaTeX and CSV. In each, a name stays text."""

import csv
import io
import math
import re
from collections.abc import Sequence
from typing import Any

from doom_hrl_envs.benchmarks.reports.measures import Figure
from doom_hrl_envs.benchmarks.reports.tables import Cell, Table

METHOD = (
    "Brackets hold 95% intervals, from a bootstrap over training runs, and over maps within each "
    "level or matches within each opponent; for a rate, Wilson's at the effective sample size. "
    "With one run they leave out the spread between runs."
)
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
    # After a line's end these would be read as its arguments, and dashes would merge.
    "[": "{[}", "]": "{]}", "*": "{*}", "-": "{-}",
}  # fmt: skip


def shown(cell: Cell) -> str:
    text = "" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell)
    return "".join(sign if sign.isprintable() else " " for sign in text)


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """For our own manual, so the cells are Markdown already. The first row is the header."""
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    return "".join([lines[0], "|---" * len(rows[0]) + "|\n", *lines[1:]])


def markdown(title: str, tables: Sequence[Table]) -> str:
    def line(cells: Any) -> str:
        texts = (re.sub(r"([\\`*_\[\]<>|&~$!#])", r"\\\1", shown(cell)) for cell in cells)
        return f"| {' | '.join(texts)} |"

    lines = [f"# {title}", "", METHOD]
    for table in tables:
        lines += ["", f"## {table.title}", *(["", table.note] if table.note else []), ""]
        lines += [line(table.columns), "|---" * len(table.columns) + "|"]
        for section, rows in table.sections.items():
            lines += [f"| **{section}** " + "| " * (len(table.columns) - 1) + "|"]
            lines += [line(row.values()) for row in rows]
    return "\n".join(lines) + "\n"


def latex(title: str, tables: Sequence[Table]) -> str:
    def text(cell: Cell) -> str:
        return "".join(_LATEX.get(sign, sign) for sign in shown(cell))

    def line(cells: Any) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    lines = [f"% {title}. Needs the packages booktabs and adjustbox."]
    for table in tables:
        count = len(table.columns)
        lines += [r"\begin{table}", r"\centering", r"\begin{adjustbox}{max width=\linewidth}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (count - 1)}}}", r"\toprule", line(table.columns)]
        for section, rows in table.sections.items():
            lines += [r"\midrule", rf"\multicolumn{{{count}}}{{l}}{{\emph{{{section}}}}} \\"]
            lines += [line(row.values()) for row in rows]
        caption = text(f"{table.title}, {title}. {table.note} {METHOD}")
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", rf"\caption{{{caption}}}"]
        lines += [r"\end{table}", ""]
    return "\n".join(lines)


def comma_separated(table: Table) -> str:
    """An interval has two more columns, and a share runs from 0 to 1."""
    rows = [{"track": name} | row for name, part in table.sections.items() for row in part]
    figures = {name for row in rows for name, cell in row.items() if isinstance(cell, Figure)}
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(
        name + end for name in rows[0] for end in ("", " low", " high")[: 1 + 2 * (name in figures)]
    )
    for row in rows:
        writer.writerow(
            part for name, cell in row.items() for part in _parts(cell, name in figures)
        )
    return out.getvalue()


def _parts(cell: Cell, is_figure: bool) -> list[Any]:
    if isinstance(cell, Figure):
        return ["" if math.isnan(part) else round(part, 4) for part in cell.estimate]
    if isinstance(cell, str):
        # A spreadsheet would run it as a formula.
        text = shown(cell)
        return ["'" * text.lstrip().startswith(tuple("=+-@")) + text]
    return [cell] * (3 if is_figure else 1)
