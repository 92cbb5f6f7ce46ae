"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 30


@contextlib.contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Yields a function that takes `advance`, `completed` and `description`, as rich's does."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bar = Progress(*columns, TimeRemainingColumn(), console=console, transient=True)
    task, last_line = bar.add_task(description, total=total), time.monotonic()

    def update(**changes: Any) -> None:
        nonlocal last_line
        bar.update(task, **changes)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line, state = time.monotonic(), bar.tasks[0]
            console.out(f"{state.completed:,.0f}/{total:,} {state.description}", highlight=False)

    with bar if console.is_terminal else contextlib.nullcontext():
        yield update
