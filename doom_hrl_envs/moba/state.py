"""The records that hold a match and the game's numbers. Units are metres and seconds."""

from typing import Any, TypeAlias

import numpy as np

from doom_hrl_envs.moba.controls import BUILDS, BUTTONS, LISTED_MINIONS, NEW_BUTTONS

# One decision is one tick. A power of two keeps every timer exact.
TICK = 0.25

SIDES = ("blue", "red")
ROLES = ("marksman", "mage", "fighter", "assassin")
UNIT_KINDS = ("hero", "tower", "crystal", "melee", "ranged", "siege")
HERO, TOWER, CRYSTAL, MELEE, RANGED, SIEGE = range(6)
SKILL_KINDS = ("projectile", "area", "dash")
PROJECTILE, AREA, DASH = range(3)
PASSIVES = ("rhythm", "siphon", "lifesteal", "empower")
RHYTHM, SIPHON, LIFESTEAL, EMPOWER = range(4)
OUTCOMES = ("running", "win", "loss", "draw")
RUNNING, WIN, LOSS, DRAW = range(4)
TERMS = (
    "hp_point", "tower_hp_point", "money", "exp", "ep_rate", "forward",
    "death", "kill", "last_hit", "win", "skill_hit", "combo",
)  # fmt: skip

# A team's units: the hero, tower and crystal in the slots of those names, then the minions.
FIRST_MINION, UNIT_SLOTS, NOBODY = 3, 24, -1
SKILLS, MAX_ITEMS, MAX_LEVEL, MAX_NAME = 3, 16, 15, 24

# numba's records have no static type; the aliases say which dtype a function expects.
Unit: TypeAlias = Any
Team: TypeAlias = Any
Match: TypeAlias = Any
Rules: TypeAlias = Any
Skill: TypeAlias = Any
Shot: TypeAlias = Any
Stats: TypeAlias = Any
Item: TypeAlias = Any
# None in version 0, where numba leaves out whatever depends on it.
Extras: TypeAlias = Any
TeamExtras: TypeAlias = Any


def record(*others: tuple, floats: str = "", ints: str = "", flags: str = "") -> np.dtype:
    """A dtype from space-separated field names, and any other fields in numpy's notation."""
    kinds = ((flags, "?"), (ints, "i8"), (floats, "f8"))
    plain = [(name, kind) for names, kind in kinds for name in names.split()]
    return np.dtype([*plain, *others], align=True)


STATS = record(floats="health mana attack power armour resistance attack_speed speed")
SKILL_SPEC = record(
    flags="magic pierces",
    ints="kind level",
    floats="""cooldown mana range radius speed delay damage damage_per_level attack_ratio
    power_ratio execute stun slow slow_seconds shield haste boost_seconds""",
)
HERO_SPEC = record(
    ("name", f"S{MAX_NAME}"),
    ("base", STATS),
    ("growth", STATS),
    ("skills", SKILL_SPEC, (SKILLS,)),
    ("combo", "i8", (SKILLS,)),
    ("item_costs", "f8", (MAX_ITEMS,)),
    ("item_totals", STATS, (MAX_ITEMS + 1,)),  # of the first n items
    ints="role passive combo_length path_length",
    floats="reach passive_amount combo_window combo_damage",
)
UNIT_SPEC = record(floats="health attack armour reach period speed radius sight gold experience")
RULES = record(
    ("units", UNIT_SPEC, (len(UNIT_KINDS),)),
    floats="""time_limit first_wave wave_period siege_every minion_growth minion_aggro
    tower_ramp tower_max_ramps provoke_seconds escort_range unescorted_damage
    gold_per_second bystander_share bounty_range kill_credit_seconds
    level_cost level_cost_growth respawn_seconds respawn_per_minute
    health_regeneration mana_regeneration fountain_regeneration fountain_damage
    recall_seconds heal_share heal_cooldown pack_share pack_seconds
    bush_sight reveal_seconds""",
)

UNIT = record(
    flags="alive seen died fired",
    ints="kind target",
    floats="""x y vx vy health max_health attack armour resistance reach period speed radius sight
    swing stun slow slow_time shield shield_time ramps harm harm_by_hero healing""",
)
# A skill under way. `struck` has a bit for each enemy slot that it has already hit.
SHOT = record(flags="active", ints="struck", floats="x y heading_x heading_y distance delay")
TEAM = record(
    ("cooldowns", "f8", (SKILLS,)),
    ("shots", SHOT, (SKILLS,)),
    ("listed", "i8", (LISTED_MINIONS,)),  # the enemy slots behind the target_minion buttons
    ("listed_own", "i8", (LISTED_MINIONS,)),
    ("available", "u1", (BUTTONS,)),
    ("tally", "f8", (len(TERMS),)),
    ("terms", "f8", (len(TERMS),)),
    ("units", UNIT, (UNIT_SLOTS,)),
    ("spec", HERO_SPEC),
    flags="dashing respawned",
    ints="""stream outcome slots_used level items combo_step charge
    kills deaths last_hits skill_hits combos""",
    floats="""sign experience level_progress gold gold_due purse mana max_mana power haste
    haste_time combo_time heal_cooldown recall respawn pack_time revealed provoking hunted
    last_seen_x last_seen_y unseen_for""",
)
# Teams are indexed by side. Callers count seats: seat 0 plays `first_side`, seat 1 the other.
MATCH = record(("teams", TEAM, (2,)), flags="over timed_out", ints="seed tick first_side")

# What version 1 adds to a match. Its monsters are blue's two camps, red's two, and the objective.
MONSTERS, OBJECTIVE, BUILD_LENGTH = 5, 4, 2
MONSTER_KINDS = ("camp", "objective")
MONSTER_SPEC = record(floats="health attack armour period radius gold experience first respawn")
ITEM = record(("stats", STATS), floats="cost")
EXTRA_RULES = record(
    ("monsters", MONSTER_SPEC, (len(MONSTER_KINDS),)),
    ("builds", ITEM, ((len(BUILDS) - 1) * BUILD_LENGTH,)),
    ints="boosted_waves",
    floats="monster_range anger_seconds boost shop_seconds",
)
TEAM_EXTRAS = record(
    ("harm", "f8", (MONSTERS,)),
    ("anger", "f8", (MONSTERS,)),  # for how long each monster will still strike at the hero
    ("available", "u1", (NEW_BUTTONS,)),
    ints="nearest prey boosted_waves camps objectives",
    floats="shop_time",
)
EXTRAS = record(
    ("monsters", UNIT, (MONSTERS,)),
    ("waits", "f8", (MONSTERS,)),
    ("teams", TEAM_EXTRAS, (2,)),
    ("rules", EXTRA_RULES),
)
