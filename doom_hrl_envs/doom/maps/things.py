"""What Doom II's things are: by editor number in a map, and by class name in the engine."""

import numpy as np

PLAYER_RADIUS = 16.0
PLAYER_HEIGHT = 56.0
EYE_HEIGHT = 41.0

BARREL = 2035
BARREL_RADIUS = 10.0
BARREL_NAME = "ExplosiveBarrel"

MONSTERS = {
    3004: "Zombieman",
    9: "ShotgunGuy",
    3001: "DoomImp",
    3006: "LostSoul",
    65: "ChaingunGuy",
    3002: "Demon",
    58: "Spectre",
    3005: "Cacodemon",
    69: "HellKnight",
    3003: "BaronOfHell",
    68: "Arachnotron",
    71: "PainElemental",
    66: "Revenant",
    67: "Fatso",
    64: "Archvile",
    7: "SpiderMastermind",
    16: "Cyberdemon",
    84: "WolfensteinSS",
}
# Things to be shot that never move or attack. The `monsters` dial leaves them.
TARGETS = {72: "CommanderKeen", 88: "BossBrain"}
# Each one's place in the awareness vector's ENEMY_KINDS. The rest are the last kind.
KIND_OF_MONSTER = {3004: 0, 9: 1, 3001: 2, 3006: 3, 65: 4, 84: 4, 3002: 5, 58: 5, 3005: 6, 71: 6}
PROJECTILES = (
    "DoomImpBall", "CacodemonBall", "BaronBall", "ArachnotronPlasma", "RevenantTracer", "FatShot",
    "Rocket", "PlasmaBall", "BFGBall",
)  # fmt: skip
HEALTH = {2011: "Stimpack", 2012: "Medikit", 2014: "HealthBonus", 2013: "Soulsphere"}
HEALTH |= {2023: "Berserk", 83: "Megasphere"}
ARMOR = {2015: "ArmorBonus", 2018: "GreenArmor", 2019: "BlueArmor"}
AMMUNITION = {2007: "Clip", 2048: "ClipBox", 2008: "Shell", 2049: "ShellBox", 8: "Backpack"}
AMMUNITION |= {2010: "RocketAmmo", 2046: "RocketBox", 2047: "Cell", 17: "CellPack"}
WEAPONS = {2001: "Shotgun", 82: "SuperShotgun", 2002: "Chaingun", 2003: "RocketLauncher"}
WEAPONS |= {2004: "PlasmaRifle", 2005: "Chainsaw", 2006: "BFG9000"}
POWERS = {2022: "InvulnerabilitySphere", 2024: "BlurSphere", 2025: "RadSuit"}
POWERS |= {2026: "Allmap", 2045: "Infrared"}
RESOURCES = HEALTH | ARMOR | AMMUNITION | WEAPONS | POWERS

# The heights of lamps, pillars, trees and the like, and of those hanging bodies that are solid.
_STANDING = {25: 64, 26: 64, 27: 56, 28: 64, 29: 42, 30: 52, 31: 40, 32: 52, 33: 40, 35: 60, 36: 40}
_STANDING |= {37: 40, 41: 54, 42: 26, 43: 56, 44: 68, 45: 68, 46: 68, 47: 40, 48: 128, 54: 108}
_STANDING |= {55: 37, 56: 37, 57: 37, 70: 32, 85: 80, 86: 60, 2028: 48}
HANGING_BODIES = {49: 68, 50: 84, 51: 84, 52: 68, 53: 52, 73: 88, 74: 88}
HANGING_BODIES |= dict.fromkeys(range(75, 79), 64)
# The radii of those that stand.
OBSTACLES = dict.fromkeys(_STANDING, 16.0) | {54: 32.0}
# Every solid thing's radius and height.
SIZES = {n: (OBSTACLES.get(n, 16.0), height) for n, height in (_STANDING | HANGING_BODIES).items()}
SIZES[BARREL] = (BARREL_RADIUS, 42)
# Starts, teleporters' destinations, the boss's spawner, and scenery that blocks nothing.
INERT = frozenset(
    {*range(1, 5), 10, 11, 12, 14, 15, *range(18, 25), 34, *range(59, 64), 79, 80, 81}
)
INERT |= {87, 89}
# The spectre, the blur sphere, and the boss's spawner, whose cubes can bring a spectre.
FUZZY = frozenset({58, 2024, 89})

_MULTIPLAYER_ONLY = 16
AMBUSH = 8


def skill_flag(skill: int) -> int:
    return {1: 1, 2: 1, 3: 2, 4: 4, 5: 4}[skill]


def is_present(things: np.ndarray, skill: int | None = None) -> np.ndarray:
    """Which things appear in a single-player game at `skill`, or at any skill."""
    wanted = 7 if skill is None else skill_flag(skill)
    return (things["flags"] & wanted != 0) & (things["flags"] & _MULTIPLAYER_ONLY == 0)


def present(things: np.ndarray, skill: int | None = None) -> np.ndarray:
    return things[is_present(things, skill)]


def of_types(things: np.ndarray, types: dict[int, str] | dict[int, float]) -> np.ndarray:
    return things[np.isin(things["type"], list(types))]
