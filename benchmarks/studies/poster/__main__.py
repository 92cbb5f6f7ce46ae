"""Train, score and tabulate. Each step resumes, and skips what is done."""

from pathlib import Path
from typing import Annotated

import typer

from doom_hrl_envs.benchmarks.studies.poster import matches, runs
from doom_hrl_envs.benchmarks.studies.poster import tables as tabulating
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import read_json, write_atomically

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def train(
    folder: Path,
    names: Annotated[list[str] | None, typer.Argument(help="by default, all")] = None,
    unit: Annotated[int, typer.Option(min=1000, help="decisions in one budget")] = runs.UNIT,
) -> None:
    """Train the baselines, the shipped policy and the ablations."""
    for name in [checks.one_of("a run's name", name, runs.NAMES) for name in names or runs.NAMES]:
        if not (folder / f"{name}.onnx").exists():
            runs.train(name, folder, unit)


@app.command()
def score(folder: Path, out: Path) -> None:
    """Play the matches of all finished runs."""
    if unfinished := matches.score(folder, out):
        print(f"still to train: {', '.join(unfinished)}")


@app.command()
def tables(result: Path, curves: Annotated[Path | None, typer.Option(help=".svg")] = None) -> None:
    """Print the tables in Markdown, and draw the learning curves."""
    content = read_json(result, matches.FORMAT, matches.VERSION)
    print(*tabulating.tables(content).values(), sep="\n")
    if curves:
        write_atomically(curves, tabulating.curves(content).encode())


if __name__ == "__main__":
    app()
