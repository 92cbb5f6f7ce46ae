"""Compiled questions about one line of a map."""

import math
from typing import Any

from doom_hrl_envs.core.compiled import inner


@inner
def side_of(line: Any, x: float, y: float) -> float:
    """Positive in front of the line, negative behind; the distance times the line's length."""
    return (x - line.x1) * (line.y2 - line.y1) - (y - line.y1) * (line.x2 - line.x1)


@inner
def box_touches(line: Any, x: float, y: float, radius: float) -> bool:
    """Whether the line passes through a square. Doom's bodies are squares that never rotate."""
    width, height = abs(line.x2 - line.x1), abs(line.y2 - line.y1)
    # With `&`, the caller has one well-predicted branch instead of three erratic ones.
    return (
        (abs(2 * x - line.x1 - line.x2) < width + 2 * radius)
        & (abs(2 * y - line.y1 - line.y2) < height + 2 * radius)
        & (abs(side_of(line, x, y)) < radius * (width + height))
    )


@inner
def crossing(line: Any, x: float, y: float, dx: float, dy: float) -> float:
    """The t at which (x + t dx, y + t dy) meets the line, or -1 if it passes by."""
    first = (line.x1 - x) * dy - (line.y1 - y) * dx
    second = (line.x2 - x) * dy - (line.y2 - y) * dx
    if (first > 0) == (second > 0):
        return -1.0
    return side_of(line, x, y) / (second - first)


@inner
def nearest_point(line: Any, x: float, y: float, margin: float) -> tuple[float, float]:
    """The point of the line nearest to (x, y) that lies at least `margin` from its ends."""
    dx, dy = line.x2 - line.x1, line.y2 - line.y1
    length = max(math.hypot(dx, dy), 1e-6)
    margin = min(margin, length / 2)
    along = min(max(((x - line.x1) * dx + (y - line.y1) * dy) / length, margin), length - margin)
    return line.x1 + dx * along / length, line.y1 + dy * along / length


@inner
def narrow_view(
    low: float, high: float, bottom: float, top: float, eye: float, t: float
) -> tuple[float, float]:
    """What is left of a sight line's fan of heights behind an opening, a fraction `t` along it.

    `low` and `high` are heights above the eye at the target; nothing shows once they meet.
    """
    return max(low, (bottom - eye) / t), min(high, (top - eye) / t)
