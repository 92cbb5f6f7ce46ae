"""The game's numbers and its heroes, read from data files into records."""

import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from doom_hrl_envs import checks
from doom_hrl_envs.moba import state
from doom_hrl_envs.moba.tables import DATA, REQUIRED, Table, pick, read_table

HEROES = ("kestrel", "cinder", "bastion", "shade")

Hero: TypeAlias = str | os.PathLike[str]
HeroChoice: TypeAlias = Hero | Sequence[Hero] | None

# name -> (least base value, greatest value)
STAT_LIMITS = {
    "health": (1, 10_000),
    "mana": (1, 10_000),
    "attack": (1, 1000),
    "power": (0, 1000),
    "armour": (0, 1000),
    "resistance": (0, 1000),
    "attack_speed": (0.1, 4),
    "speed": (0.5, 10),
}
# name -> (least, greatest, default)
SKILL_LIMITS = {
    "cooldown": (0.25, 100, REQUIRED),
    "mana": (0, 10_000, 0),
    "range": (0, 30, 0),
    "radius": (0, 10, 0),
    "speed": (1, 100, 12),
    "delay": (0, 5, 0),
    "damage": (0, 10_000, 0),
    "damage_per_level": (0, 1000, 0),
    "attack_ratio": (0, 10, 0),
    "power_ratio": (0, 10, 0),
    "execute": (0, 1, 0),
    "stun": (0, 5, 0),
    "slow": (0, 1, 0),
    "slow_seconds": (0.25, 10, 2),
    "shield": (0, 1, 0),
    "haste": (0, 3, 0),
    "boost_seconds": (0.25, 30, 3),
}
_HIT_EFFECTS = ("damage_per_level", "attack_ratio", "power_ratio", "execute", "stun", "slow")
_HERO_FIELDS = ("name", "role", "reach", "items", "base", "growth", "passive", "skills", "combo")


@functools.cache
def _game() -> Table:
    return read_table(DATA / "game.toml", "game", ("rules", "units", "items"))


def _fill(record: Any, table: Table) -> None:
    for key in table.content:
        record[key] = table.number(key, 0, 1e6)


def load_rules() -> np.ndarray:
    """The game's numbers as an array of one record, the form that kernels take."""
    rulebook = np.zeros(1, state.RULES)
    _fill(rulebook[0], _game().table("rules", state.RULES.names))
    units = _game().table("units", state.UNIT_KINDS)
    for kind, name in enumerate(state.UNIT_KINDS):
        _fill(rulebook[0]["units"][kind], units.table(name, state.UNIT_SPEC.names))
    return rulebook


def _read_skill(skill: Any, content: Any, where: str) -> None:
    table = Table(content, where, ("name", "kind", "level", "magic", "pierces", *SKILL_LIMITS))
    kind = table.choice("kind", state.SKILL_KINDS)
    skill["kind"] = state.SKILL_KINDS.index(kind)
    skill["level"] = table.whole("level", 1, state.MAX_LEVEL, 1)
    for key in ("magic", "pierces"):
        skill[key] = table.choice(key, (True, False), False)
    for key, limits in SKILL_LIMITS.items():
        skill[key] = table.number(key, *limits)
    if kind != "area" and skill["range"] == 0:
        raise ValueError(f"{where}range must be above 0 for a {kind}")
    if kind == "dash" and skill["delay"] > 0:
        raise ValueError(f"{where}delay is for a projectile or an area, not a dash")
    for key in _HIT_EFFECTS:
        if skill[key] > 0 and skill["damage"] == 0:
            raise ValueError(f"{where}{key} needs damage above 0: only damaging skills hit")


def _read_combo(spec: Any, hero: Table) -> None:
    combo = hero.table("combo", ("order", "window", "damage"))
    name = f"{combo.where}order"
    order = [
        checks.whole_number(name, step, 1, state.SKILLS) - 1
        for step in combo.entries("order", 2, state.SKILLS)
    ]
    if len(set(order)) < len(order) or spec["skills"][order[-1]]["damage"] == 0:
        raise ValueError(f"{name} must name different skills and end with one that does damage")
    spec["combo"][: len(order)], spec["combo_length"] = order, len(order)
    spec["combo_window"] = combo.number("window", 0.25, 10)
    spec["combo_damage"] = combo.number("damage", 0, 1)


def _read_items(spec: Any, hero: Table) -> None:
    shop = _game().table("items", None)
    path = hero.entries("items", 0, state.MAX_ITEMS)
    spec["path_length"] = len(path)
    for count, name in enumerate(path):
        item = shop.table(pick(f"{hero.where}items", name, shop.content), ("cost", *STAT_LIMITS))
        spec["item_costs"][count] = item.value("cost")
        for key in STAT_LIMITS:
            spec["item_totals"][key][count + 1 :] += item.value(key, 0)


def read_hero(path: Hero) -> np.ndarray:
    hero = read_table(path, "hero", _HERO_FIELDS)
    spec = np.zeros((), state.HERO_SPEC)
    name = hero.value("name")
    if not isinstance(name, str) or not re.fullmatch(rf"[\w -]{{1,{state.MAX_NAME}}}", name, re.A):
        raise ValueError(
            f"{hero.where}name must be 1 to {state.MAX_NAME} ASCII letters, digits, spaces, "
            f"'-' or '_'; got {name!r}"
        )
    spec["name"] = name.lower()
    spec["role"] = state.ROLES.index(hero.choice("role", state.ROLES))
    spec["reach"] = hero.number("reach", 0.5, 10)
    base, growth = hero.table("base", STAT_LIMITS), hero.table("growth", STAT_LIMITS, {})
    for key, (least, most) in STAT_LIMITS.items():
        spec["base"][key] = base.number(key, least, most, REQUIRED if least else 0)
        spec["growth"][key] = growth.number(key, 0, most / 10, 0)
    passive = hero.table("passive", ("kind", "amount"))
    spec["passive"] = state.PASSIVES.index(passive.choice("kind", state.PASSIVES))
    spec["passive_amount"] = passive.number("amount", 0, 5)
    for index, content in enumerate(hero.entries("skills", state.SKILLS, state.SKILLS)):
        _read_skill(spec["skills"][index], content, f"{hero.where}skills[{index + 1}].")
    _read_combo(spec, hero)
    _read_items(spec, hero)
    return spec


@functools.cache
def _built_in(name: str) -> np.ndarray:
    return read_hero(DATA / f"{name}.toml")


def _load_hero(argument: str, hero: Any) -> np.ndarray:
    if isinstance(hero, str) and hero.strip().lower() in HEROES:
        return _built_in(hero.strip().lower())
    is_path = isinstance(hero, str) and (Path(hero).suffix or Path(hero).is_file())
    if is_path or isinstance(hero, os.PathLike):
        return read_hero(hero)
    raise ValueError(
        f"{argument} must be one of {', '.join(map(repr, HEROES))}, or the path of a hero file; "
        f"got {hero!r}"
    )


def load_heroes(argument: str, choice: HeroChoice) -> list[np.ndarray]:
    """The heroes to draw from: all built-in ones for None, or the named ones."""
    choice = HEROES if choice is None else choice
    heroes = choice if isinstance(choice, list | tuple) and choice else [choice]
    return [_load_hero(argument, hero) for hero in heroes]
