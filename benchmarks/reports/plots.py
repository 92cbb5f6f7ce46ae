"""What a report's figures share: their style, and their files."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

# In inches: the text of a one-column paper.
WIDTH = 6.75
_LONGEST_LABEL = 36
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    # An agent's name stays text.
    "text.parse_math": False,
    "text.usetex": False,
    # Conferences refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "stardoom",
}
# Without a date, the same results give the same files.
_METADATA: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Plot(NamedTuple):
    """`files` holds its content by each format's ending. `figure` is matplotlib's."""

    key: str
    title: str
    note: str
    figure: Figure
    files: dict[str, bytes]

    @property
    def stem(self) -> str:
        return f"report-{self.key}"


def plot(key: str, title: str, note: str, height: float, draw: Callable[[Figure], None]) -> Plot:
    """`height` is in inches."""
    files = {}
    with matplotlib.rc_context(_STYLE):
        draw(figure := Figure((WIDTH, height), layout="constrained"))
        for ending, metadata in _METADATA.items():
            figure.savefig(out := io.BytesIO(), format=ending, metadata=metadata, dpi=200)
            files[ending] = out.getvalue()
            # Laying it out takes longest, and once is enough.
            figure.set_layout_engine("none")
    return Plot(key, title, note, figure, files)


def printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def short(label: str) -> str:
    """By its end, where paths differ."""
    text = printable(label)
    return text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]
