"""Pictures of a match."""

import functools
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from doom_hrl_envs.moba import state
from doom_hrl_envs.moba.rules import lane
from doom_hrl_envs.moba.state import CRYSTAL, HERO, TICK, TOWER

WIDTH, SCALE = 1088, 17.5  # pixels, and pixels per metre
FIELD_TOP, PANEL_HEIGHT = 44, 100
# By version. The field is drawn at the greater height, and cut to its own.
FIELD_HEIGHTS = (256, 448)

Colour = tuple[int, int, int]
INK, DIM, PANEL, BLACK = (235, 235, 230), (130, 135, 140), (22, 25, 31), (8, 8, 10)
GRASS, LANE, BUSH = (42, 62, 46), (86, 80, 64), (24, 104, 52)
HEALTH, MANA, GOLD = (90, 220, 110), (90, 150, 255), (250, 205, 80)
TEAMS = ((80, 160, 255), (255, 95, 85))
MONSTERS = ((200, 160, 90), (190, 110, 240))
SHOTS = ((170, 235, 255), (255, 200, 130))
ROLE_CORNERS = dict(zip(state.ROLES, (3, 24, 6, 4), strict=True))


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _pixel(x: float, y: float) -> tuple[float, float]:
    return WIDTH / 2 + x * SCALE, FIELD_HEIGHTS[-1] / 2 - y * SCALE


def _disc(pen: ImageDraw.ImageDraw, x: float, y: float, metres: float, **style: Any) -> None:
    pen.circle(_pixel(x, y), metres * SCALE, **style)


def _bar(
    pen: ImageDraw.ImageDraw, box: tuple[float, float, float, float], share: float, colour: Colour
) -> None:
    left, top, width, height = box
    pen.rectangle((left - 1, top - 1, left + width + 1, top + height + 1), fill=BLACK)
    if share > 0:
        pen.rectangle((left, top, left + width * min(share, 1), top + height), fill=colour)


@functools.cache
def _ground() -> Image.Image:
    image = Image.new("RGB", (WIDTH, FIELD_HEIGHTS[-1]), GRASS)
    pen = ImageDraw.Draw(image, "RGBA")
    pen.rounded_rectangle((*_pixel(-29, 2.6), *_pixel(29, -2.6)), 40, fill=LANE)
    for sign, colour in zip((1, -1), TEAMS, strict=True):
        _disc(pen, sign * lane.FOUNTAIN_X, 0, lane.FOUNTAIN_RADIUS, fill=(*colour, 90))
        _disc(pen, sign * lane.BUSH_X, sign * lane.BUSH_Y, lane.BUSH_RADIUS, fill=BUSH)
        _disc(pen, sign * lane.PACK_X, sign * lane.PACK_Y, 0.8, outline=DIM)
    return image


def _place(unit: np.void, progress: float) -> tuple[float, float]:
    back = (1 - progress) * TICK
    return unit["x"] - unit["vx"] * back, unit["y"] - unit["vy"] * back


def _draw_unit(pen: ImageDraw.ImageDraw, unit: np.void, side: int, progress: float) -> None:
    (x, y), kind = _pixel(*_place(unit, progress)), unit["kind"]
    corners = {TOWER: 8, CRYSTAL: 4, state.MELEE: 4, state.RANGED: 3}.get(kind, 6)
    size = unit["radius"] * SCALE * 1.1
    pen.regular_polygon((x, y, size), corners, 45 if kind == CRYSTAL else 0, TEAMS[side], BLACK)
    box = (x - size * 1.1, y - size - 6, size * 2.2, 4 if kind in (TOWER, CRYSTAL) else 2)
    _bar(pen, box, unit["health"] / unit["max_health"], HEALTH)


def _draw_hero(pen: ImageDraw.ImageDraw, team: np.void, side: int, progress: float) -> None:
    hero, spec = team["units"][HERO], team["spec"]
    x, y = _pixel(*_place(hero, progress))
    if hero["shield"] > 0 or team["recall"] > 0:
        pen.circle((x, y), 18, outline=INK if hero["shield"] > 0 else MANA, width=2)
    corners = ROLE_CORNERS[state.ROLES[spec["role"]]]
    pen.regular_polygon((x, y, 14), corners, 0, TEAMS[side], INK, 2)
    pen.text((x, y), spec["name"].decode()[0].upper(), BLACK, _font(13), "mm")
    _bar(pen, (x - 20, y - 27, 40, 4), hero["health"] / hero["max_health"], HEALTH)
    _bar(pen, (x - 20, y - 21, 40, 1), team["mana"] / team["max_mana"], MANA)
    if hero["stun"] > 0 or hero["slow"] > 0:
        pen.text((x, y - 29), "stunned" if hero["stun"] > 0 else "slowed", GOLD, _font(11), "mb")


