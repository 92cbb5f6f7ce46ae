"""`stardoom report`: from result files to a folder of tables and a page."""

from collections.abc import Sequence
from pathlib import Path

from doom_hrl_envs.benchmarks.reports import page, table_formats
from doom_hrl_envs.benchmarks.reports.samples import gather
from doom_hrl_envs.benchmarks.reports.tables import make_tables
from doom_hrl_envs.core.files import check_writable, write_atomically


def write_report(paths: Sequence[Path], out: Path, references: bool = True) -> str:
    """Returns the Markdown. An earlier report's files in `out` are replaced."""
    check_writable(out / "report.html")
    protocol, entrants = gather(paths, references)
    title, tables = f"StarDoom protocol {protocol.name}", make_tables(protocol, entrants)
    texts = {
        "report.md": table_formats.markdown(title, tables),
        "report.tex": table_formats.latex(title, tables),
        "report.html": page.html(title, tables, entrants),
        **{f"report-{table.key}.csv": table_formats.comma_separated(table) for table in tables},
    }
    for name, text in texts.items():
        write_atomically(out / name, text.encode())
    return texts["report.md"]
