"""Top-down pictures of a map."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.doom.level.geometry import Geometry
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.level.structure import MAX_STEP
from doom_hrl_envs.doom.maps import things, unlocks

Colour = tuple[int, int, int]
BACKGROUND: Colour = (16, 18, 24)
COLOURS: dict[str, Colour] = {
    "start": (90, 200, 255),
    "exit": (80, 255, 120),
    "door": (255, 200, 60),
    "subgoal": (255, 120, 220),
    "monster": (255, 80, 80),
    "resource": (200, 140, 255),
    "hazard": (84, 110, 30),
    "planned path": (130, 150, 190),
    "route": (255, 255, 255),
}
_WALL, _LEDGE, _SOLID = (205, 208, 215), (110, 114, 126), (140, 125, 105)
_KEY_COLOURS = {
    unlocks.BLUE: (70, 110, 255),
    unlocks.YELLOW: (255, 255, 60),
    unlocks.RED: (255, 30, 30),
}
_MARGIN = 96.0


class MapPicture:
    """A map's walls, floors, doors and exit, drawn once, and the means to draw on a copy."""

    def __init__(self, geometry: Geometry, width: int, height: int) -> None:
        self.geometry = geometry
        # Oblige surrounds a map with wide scenery, which is left out where the route is known.
        shown = geometry.reachable
        if not np.isfinite(geometry.route_length):
            shown = shown | (geometry.sector >= 0)
        points = geometry.centres(np.argwhere(shown))
        low, high = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
        self.scale = float(min((width, height) / (high - low)))
        self._left, self._top = (low + high) / 2 + np.array([-width, height]) / 2 / self.scale
        self._base = self._floors(shown, width, height)
        self._draw_lines(ImageDraw.Draw(self._base))

    def canvas(self) -> tuple[Image.Image, ImageDraw.ImageDraw]:
        image = self._base.copy()
        return image, ImageDraw.Draw(image)

    def at(self, x: float, y: float) -> tuple[float, float]:
        return float((x - self._left) * self.scale), float((self._top - y) * self.scale)

    def dots(self, draw: ImageDraw.ImageDraw, points: Any, colour: Colour, radius: float) -> None:
        """`points` have fields `x` and `y`; `radius` is in map units."""
        for point in points:
            draw.circle(self.at(point["x"], point["y"]), max(2, radius * self.scale), fill=colour)

    def trail(
        self, draw: ImageDraw.ImageDraw, points: Iterable[Sequence[float]], colour: Colour
    ) -> None:
        draw.line([self.at(x, y) for x, y in points], fill=colour, width=2, joint="curve")

    def arrow(
        self, draw: ImageDraw.ImageDraw, x: float, y: float, degrees: float, colour: Colour
    ) -> None:
        size = max(32.0, 8 / self.scale)
        angles = np.radians(degrees + np.array([0, 140, 180, 220]))
        reach = size * np.array([1, 1, 0.4, 1])
        corners = zip(x + reach * np.cos(angles), y + reach * np.sin(angles), strict=True)
        draw.polygon([self.at(*corner) for corner in corners], fill=colour)

    def overview(self, skill: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
        """A canvas with the plan's path and subgoals, and the start, monsters and resources."""
        image, draw = self.canvas()
        start = self.geometry.structure.start
        self.trail(draw, self.geometry.path(*start[:2]), COLOURS["planned path"])
        placed = things.present(self.geometry.data.things, skill)
        self.dots(draw, things.of_types(placed, things.RESOURCES), COLOURS["resource"], 8)
        self.dots(draw, things.of_types(placed, things.MONSTERS), COLOURS["monster"], 18)
        self.arrow(draw, *start, COLOURS["start"])
        subgoals = self.geometry.subgoals
        for number, (_, x, y) in enumerate(subgoals if len(subgoals) > 1 else (), 1):
            unlock = self.geometry.legs[number - 1].unlock
            ring = _KEY_COLOURS.get(unlock, COLOURS["subgoal" if unlock else "exit"])
            draw.circle(self.at(x, y), 11, fill=BACKGROUND, outline=ring, width=3)
            draw.text(self.at(x, y), str(number), fill="white", font_size=13, anchor="mm")
        return image, draw

    def _floors(self, shown: np.ndarray, width: int, height: int) -> Image.Image:
        geometry, sectors = self.geometry, self.geometry.structure.sectors
        floors = sectors["floor"]
        low, high = np.percentile(floors[geometry.sector[shown]], (2, 98))
        brightness = 46 + 34 * np.clip((floors - low) / max(high - low, 64), 0, 1)
        brightness[np.setdiff1d(np.arange(len(floors)), geometry.sector[shown])] = 28
        palette = np.vstack([brightness[:, None] + (0, 3, 10), BACKGROUND]).astype(np.uint8)
        palette[:-1][sectors["damage"] > 0] = COLOURS["hazard"]
        step = 1 / self.scale / CELL
        left, top = (self._left - geometry.x0) / CELL, (self._top - geometry.y0) / CELL
        return Image.fromarray(palette[geometry.sector]).transform(
            (width, height),
            Image.Transform.AFFINE,
            (step, 0, left, 0, -step, top),
            fillcolor=BACKGROUND,
        )

    def _draw_lines(self, draw: ImageDraw.ImageDraw) -> None:
        structure = self.geometry.structure
        lines, floors = structure.lines, structure.sectors["floor"]
        is_ledge = abs(floors[lines["front"]] - floors[lines["back"]]) > MAX_STEP
        needs = np.maximum(*(structure.sectors["needs"][lines[side]] for side in ("front", "back")))
        needs[lines["back"] < 0] = 0
        for chosen, colour, width in (
            (lines[is_ledge], _LEDGE, 1),
            (lines[lines["impassable"]], _WALL, 1),
            (self.geometry.doors, COLOURS["door"], 3),
            (lines[needs > 0], COLOURS["subgoal"], 3),
            *((lines[needs == unlock], colour, 4) for unlock, colour in _KEY_COLOURS.items()),
            (self.geometry.exits, COLOURS["exit"], 5),
        ):
            for line in chosen:
                ends = [self.at(line["x1"], line["y1"]), self.at(line["x2"], line["y2"])]
                draw.line(ends, fill=colour, width=width)
        self.dots(draw, structure.solids, _SOLID, 12)
