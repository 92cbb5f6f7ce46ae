"""A top-down picture of a sketched game."""

import functools
import math

import numpy as np
from PIL import ImageDraw, ImageOps

from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.picture import COLOURS, MapPicture
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.signals.layout import RAY_SLOPES
from doom_hrl_envs.sketch.tables import BARREL, KEY, PICKUPS
from doom_hrl_envs.sketch.world import ASLEEP, DEAD

SIZE = (640, 480)
_RAY, _SLEEPER, _MISSILE = (70, 110, 140), (150, 70, 70), (255, 170, 60)


@functools.lru_cache(maxsize=32)
def _picture(game_map: GameMap) -> MapPicture:
    return MapPicture(geometry_of(game_map), *SIZE)


def draw_slot(slot: np.void, game_map: GameMap) -> np.ndarray:
    picture, world = _picture(game_map), slot["world"]
    image, draw = picture.canvas()
    player, bodies = world["bodies"][0], world["bodies"][1 : world["body_count"]]
    x, y, handed = player["x"], player["y"], slot["camera"]["handed"]
    for slope, length in zip(RAY_SLOPES, slot["percept"]["free"], strict=True):
        angle = player["angle"] - handed * math.atan(slope)
        end = picture.at(x + length * math.cos(angle), y + length * math.sin(angle))
        draw.line([picture.at(x, y), end], fill=_RAY)
    monsters = bodies[(bodies["kind"] != BARREL) & (bodies["state"] != DEAD)]
    items = world["items"][: world["item_count"]]
    picture.dots(draw, items, COLOURS["resource"], 8)
    picture.dots(draw, items[PICKUPS["effect"][items["kind"]] == KEY], COLOURS["subgoal"], 20)
    picture.dots(draw, monsters[monsters["state"] == ASLEEP], _SLEEPER, 20)
    picture.dots(draw, monsters[monsters["state"] != ASLEEP], COLOURS["monster"], 20)
    picture.dots(draw, world["missiles"][: world["missile_count"]], _MISSILE, 8)
    picture.arrow(draw, x, y, math.degrees(player["angle"]), COLOURS["start"])
    if handed < 0:
        image = ImageOps.mirror(image)
    health, armor, ammo, weapon = slot["percept"]["status"]
    text = f"health {health:.0f}   armour {armor:.0f}   ammunition {ammo:.0f}   slot {weapon:.0f}"
    ImageDraw.Draw(image).text((8, 6), text, fill=COLOURS["route"], font_size=14)
    return np.asarray(image)