def _draw_shots(
    pen: ImageDraw.ImageDraw, team: np.void, side: int, progress: float, watchers: Any
) -> None:
    for skill, shot in zip(team["spec"]["skills"], team["shots"], strict=True):
        x, y, colour = shot["x"], shot["y"], SHOTS[side]
        if not shot["active"] or skill["kind"] == state.DASH:
            continue
        if watchers is not None and not _is_watched(watchers, shot):
            continue
        if skill["kind"] == state.AREA:
            _disc(pen, x, y, skill["radius"], fill=(*colour, 70), outline=colour, width=2)
            continue
        back = (1 - progress) * TICK * skill["speed"] * (shot["distance"] < skill["range"])
        x, y = x - shot["heading_x"] * back, y - shot["heading_y"] * back
        tail = _pixel(x - shot["heading_x"] * 1.5, y - shot["heading_y"] * 1.5)
        pen.line((tail, _pixel(x, y)), (*colour, 140), 4)
        _disc(pen, x, y, skill["radius"], fill=colour)


def _draw_jungle(
    pen: ImageDraw.ImageDraw,
    teams: np.ndarray,
    extras: np.void,
    viewer: int | None,
    progress: float,
) -> None:
    for index, (monster, wait) in enumerate(zip(extras["monsters"], extras["waits"], strict=True)):
        colour, (x, y) = MONSTERS[index == state.OBJECTIVE], _pixel(monster["x"], monster["y"])
        size = monster["radius"] * SCALE
        pen.circle((x, y), size + 10, (*BLACK, 60), (*colour, 120))
        if not monster["alive"]:
            pen.text((x, y), f"{np.ceil(wait):.0f}", colour, _font(14), "mm")
            continue
        pen.regular_polygon((x, y, size), 5, 0, colour, BLACK)
        if viewer is not None and not _is_watched(teams[viewer]["units"], monster):
            continue
        share = monster["health"] / monster["max_health"]
        _bar(pen, (x - size, y - size - 6, 2 * size, 3), share, HEALTH)
        for side, (team, own) in enumerate(zip(teams, extras["teams"], strict=True)):
            hero = team["units"][HERO]
            if own["prey"] == index and hero["fired"] and (viewer in (None, side) or hero["seen"]):
                pen.line((_pixel(*_place(hero, progress)), (x, y)), (*SHOTS[side], 200), 3)


def _is_watched(units: np.ndarray, thing: np.void) -> bool:
    gaps = np.hypot(units["x"] - thing["x"], units["y"] - thing["y"])
    return bool((units["alive"] & (gaps <= units["sight"])).any())


def _draw_field(
    pen: ImageDraw.ImageDraw, teams: np.ndarray, viewer: int | None, progress: float
) -> None:
    for side, team in enumerate(teams):
        units, is_open = team["units"], viewer in (None, side)
        guard = units[TOWER if units[TOWER]["alive"] else CRYSTAL]
        if guard["alive"]:
            _disc(pen, guard["x"], 0, guard["reach"], outline=(*TEAMS[side], 110))
        if team["pack_time"] == 0 and is_open:
            x, y = _pixel(team["sign"] * lane.PACK_X, team["sign"] * lane.PACK_Y)
            pen.line((x - 8, y, x + 8, y), HEALTH, 5)
            pen.line((x, y - 8, x, y + 8), HEALTH, 5)
        for unit in units[units["alive"] & (units["seen"] | is_open)]:
            if unit["fired"] and unit["target"] != state.NOBODY:
                ends = (unit, teams[1 - side]["units"][unit["target"]])
                line = [_pixel(*_place(end, progress)) for end in ends]
                pen.line(line, (*SHOTS[side], 200), 3 if unit["kind"] <= CRYSTAL else 1)
            if unit["kind"] != HERO:
                _draw_unit(pen, unit, side, progress)
    for side, team in enumerate(teams):
        hero, foes, is_open = team["units"][HERO], teams[1 - side]["units"], viewer in (None, side)
        _draw_shots(pen, team, side, progress, None if is_open else foes)
        if hero["alive"] and (is_open or hero["seen"]):
            _draw_hero(pen, team, side, progress)


