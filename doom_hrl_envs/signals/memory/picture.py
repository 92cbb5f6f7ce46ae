"""A picture of one memory: the map as the agent knows it, with its candidates and its target."""

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.signals.memory import state
from doom_hrl_envs.signals.memory.batch import Memories
from doom_hrl_envs.signals.memory.layout import KINDS
from doom_hrl_envs.signals.memory.state import CELL, CELLS, STRIDE, TARGET

# Later ones are drawn over earlier ones.
_GROUND = {
    state.SEEN: (58, 62, 74),
    state.HAZARD: (84, 110, 30),
    state.VISITED: (90, 110, 150),
    state.WALL: (205, 208, 215),
    state.BUMPED | state.GATE: (200, 90, 60),
    state.DOOR: (255, 200, 60),
}
_BACKGROUND, _PLAYER = (16, 18, 24), (255, 255, 255)
_KINDS = (
    (90, 220, 255), (255, 120, 220), (255, 120, 220), (255, 130, 40), (80, 255, 120),
    (120, 160, 255), (200, 140, 255), (150, 130, 190),
)  # fmt: skip
_LEAST_CELLS, _MARGIN = 64, 6


def draw_memory(memories: Memories, slot: int, side: int = 480) -> np.ndarray:
    """uint8 [side, side, 3]. The start's heading points to the right."""
    memory = memories.records[slot]
    marks = memory["landmarks"][memory["landmarks"]["kind"] > 0]
    around = np.arange(STRIDE) - STRIDE // 2
    columns, rows = (int(memory[axis] // CELL) + around for axis in "xy")
    cells = memories.cells[slot][(rows[:, None] * STRIDE + columns) % CELLS]
    known_rows, known_columns = np.nonzero(cells | (around[:, None] == 0) & (around == 0))
    span = int(np.max([np.ptp(known_rows), np.ptp(known_columns), _LEAST_CELLS])) + 2 * _MARGIN
    left, bottom = ((own.min() + own.max() - span) // 2 for own in (known_columns, known_rows))
    colours = np.full((*cells.shape, 3), _BACKGROUND, np.uint8)
    for flags, colour in _GROUND.items():
        colours[cells & flags != 0] = colour
    image = Image.new("RGB", (span, span), _BACKGROUND)
    image.paste(Image.fromarray(colours), (-left, -bottom))
    image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    image = image.resize((side, side), Image.Resampling.NEAREST)
    draw = ImageDraw.Draw(image)

    def at(x: float, y: float) -> tuple[float, float]:
        across, up = x / CELL - columns[0] - left, y / CELL - rows[0] - bottom
        return float(across * side / span), float(side - up * side / span)

    for mark in marks:
        draw.circle(at(mark["x"], mark["y"]), 3, fill=_KINDS[mark["kind"]])
    for number, route in enumerate(memory["routes"]):
        place, colour = at(route["x"], route["y"]), _KINDS[route["kind"]]
        if route["count"]:
            draw.circle(place, 10 if number == TARGET else 6, outline=colour, width=2)
        if route["count"] and number == TARGET:
            points = route["points"][route["place"] : route["count"]]
            draw.line([at(x, y) for x, y, _ in points], colour, 2)
            draw.text((8, 6), f"target: {KINDS[route['kind']]}", colour, font_size=16)
    tips = memory["heading"] + np.radians([0, 140, 220])
    x, y = at(memory["x"], memory["y"])
    draw.polygon([(x + 9 * np.cos(tip), y - 9 * np.sin(tip)) for tip in tips], _PLAYER)
    return np.asarray(image)
