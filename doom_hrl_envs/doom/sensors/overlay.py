"""A frame with the awareness drawn on it: boxes, rays, the wall-dash flag and the depth image."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.signals import layout

SIZE = (640, 480)
_COLOURS = {
    "enemy": (255, 80, 80),
    "health": (90, 200, 255),
    "weapon": (200, 140, 255),
    "supply": (200, 140, 255),
    "door": (255, 200, 60),
    "switch": (80, 255, 120),
    "sign": (80, 255, 120),
    "key": (255, 120, 220),
    "lever": (255, 120, 220),
    "lock": (255, 130, 40),
}
_RAY, _HAZARD, _ALARM = (255, 255, 255, 110), (190, 255, 40, 200), (255, 80, 80)
_RAY_HEIGHT = 56
_INSET = (128, 96)


def draw_overlay(state: GameState, sensor: Any, has_depth: bool) -> np.ndarray:
    """`sensor` is of either source."""
    image = Image.fromarray(state.screen).resize(SIZE, Image.Resampling.NEAREST)
    draw, zoom = ImageDraw.Draw(image, "RGBA"), SIZE[0] / state.screen.shape[1]
    if has_depth:
        nearness = 255 - 16 * np.sqrt(sensor.depth_image().astype(float))
        inset = Image.fromarray(nearness.clip(0).astype(np.uint8)).resize(_INSET)
        image.paste(inset, (SIZE[0] - _INSET[0], 0))
        _bars(draw, layout.field(sensor.vector, "free") * _RAY_HEIGHT, _RAY)
        _bars(draw, layout.field(sensor.vector, "hazard") * _RAY_HEIGHT / 4, _HAZARD)
    for number, *box, _ in sensor.sightings().tolist():
        kind = layout.KIND_NAMES[int(number)]
        left, top, right, bottom = (side * zoom for side in box)
        draw.rectangle(
            (left, top, max(right - 1, left), max(bottom - 1, top)), outline=_COLOURS[kind], width=2
        )
        _label(draw, (left + 2, max(top - 16, 2)), kind, _COLOURS[kind])
    if layout.field(sensor.vector, "wall_dash")[0]:
        _label(draw, (8, SIZE[1] - _RAY_HEIGHT - 22), "wall dash", _ALARM)
    return np.array(image)


def _bars(draw: ImageDraw.ImageDraw, heights: np.ndarray, colour: tuple[int, ...]) -> None:
    width = SIZE[0] / len(heights)
    for index, height in enumerate(heights.tolist()):
        if height > 0:
            left = index * width
            draw.rectangle((left + 1, SIZE[1] - height, left + width - 2, SIZE[1]), fill=colour)


def _label(
    draw: ImageDraw.ImageDraw, place: tuple[float, float], text: str, colour: tuple[int, ...]
) -> None:
    draw.text(place, text, fill=colour, font_size=13, stroke_width=1, stroke_fill="black")
