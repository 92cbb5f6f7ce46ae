"""The heroes: what a hero file may hold, and the record that it becomes."""

import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, create_model, model_validator

from doom_hrl_envs.core.config import Config, setting
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.settings_files import read_settings
from doom_hrl_envs.moba import state
from doom_hrl_envs.moba.data_files import DATA, fill, read_data

# A match draws from the first four unless told otherwise.
HEROES = ("kestrel", "cinder", "bastion", "shade")
ALL_HEROES = (*HEROES, "gale", "quill", "tangle", "flint", "briar", "anvil")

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
_HIT_EFFECTS = ("damage_per_level", "attack_ratio", "power_ratio", "execute", "stun", "slow")

# These are made from tables, which a type checker cannot read.
if TYPE_CHECKING:
    Role = str
    SkillKind = str
    PassiveKind = str
    Item = str
    Base = Config
    Growth = Config
else:
    Role, SkillKind = Literal[state.ROLES], Literal[state.SKILL_KINDS]
    PassiveKind, Item = Literal[state.PASSIVES], Literal[tuple(read_data("game")["items"])]
    _BASE = {k: (float, setting(... if a else 0, a, b)) for k, (a, b) in STAT_LIMITS.items()}
    _GROWTH = {k: (float, setting(0, 0, most / 10)) for k, (_, most) in STAT_LIMITS.items()}
    Base = create_model("Base", __base__=Config, **_BASE)
    Growth = create_model("Growth", __base__=Config, **_GROWTH)


class Skill(Config):
    name: Any = ""
    kind: SkillKind
    level: int = setting(1, 1, state.MAX_LEVEL)
    magic: bool = False
    pierces: bool = False
    cooldown: float = setting(..., 0.25, 100)
    mana: float = setting(0, 0, 10_000)
    range: float = setting(0, 0, 30)
    radius: float = setting(0, 0, 10)
    speed: float = setting(12, 1, 100)
    delay: float = setting(0, 0, 5)
    damage: float = setting(0, 0, 10_000)
    damage_per_level: float = setting(0, 0, 1000)
    attack_ratio: float = setting(0, 0, 10)
    power_ratio: float = setting(0, 0, 10)
    execute: float = setting(0, 0, 1)
    stun: float = setting(0, 0, 5)
    slow: float = setting(0, 0, 1)
    slow_seconds: float = setting(2, 0.25, 10)
    shield: float = setting(0, 0, 1)
    haste: float = setting(0, 0, 3)
    boost_seconds: float = setting(3, 0.25, 30)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind != "area" and self.range == 0:
            raise ValueError(f"range must be above 0 for a {self.kind}")
        if self.kind == "dash" and self.delay > 0:
            raise ValueError("delay is for a projectile or an area, not a dash")
        for key in _HIT_EFFECTS:
            if getattr(self, key) > 0 and self.damage == 0:
                raise ValueError(f"{key} needs damage above 0: only damaging skills hit")
        return self


class Passive(Config):
    kind: PassiveKind
    amount: float = setting(..., 0, 5)


class Combo(Config):
    order: tuple[Annotated[int, setting(..., 1, state.SKILLS)], ...] = Field(
        min_length=2, max_length=state.SKILLS
    )
    window: float = setting(..., 0.25, 10)
    damage: float = setting(..., 0, 1)


class HeroFile(Config):
    version: Literal[1]
    name: str
    role: Role
    reach: float = setting(..., 0.5, 10)
    items: tuple[Item, ...] = Field(min_length=0, max_length=state.MAX_ITEMS)
    base: Base
    growth: Growth = Field(default_factory=Growth)
    passive: Passive
    skills: tuple[Skill, ...] = Field(min_length=state.SKILLS, max_length=state.SKILLS)
    combo: Combo

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not re.fullmatch(rf"[\w -]{{1,{state.MAX_NAME}}}", self.name, re.A):
            raise ValueError(
                f"name must be 1 to {state.MAX_NAME} ASCII letters, digits, spaces, '-' or '_'; "
                f"got {self.name!r}"
            )
        order = self.combo.order
        if len(set(order)) < len(order) or self.skills[order[-1] - 1].damage == 0:
            raise ValueError(
                "combo.order must name different skills and end with one that does damage"
            )
        return self


def read_hero(source: Hero) -> np.ndarray:
    path = Path(source).expanduser()
    hero = HeroFile.parse(read_settings(path, "hero"), f"{path}: ")
    spec, combo = np.zeros((), state.HERO_SPEC), hero.combo
    spec["name"], spec["reach"] = hero.name.lower(), hero.reach
    spec["role"] = state.ROLES.index(hero.role)
    fill(spec["base"], dict(hero.base))
    fill(spec["growth"], dict(hero.growth))
    spec["passive"] = state.PASSIVES.index(hero.passive.kind)
    spec["passive_amount"] = hero.passive.amount
    for record, skill in zip(spec["skills"], hero.skills, strict=True):
        kind = state.SKILL_KINDS.index(skill.kind)
        fill(record, skill.model_dump(exclude={"name"}) | {"kind": kind})
    spec["combo"][: len(combo.order)] = [step - 1 for step in combo.order]
    spec["combo_length"], spec["path_length"] = len(combo.order), len(hero.items)
    spec["combo_window"], spec["combo_damage"] = combo.window, combo.damage
    for count, name in enumerate(hero.items):
        item = read_data("game")["items"][name]
        spec["item_costs"][count] = item["cost"]
        for key in STAT_LIMITS:
            spec["item_totals"][key][count + 1 :] += item.get(key, 0)
    return spec


@functools.cache
def _built_in(name: str) -> np.ndarray:
    return read_hero(DATA / f"{name}.toml")


def _load_hero(argument: str, hero: Any) -> np.ndarray:
    if isinstance(hero, str) and hero.strip().lower() in ALL_HEROES:
        return _built_in(hero.strip().lower())
    is_path = isinstance(hero, str) and (Path(hero).suffix or Path(hero).is_file())
    if is_path or isinstance(hero, os.PathLike):
        return read_hero(hero)
    raise InputError(
        f"{argument} must be one of {', '.join(map(repr, ALL_HEROES))}, 'all', or the path of a "
        f"hero file; got {hero!r}"
    )


def listed(choice: HeroChoice) -> list[Any]:
    """The names and files that a choice stands for."""
    if choice is None:
        return list(HEROES)
    return [
        hero
        for one in (choice if isinstance(choice, list | tuple) and choice else [choice])
        for hero in (ALL_HEROES if isinstance(one, str) and one.strip().lower() == "all" else [one])
    ]


def load_heroes(argument: str, choice: HeroChoice) -> list[np.ndarray]:
    """The heroes to draw from."""
    return [_load_hero(argument, hero) for hero in listed(choice)]
