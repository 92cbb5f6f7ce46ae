"""Line charts as SVG, which a page can hold without scripts or other files."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_WIDTH, _HEIGHT = 340, 240
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 322, 32, 196
_LEGEND_LINE, _LONGEST_LABEL = 18, 44


class Chart(NamedTuple):
    """`lines` maps each label to its x and y values. `marks` label places on the x axis."""

    title: str
    x_title: str
    lines: Mapping[str, tuple[Any, Any]]
    marks: Mapping[str, float] = {}


def svg_of(charts: Sequence[Chart]) -> str:
    """The charts side by side."""
    legend = max(sum(map(bool, chart.lines)) for chart in charts)
    width, height = _WIDTH * len(charts), _HEIGHT + _LEGEND_LINE * legend
    panels = "".join(
        f'<g transform="translate({_WIDTH * place})">\n' + "\n".join(_panel(chart)) + "\n</g>\n"
        for place, chart in enumerate(charts)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" font-family="sans-serif" font-size="12" fill="#333">\n'
        f'<rect width="{width}" height="{height}" fill="white"/>\n{panels}</svg>\n'
    )


def _panel(chart: Chart) -> Iterator[str]:
    x_ticks, y_ticks = (
        _ticks(np.concatenate([line[axis] for line in chart.lines.values()])) for axis in range(2)
    )

    def across(x: Any) -> Any:
        return np.interp(x, x_ticks[[0, -1]], (_LEFT, _RIGHT)).round(1)

    def up(y: Any) -> Any:
        return np.interp(y, y_ticks[[0, -1]], (_BOTTOM, _TOP)).round(1)

    yield _text(_LEFT, 16, chart.title, 'font-weight="bold"')
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 34, chart.x_title, 'text-anchor="middle"')
    for tick in y_ticks:
        yield f'<path d="M{_LEFT} {up(tick)}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(_LEFT - 6, up(tick) + 4, f"{tick:g}", 'text-anchor="end"')
    for tick in x_ticks:
        yield _text(across(tick), _BOTTOM + 16, f"{tick:g}", 'text-anchor="middle"')
    for label, x in chart.marks.items():
        yield f'<path d="M{across(x)} {_TOP}V{_BOTTOM}" stroke="#888" stroke-dasharray="3"/>'
        turned = f'fill="#777" transform="rotate(-90 {across(x) + 13} {_BOTTOM - 4})"'
        yield _text(across(x) + 13, _BOTTOM - 4, label, turned)
    for place, (label, (xs, ys)) in enumerate(chart.lines.items()):
        colour, points = COLOURS[place % len(COLOURS)], list(zip(across(xs), up(ys), strict=True))
        style = f'fill="none" stroke="{colour}" stroke-width="2" stroke-linecap="round"'
        # The first point comes twice, so that a lone one shows as a dot.
        path = " ".join(f"{x},{y}" for x, y in points[:1] + points)
        yield f'<polyline points="{path}" {style}/>'
        if label:
            row = _HEIGHT + _LEGEND_LINE * place + 4
            yield f'<path d="M{_LEFT} {row}h16" {style}/>'
            yield _text(_LEFT + 22, row + 4, label[:_LONGEST_LABEL])


def _ticks(values: np.ndarray) -> np.ndarray:
    """Round numbers that take in the values and zero."""
    low, high = min(values.min(), 0), max(values.max(), 0)
    span = high - low or 1
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 6)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
