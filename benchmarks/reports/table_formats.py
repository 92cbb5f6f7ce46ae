"""Tables in Markdown, LaTeX and CSV. In each, a name stays text."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from doom_hrl_envs.benchmarks.reports.measures import Figure
from doom_hrl_envs.benchmarks.reports.plots import Plot, printable
from doom_hrl_envs.benchmarks.reports.tables import Cell, Row, Table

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
    return printable("" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell))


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
        lines += [line(headings(table)), "|---" * len(table.columns) + "|"]
        for section, rows in table.sections.items():
            lines += [f"| **{section}** " + "| " * (len(table.columns) - 1) + "|"]
            lines += [line(row.values()) for row in rows]
    return "\n".join(lines) + "\n"


def headings(table: Table) -> list[str]:
    """With the unit, and an arrow towards the better values."""
    return [f"{name}{unit} {arrow}".strip() for name, unit, arrow in _heading_parts(table, "↑↓")]


def best_cells(table: Table) -> set[tuple[int, str]]:
    """(row's number, column) of the best values as shown: in each track of several rows, or else
    in the whole table."""
    numbered = iter(enumerate(table.rows))
    tracks = [[next(numbered) for _ in rows] for rows in table.sections.values()]
    contests = [track for track in tracks if len(track) > 1] or [list(enumerate(table.rows))]
    best = set()
    for rows in contests if table.is_ranked and len(table.rows) > 1 else ():
        for name in table.columns:
            merits = {n: merit for n, row in rows if (merit := _merit(row, name)) is not None}
            is_tied = len(merits) == len(rows) and len(set(merits.values())) == 1
            best |= {(n, name) for n in merits if merits[n] == max(merits.values()) and not is_tied}
    return best


def _merit(row: Row, name: str) -> float | None:
    cell = row[name]
    if not (isinstance(cell, Figure) and cell.better and cell.digits()):
        return None
    return cell.better * float(cell.digits()[0])


def _heading_parts(table: Table, arrows: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    for name in table.columns:
        cell = next((c for row in table.rows if isinstance(c := row[name], Figure)), None)
        unit = cell and ("%" if cell.is_share else cell.unit)
        yield name, f" ({unit})" if unit else "", ["", *arrows][cell.better if cell else 0]


def latex(protocol: str, tables: Sequence[Table], plots: Sequence[Plot]) -> str:
    title = f"StarDoom protocol {protocol}"
    lines = [f"% {title}. Needs the packages booktabs and adjustbox."]
    for table in tables:
        best = best_cells(table)
        bold = "Bold is the best among the agents of a track, or of all if each is alone."
        cells = (cell for row in table.rows for cell in row.values() if isinstance(cell, Figure))
        method = METHOD * any(len(cell.digits()) > 1 for cell in cells)
        caption = " ".join(
            filter(None, [f"{table.title}, {title}.", table.note, bold * bool(best), method])
        )
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{_latex_text(caption)}}}"]
        lines += [rf"\label{{tab:{protocol}-{table.key}}}", r"\smallskip"]
        lines += [r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.8\textheight}"]
        lines += [*_tabular(table, best), r"\end{adjustbox}", r"\end{table}", ""]
    for plot in plots:
        size = r"max width=\linewidth, max totalheight=0.8\textheight"
        lines += [r"\begin{figure}", r"\centering", rf"\adjincludegraphics[{size}]{{{plot.stem}}}"]
        lines += [rf"\caption{{{_latex_text(f'{plot.title}, {title}. {plot.note}')}}}"]
        lines += [rf"\label{{fig:{protocol}-{plot.key}}}", r"\end{figure}", ""]
    return "\n".join(lines)


def _tabular(table: Table, best: set[tuple[int, str]]) -> Iterator[str]:
    count, numbers = len(table.columns), iter(range(len(table.rows)))
    parts = _heading_parts(table, [r"$\uparrow$", r"$\downarrow$"])
    head = (f"{_latex_text(name + unit)} {arrow}".strip() for name, unit, arrow in parts)
    yield from (
        rf"\begin{{tabular}}{{l{'r' * (count - 1)}}}",
        r"\toprule",
        " & ".join(head) + r" \\",
    )
    for section, rows in table.sections.items():
        yield from (r"\midrule", rf"\multicolumn{{{count}}}{{l}}{{\emph{{{section}}}}} \\")
        for row, number in zip(rows, numbers, strict=False):
            cells = (_latex_cell(cell, (number, name) in best) for name, cell in row.items())
            yield " & ".join(cells) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}")


def _latex_cell(cell: Cell, is_best: bool) -> str:
    if not isinstance(cell, Figure):
        return _latex_text(cell)
    if not cell.digits():
        return "--"
    value, *ends = (digits.replace("-", "$-$") for digits in cell.digits())
    interval = rf" {{\scriptsize [{', '.join(ends)}]}}" if ends else ""
    return (rf"\textbf{{{value}}}" if is_best else value) + interval


def _latex_text(cell: Cell) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in shown(cell))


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
