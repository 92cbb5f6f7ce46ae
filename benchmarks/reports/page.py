"""A report as one HTML page, which loads nothing else and runs no script."""

import base64
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from doom_hrl_envs.benchmarks.reports import routes
from doom_hrl_envs.benchmarks.reports.charts import Chart, svg_of
from doom_hrl_envs.benchmarks.reports.measures import Figure
from doom_hrl_envs.benchmarks.reports.samples import Entrant
from doom_hrl_envs.benchmarks.reports.table_formats import METHOD, shown
from doom_hrl_envs.benchmarks.reports.tables import Cell, Table

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
p { max-width: 48rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: right; border-bottom: 1px solid #ddd; }
td + td { white-space: nowrap; }
tr > :first-child { text-align: left; }
tbody th { background: #f1f3f5; }
small { color: #666; }
.routes { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
img, svg { max-width: 100%; }
</style>"""


def html(title: str, tables: Sequence[Table], entrants: Sequence[Entrant]) -> str:
    parts = [_HEAD, f"<title>{escape(title)}</title>", f"<h1>{escape(title)}</h1>", f"<p>{METHOD}"]
    for table in tables:
        parts += _table(table)
    parts += _curves(entrants)
    for entrant in entrants:
        parts += [] if entrant.is_reference else _failures(entrant)
    return "\n".join(parts) + "\n"


def _table(table: Table) -> Iterator[str]:
    yield f"<h2>{table.title}</h2>" + f"<p>{escape(table.note)}</p>" * bool(table.note)
    yield '<div class="wide"><table><thead><tr>'
    yield "".join(f"<th>{_cell(name)}" for name in table.columns)
    for section, rows in table.sections.items():
        yield f'<tbody><tr><th colspan="{len(table.columns)}">{section}'
        for row in rows:
            yield "<tr>" + "".join(f"<td>{_cell(cell)}" for cell in row.values())
    yield "</table></div>"


def _cell(cell: Cell) -> str:
    if not isinstance(cell, Figure):
        return escape(shown(cell))
    value, _, interval = str(cell).partition(" ")
    return f"{value} <small>{interval}</small>"


def _curves(entrants: Sequence[Entrant]) -> Iterator[str]:
    """A chart for each agent, as each may have logged another score."""
    charts = []
    for entrant in entrants:
        lines = {}
        for number, run in enumerate(entrant.runs, 1):
            if points := run["training"]["curve"]:
                steps, scores = np.array(points).T
                lines[f"run {number}" if len(entrant.runs) > 1 else ""] = (steps / 1e6, scores)
        charts += [Chart(shown(entrant.name), "million steps", lines)] if lines else []
    if charts:
        yield "<h2>Learning curves</h2><p>The score that each run logged while it trained.</p>"
        yield from (svg_of([chart]) for chart in charts)


def _failures(entrant: Entrant) -> Iterator[str]:
    if not (failures := routes.failures_of(entrant)):
        return
    yield f"<h2>Where {_cell(entrant.name)} failed</h2>"
    yield (
        f"<p>Test maps with a failure: {len(failures)}. Up to {routes.MOST_MAPS} are shown, the "
        "most failed first. Routes are white, and end at a cross. The shortest path is grey, the "
        'exit green, and the monsters\' starting places red.</p><div class="routes">'
    )
    for caption, png in routes.pictures(failures):
        source, words = f"data:image/png;base64,{base64.b64encode(png).decode()}", escape(caption)
        yield f'<figure><img src="{source}" alt="{words}"><figcaption>{words}</figcaption></figure>'
    yield "</div>"