def _draw_panel(
    pen: ImageDraw.ImageDraw, team: np.void, side: int, top: int, is_open: bool
) -> None:
    hero, spec = team["units"][HERO], team["spec"]
    left = 20 + side * (WIDTH // 2 + 10)
    title = f"{spec['name'].decode()}, {state.ROLES[spec['role']]}"
    if not hero["alive"]:
        title += f" (back in {team['respawn']:.0f} s)"
    pen.text((left, top), title, TEAMS[side], _font(16))
    if not is_open:
        return
    _bar(pen, (left, top + 26, 250, 11), hero["health"] / hero["max_health"], HEALTH)
    _bar(pen, (left, top + 42, 250, 6), team["mana"] / team["max_mana"], MANA)
    facts = "level {}    gold {:.0f}    items {}    last hits {}    combos {}".format(
        *(team[key] for key in ("level", "gold", "items", "last_hits", "combos"))
    )
    pen.text((left, top + 58), facts, INK, _font(14))
    waits = [*team["cooldowns"], team["heal_cooldown"]]
    for index, label in enumerate(("1", "2", "3", "heal")):
        x, wait = left + 274 + 54 * index, waits[index]
        is_locked = index < state.SKILLS and team["level"] < spec["skills"][index]["level"]
        is_next = team["combo_step"] > 0 and spec["combo"][team["combo_step"]] == index
        fill = TEAMS[side] if wait == 0 and not is_locked else (50, 54, 62)
        pen.rounded_rectangle((x, top + 4, x + 46, top + 48), 6, fill, GOLD if is_next else None, 3)
        text = f"{np.ceil(wait):.0f} s" if wait > 0 else label
        pen.text((x + 23, top + 26), text, DIM if is_locked else INK, _font(16), "mm")


def _draw_spoils(pen: ImageDraw.ImageDraw, own: np.void, side: int, is_player: bool) -> None:
    text = f"camps {own['camps']}    objectives {own['objectives']}"
    if own["boosted_waves"]:
        text += f"    strong waves {own['boosted_waves']}"
    if is_player and own["available"][-1]:
        text = "buy: Z own, X attack, C magic, V defence"
    pen.text((20 + side * (WIDTH - 40), 22), text, GOLD, _font(14), "rm" if side else "lm")


def draw_match(
    match: np.void, extras: np.void | None = None, viewer: int | None = None, progress: float = 1.0
) -> np.ndarray:
    """An RGB picture, blue on the left.

    `viewer` is the side whose sight limits it, or None for all. `progress` is the share of the
    last tick's movement to show.
    """
    field, teams, height = _ground().copy(), match["teams"], FIELD_HEIGHTS[extras is not None]
    pen = ImageDraw.Draw(field, "RGBA")
    if extras is not None:
        _draw_jungle(pen, teams, extras, viewer, progress)
    _draw_field(pen, teams, viewer, progress)
    image, cut = Image.new("RGB", (WIDTH, FIELD_TOP + height + PANEL_HEIGHT)), field.height - height
    image.paste(field, (0, FIELD_TOP - cut // 2))
    pen, bottom = ImageDraw.Draw(image, "RGBA"), FIELD_TOP + height
    pen.rectangle((0, 0, WIDTH, FIELD_TOP), PANEL)
    pen.rectangle((0, bottom, *image.size), PANEL)
    minutes, seconds = divmod(int(match["tick"] * TICK), 60)
    pen.text((WIDTH / 2, 22), f"{minutes}:{seconds:02}", INK, _font(20), "mm")
    for side, team in enumerate(teams):
        score = f"kills {team['kills']}    deaths {team['deaths']}"
        pen.text((WIDTH / 2 + (side - 0.5) * 240, 22), score, TEAMS[side], _font(18), "mm")
        _draw_panel(pen, team, side, bottom + 12, viewer in (None, side))
        if extras is not None:
            _draw_spoils(pen, extras["teams"][side], side, viewer == side)
    if match["over"]:
        verdict = {state.WIN: "Blue wins", state.LOSS: "Red wins"}.get(teams[0]["outcome"], "Draw")
        middle = (WIDTH / 2, FIELD_TOP + height / 2)
        pen.text(middle, verdict, INK, _font(48), "mm", stroke_width=3, stroke_fill=BLACK)
    return np.array(image)
