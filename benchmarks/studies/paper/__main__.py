"""Run the StarNet paper's experiments, and rebuild their tables."""

from pathlib import Path
from typing import Annotated

import typer

from doom_hrl_envs.benchmarks.studies.paper import entrants, trials
from doom_hrl_envs.benchmarks.studies.paper import tables as tabulating
from doom_hrl_envs.benchmarks.studies.paper.samples import Results
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import write_atomically

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def run(
    runs: Path,
    results: Path,
    names: Annotated[list[str] | None, typer.Argument(help="by default, all")] = None,
) -> None:
    """Train in RUNS and score whatever RESULTS has no file for. It resumes."""
    known = tuple(entrants.TRIALS)
    for name in [checks.one_of("a trial's name", name, known) for name in names or known]:
        trials.complete(entrants.TRIALS[name], runs, results)


@app.command()
def tables(results: Path, docs: Path) -> None:
    """Rewrite the marked tables in the pages of DOCS, and draw Figure 3."""
    found = Results(results)
    made = tabulating.tables(found)
    for page in docs.glob("*.md"):
        if (text := tabulating.filled(page.read_text(), made)) != page.read_text():
            write_atomically(page, text.encode())
    if figure := tabulating.figure_3(found):
        write_atomically(docs / tabulating.FIGURE_3, figure.encode())
    if waiting := [name for name, one in entrants.TRIALS.items() if one.missing(results)]:
        print(f"still to run: {' '.join(waiting)}")


if __name__ == "__main__":
    app()
