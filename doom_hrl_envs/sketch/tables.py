"""Doom's numbers for the bodies, weapons and pickups that the sketch models. Times are in tics."""

import numpy as np

from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.signals import layout


def _table(fields: str, rows: list[tuple[int, ...]]) -> np.ndarray:
    return np.array(rows, [(name, "i8") for name in fields.split()])


PLAYER, BARREL, ZOMBIEMAN, SHOTGUN_GUY, IMP, LOST_SOUL = range(6)
NO_DROP = -1
# `pace` is the time between 8-unit steps; `pain` is the chance to flinch, out of 256.
BODIES = _table(
    "number health radius height mass pace pain flinch windup recovery pellets drop",
    [
        (1, 100, 16, 56, 100, 0, 0, 0, 0, 0, 0, NO_DROP),
        (things.BARREL, 20, 10, 42, 100, 0, 0, 0, 15, 0, 0, NO_DROP),
        (3004, 20, 20, 56, 100, 4, 200, 6, 10, 16, 1, 2007),
        (9, 30, 20, 56, 100, 3, 170, 6, 10, 20, 3, 2001),
        (3001, 60, 20, 56, 100, 3, 200, 4, 16, 6, 0, NO_DROP),
        (3006, 100, 16, 56, 50, 6, 256, 6, 10, 0, 0, NO_DROP),
    ],
)
# By kind of body: about the health that it may yet cost the player, if near and left alive.
DANGER = np.array([0.0, 0.0, 7.0, 18.0, 10.0, 8.0])

NO_MISSILE, FIREBALL, ROCKET, PLASMA_BOLT, BFG_BALL = range(5)
# A hit deals `damage` times a roll of 1 to 8.
MISSILES = _table(
    "speed radius damage", [(0, 0, 0), (10, 6, 3), (20, 11, 20), (25, 13, 5), (25, 13, 100)]
)

BULLETS, SHELLS, ROCKETS, CELLS, NO_AMMO = range(5)
MAX_AMMO = np.array([200, 50, 50, 300, 0])
CLIP_SIZES = np.array([10, 4, 1, 20, 0])

# In the order in which the engine falls back on them.
PLASMA, SUPER_SHOTGUN, CHAINGUN, SHOTGUN, PISTOL, CHAINSAW, LAUNCHER, BFG, FIST = range(9)
# A shot leaves `windup` after the press. Held, the weapon starts again after `cycle`; released,
# it is ready `tail` later than that.
WEAPONS = _table(
    "slot ammo cost windup cycle tail pellets missile",
    [
        (6, CELLS, 1, 0, 3, 20, 0, PLASMA_BOLT),
        (3, SHELLS, 2, 3, 57, 5, 20, NO_MISSILE),
        (4, BULLETS, 1, 0, 4, 0, 1, NO_MISSILE),
        (3, SHELLS, 1, 3, 37, 7, 7, NO_MISSILE),
        (2, BULLETS, 1, 4, 14, 5, 1, NO_MISSILE),
        (1, NO_AMMO, 0, 0, 4, 0, 1, NO_MISSILE),
        (5, ROCKETS, 1, 8, 20, 0, 0, ROCKET),
        (7, CELLS, 40, 30, 40, 20, 0, BFG_BALL),
        (1, NO_AMMO, 0, 4, 17, 5, 1, NO_MISSILE),
    ],
)

HEAL, BOOST_HEALTH, BOOST_ARMOR, WEAR_ARMOR, AMMO, BACKPACK, WEAPON, BERSERK, KEY = range(9)
# `which` is the ammunition, the weapon, the key's unlock, or the share of damage that armour takes
# (1 in `which`).
PICKUPS = _table(
    "number effect which amount sighted_as",
    [
        (2011, HEAL, 0, 10, layout.HEALTH),
        (2012, HEAL, 0, 25, layout.HEALTH),
        (2014, BOOST_HEALTH, 0, 1, layout.HEALTH),
        (2013, BOOST_HEALTH, 0, 100, layout.HEALTH),
        (2023, BERSERK, 0, 100, layout.HEALTH),
        (2015, BOOST_ARMOR, 3, 1, layout.HEALTH),
        (2018, WEAR_ARMOR, 3, 100, layout.HEALTH),
        (2019, WEAR_ARMOR, 2, 200, layout.HEALTH),
        (2007, AMMO, BULLETS, 10, layout.SUPPLY),
        (2048, AMMO, BULLETS, 50, layout.SUPPLY),
        (2008, AMMO, SHELLS, 4, layout.SUPPLY),
        (2049, AMMO, SHELLS, 20, layout.SUPPLY),
        (2010, AMMO, ROCKETS, 1, layout.SUPPLY),
        (2046, AMMO, ROCKETS, 5, layout.SUPPLY),
        (2047, AMMO, CELLS, 20, layout.SUPPLY),
        (17, AMMO, CELLS, 100, layout.SUPPLY),
        (8, BACKPACK, 0, 0, layout.SUPPLY),
        (2001, WEAPON, SHOTGUN, 8, layout.WEAPON),
        (82, WEAPON, SUPER_SHOTGUN, 8, layout.WEAPON),
        (2002, WEAPON, CHAINGUN, 20, layout.WEAPON),
        (2003, WEAPON, LAUNCHER, 2, layout.WEAPON),
        (2004, WEAPON, PLASMA, 40, layout.WEAPON),
        (2005, WEAPON, CHAINSAW, 0, layout.WEAPON),
        (2006, WEAPON, BFG, 40, layout.WEAPON),
        *((number, KEY, unlock, 0, layout.KEY) for number, (_, unlock) in unlocks.KEYS.items()),
    ],
)
