"""A report as one HTML page, which loads nothing else and runs no script."""

import base64
from collections.abc import Iterator, Sequence
from html import escape

from doom_hrl_envs.benchmarks.reports import routes
from doom_hrl_envs.benchmarks.reports.measures import Figure
from doom_hrl_envs.benchmarks.reports.plots import Plot
from doom_hrl_envs.benchmarks.reports.samples import Entrant
from doom_hrl_envs.benchmarks.reports.table_formats import METHOD, best_cells, headings, shown
from doom_hrl_envs.benchmarks.reports.tables import Cell, Table

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.5 system-ui, sans-serif; max-width: 84rem; margin: 2rem auto; padding: 0 1rem; }
p { max-width: 48rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: right; border-bottom: 1px solid #ddd; }
td { white-space: nowrap; }
tr > :first-child { text-align: left; }
tbody th { background: #f1f3f5; }
small { color: #666; }
.routes { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
img { max-width: 100%; }
</style>"""


def html(title: str, tables: Sequence[Table], plots: Sequence[Plot], own: Sequence[Entrant]) -> str:
    """`own` are the agents whose failures it shows."""
    parts = [_HEAD, f"<title>{escape(title)}</title>", body(title, tables, plots)]
    return "\n".join([*parts, *(part for entrant in own for part in _failures(entrant))]) + "\n"


def body(title: str, tables: Sequence[Table], plots: Sequence[Plot]) -> str:
    """The scores, the figures, and then the other tables."""
    parts = [f"<h1>{escape(title)}</h1>", f"<p>{METHOD}</p>", *_table(tables[0])]
    for plot in plots:
        parts += [f"<h2>{escape(plot.title)}</h2><p>{escape(plot.note)}</p>"]
        parts += [_image(plot.files["svg"], "svg+xml", plot.title)]
    return "\n".join([*parts, *(part for table in tables[1:] for part in _table(table))])


def _table(table: Table) -> Iterator[str]:
    best, numbers = best_cells(table), iter(range(len(table.rows)))
    yield f"<h2>{table.title}</h2>" + f"<p>{escape(table.note)}</p>" * bool(table.note)
    yield '<div class="wide"><table><thead><tr>'
    yield "".join(f"<th>{_cell(name)}" for name in headings(table))
    for section, rows in table.sections.items():
        yield f'<tbody><tr><th colspan="{len(table.columns)}">{section}'
        for row, n in zip(rows, numbers, strict=False):
            yield "<tr>" + "".join(f"<td>{_cell(row[name], (n, name) in best)}" for name in row)
    yield "</table></div>"


def _cell(cell: Cell, is_best: bool = False) -> str:
    if not isinstance(cell, Figure):
        return escape(shown(cell))
    value, *ends = cell.digits() or ["-"]
    value = f"<b>{value}</b>" if is_best else value
    return f"{value} <small>({' to '.join(ends)})</small>" if ends else value


def _image(content: bytes, kind: str, words: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return f'<img src="{source}" alt="{escape(words)}">'


def _failures(entrant: Entrant) -> Iterator[str]:
    if not (failures := routes.failures_of(entrant)):
        return
    yield f"<h2>Where {_cell(entrant.name)} failed</h2>"
    yield (
        f"<p>Maps with a failure: {len(failures)}. Up to {routes.MOST_MAPS} are shown, the "
        "most failed first. Routes are white, and end at a cross. The shortest path is grey, the "
        'exit green, and the monsters\' starting places red.</p><div class="routes">'
    )
    for caption, png in routes.pictures(failures):
        image = _image(png, "png", caption)
        yield f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
    yield "</div>"
