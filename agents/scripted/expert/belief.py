"""The expert's picture of the game: a sketched world, set right from the engine at every step.

The engine tells where things are. Timers and the monsters' health come from the sketch's own
running, and from watching.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.agents.scripted.expert.planner import advance
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level, sector_at
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.structure import PLAIN
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.sketch import tables
from doom_hrl_envs.sketch.atlas import check_size
from doom_hrl_envs.sketch.tables import BODIES, PICKUPS, WEAPONS
from doom_hrl_envs.sketch.world import (
    AIMING,
    ASLEEP,
    CHARGING,
    CHASING,
    EXPLODING,
    MAX_MISSILES,
    RUNNING,
    WORLD,
)

# Monsters that the sketch does not know are taken for imps.
_KINDS = dict.fromkeys(things.MONSTERS.values(), tables.IMP) | {things.BARREL_NAME: tables.BARREL}
_KINDS |= {
    things.MONSTERS[n]: kind for kind, n in enumerate(BODIES["number"]) if kind > tables.BARREL
}
_KINDS["ChaingunGuy"] = tables.SHOTGUN_GUY
_ITEM_NAMES = things.RESOURCES | {number: name for number, (name, _) in unlocks.KEYS.items()}
_PICKUPS = {_ITEM_NAMES[number]: kind for kind, number in enumerate(PICKUPS["number"])}
_NAMES = list(_PICKUPS)
_FIREBALLS = frozenset({"DoomImpBall", "CacodemonBall", "BaronBall"})
_TARGETS = dict.fromkeys(things.TARGETS.values(), tables.IMP)
_OF_INTEREST = frozenset({*_KINDS, *_TARGETS, *_ITEM_NAMES.values(), *things.PROJECTILES})
_HIT_POINTS = {"ChaingunGuy": 70, "Demon": 150, "Spectre": 150, "Cacodemon": 400, "Revenant": 300}
_HIT_POINTS |= {"HellKnight": 500, "BaronOfHell": 1000, "Arachnotron": 500, "PainElemental": 400}
_HIT_POINTS |= {"Fatso": 600, "Archvile": 700, "SpiderMastermind": 3000, "Cyberdemon": 4000}
_MAX_ITEMS = 12


@dataclass
class _Watched:
    place: tuple[float, float]
    health: float
    is_awake: bool = False
    still_for: int = 0


class Thing(NamedTuple):
    id: Any
    name: str
    x: float
    y: float
    z: float


class Belief:
    """`status` is health, armour, ammunition and the weapon's slot. `things` has all the items."""

    tic: int
    place: tuple[float, float]
    status: Sequence[float]
    things: list[Thing]

    def __init__(self, level: Level) -> None:
        self.level = level
        # The second is the planner's scratch.
        self.worlds = np.zeros(2, WORLD)
        self._world = self.worlds[0]

    @property
    def unlocks(self) -> int:
        return int(self._world["unlocks"])

    def update(self, now: Any) -> None:
        raise NotImplementedError

    def nearest_monsters(self) -> tuple[float, float]:
        """The distance to the nearest monster, and to the nearest that is awake."""
        bodies = self._world["bodies"][: self._world["body_count"]]
        monsters = bodies[(bodies["kind"] > tables.BARREL) & (bodies["state"] < EXPLODING)]
        apart = np.hypot(monsters["x"] - bodies["x"][0], monsters["y"] - bodies["y"][0])
        return apart.min(initial=math.inf), apart[monsters["state"] != ASLEEP].min(initial=math.inf)


class SketchBelief(Belief):
    """A copy of a sketch's world. Each trial draws its own luck, so the future stays unknown."""

    def update(self, now: np.void) -> None:
        """`now` is the sketch's slot."""
        self.worlds[0] = world = now["world"]
        self.tic, self.place = int(world["tic"]), world["bodies"][["x", "y"]][0].item()
        self.status = now["percept"]["status"].tolist()
        items = world["items"][: world["item_count"]].tolist()
        self.things = [Thing((x, y, kind), _NAMES[kind], x, y, z) for x, y, z, kind, _ in items]


class EngineBelief(Belief):
    _kinds, _missiles = _KINDS, _FIREBALLS
    _most_bodies, _body_range, _item_range = 24, 1500.0, 600.0

    def __init__(self, first: GameState, skill: int, level: Level | None = None) -> None:
        super().__init__(level or level_of(first.game_map))
        check_size(first.game_map, self.level, skill=None)
        self.place = (first.variables[engine.X], first.variables[engine.Y])
        world = self._world
        world["skill"], world["strength"], world["armor_share"] = skill, 1, 3
        world["weapon"] = world["next_weapon"] = tables.PISTOL
        sectors = self.level.sectors
        world["door_count"] = count = self.level.frame["doors"][0]
        doors.shut_all(self.level, world["doors"])
        # Of a door's sectors, the one that moves furthest tells how far it has got.
        travels = sectors["ceiling"] - sectors["shut_ceiling"] + sectors["shut_floor"]
        travels -= sectors["floor"]
        self._door_sectors = [
            np.where(sectors["door"] == number, travels, -np.inf).argmax()
            for number in range(count)
        ]
        self._watched: dict[int, _Watched] = {}
        self._before = first

    def update(self, now: GameState) -> None:
        before, self._before = self._before, now
        tics, world = now.tic - before.tic, self._world
        gaps = world["doors"]["gap"].copy()
        advance(self.worlds, self.level, np.array(now.buttons, np.int8), tics)
        world["outcome"], world["tic"] = RUNNING, now.engine_state.tic - engine.START_TIC
        x, y = now.variables[engine.X], now.variables[engine.Y]
        self.tic, self.place, self.status = now.tic, (x, y), now.variables[:4]
        known = [o for o in now.engine_state.objects if o.name in _OF_INTEREST]
        self.things = [Thing(o.id, o.name, o.position_x, o.position_y, o.position_z) for o in known]
        objects = sorted(
            (
                (math.hypot(t.x - x, t.y - y), t.name, o)
                for t, o in zip(self.things, known, strict=True)
            ),
            key=lambda entry: entry[0],
        )
        self._set_player(now.variables)
        self._set_weapons(now.variables)
        self._set_doors(now.engine_state.sectors, gaps)
        world["unlocks"] = now.unlocks
        doors.follow_unlocks(world["doors"][: world["door_count"]], now.unlocks)
        bodies = [o for far, name, o in objects if name in self._kinds and far < self._body_range]
        self._set_bodies(bodies[: self._most_bodies], tics)
        dealt = now.variables[engine.DAMAGE_DEALT] - before.variables[engine.DAMAGE_DEALT]
        if dealt and now.kills == before.kills:
            self._wound(bodies[: self._most_bodies], dealt)
        self._set_items(
            [o for far, name, o in objects if name in _PICKUPS and far < self._item_range]
        )
        self._set_missiles([o for _, name, o in objects if name in self._missiles and o.velocity_x])

    def has_monsters(self) -> bool:
        return any(self._kinds.get(thing.name, 0) > tables.BARREL for thing in self.things)

    def _health_of(self, name: str) -> float:
        return BODIES[self._kinds[name]]["health"]

    def _place(self, index: int, kind: int, x: float, y: float, z: float, degrees: float) -> Any:
        self._world["bodies"][index] = 0
        body = self._world["bodies"][index]
        body["kind"], body["x"], body["y"], body["z"] = kind, x, y, z
        body["radius"], body["height"] = BODIES[kind]["radius"], BODIES[kind]["height"]
        body["angle"], body["floor"] = math.radians(degrees), z
        return body

    def _set_player(self, variables: list[float]) -> None:
        world = self._world
        x, y, z, degrees = variables[engine.X : engine.ANGLE + 1]
        was = world["bodies"][0].copy()
        player = self._place(0, tables.PLAYER, x, y, z, degrees)
        if was["z"] > was["floor"]:
            floor = self.level.sectors["floor"][sector_at(self.level, x, y)]
            player["floor"], player["vz"] = min(floor, z), was["vz"]
        player["vx"], player["vy"] = variables[engine.VELOCITY_X], variables[engine.VELOCITY_Y]
        player["health"], world["armor"] = variables[engine.HEALTH], variables[engine.ARMOR]

    def _set_weapons(self, variables: list[float]) -> None:
        world, slots = self._world, WEAPONS["slot"]
        world["ammo"][: tables.NO_AMMO] = variables[engine.STOCKS : engine.ARSENAL]
        held = np.array(variables[engine.ARSENAL :])[slots - 1]
        # Two slots hold two weapons each. Which of them we own, only the sketch has seen.
        owns = world["owns"]
        for rare, usual in ((tables.SUPER_SHOTGUN, tables.SHOTGUN), (tables.CHAINSAW, tables.FIST)):
            if held[rare] == 1:
                held[usual if owns[rare] and not owns[usual] else rare] = 0
        owns[:] = held > 0
        slot = variables[engine.WEAPON]
        is_wrong = slot not in (slots[world["weapon"]], slots[world["next_weapon"]])
        if (is_wrong or not owns[world["next_weapon"]]) and (owns[slots == slot]).any():
            world["weapon"] = world["next_weapon"] = np.argmax(owns * (slots == slot))

    def _set_doors(self, sectors: list[Any], gaps_before: np.ndarray) -> None:
        for number, index in enumerate(self._door_sectors):
            door, sector = self._world["doors"][number], sectors[index]
            shut = self.level.sectors[index]
            gap = sector.ceiling_height - shut["shut_ceiling"]
            if shut["shut_floor"] > shut["floor"]:
                gap = shut["shut_floor"] - sector.floor_height
            if gap <= 0:
                door["phase"] = doors.SHUT
            elif gap < door["travel"]:
                door["phase"] = doors.RISING if gap >= gaps_before[number] else doors.FALLING
            elif door["phase"] != doors.WAITING:
                door["phase"], door["timer"] = doors.WAITING, doors.WAIT_TICS
            door["gap"] = max(gap, 0)

    def _set_bodies(self, objects: list[Any], tics: int) -> None:
        self._world["body_count"] = 1 + len(objects)
        for index, thing in enumerate(objects, 1):
            kind, place = self._kinds[thing.name], (thing.position_x, thing.position_y)
            stats = BODIES[kind]
            body = self._place(index, kind, *place, thing.position_z, thing.angle)
            watched = self._watched.setdefault(
                thing.id, _Watched(place, self._health_of(thing.name))
            )
            has_moved = place != watched.place
            watched.is_awake |= has_moved
            watched.place, watched.still_for = place, 0 if has_moved else watched.still_for + tics
            body["health"], body["direction"] = watched.health, round(thing.angle / 45) % 8
            # One that has stopped walking is taking aim, or recovering from its attack.
            to_shot = stats["windup"] + stats["pace"] // 2 - watched.still_for
            if kind == tables.BARREL:
                body["timer"] = -1
            elif not watched.is_awake:
                body["state"], body["timer"], body["reaction"] = ASLEEP, 4, 8
            elif kind == tables.LOST_SOUL and math.hypot(thing.velocity_x, thing.velocity_y) > 12:
                body["state"], body["vx"], body["vy"] = CHARGING, thing.velocity_x, thing.velocity_y
            elif watched.still_for >= stats["pace"] and to_shot > 0:
                body["state"], body["timer"], body["has_attacked"] = AIMING, to_shot, True
            else:
                recovery = to_shot + stats["recovery"] if to_shot <= 0 else 0
                body["state"], body["timer"] = CHASING, max(recovery, 1)

    def _wound(self, objects: list[Any], amount: float) -> None:
        """The engine does not say whom we hit; it was likely the one most in line."""
        bodies = self._world["bodies"]
        player, others = bodies[0], bodies[1 : 1 + len(objects)]
        if len(others):
            offsets = others["x"] - player["x"] + 1j * (others["y"] - player["y"])
            misses = abs(np.angle(offsets * np.exp(-1j * player["angle"]))) + abs(offsets) / 4000
            victim = int(misses.argmin())
            watched = self._watched[objects[victim].id]
            watched.health = others["health"][victim] = max(watched.health - amount, 5)

    def _set_items(self, objects: list[Any]) -> None:
        self._world["item_count"] = min(len(objects), _MAX_ITEMS)
        for index, o in enumerate(objects[:_MAX_ITEMS]):
            place = (o.position_x, o.position_y, o.position_z)
            self._world["items"][index] = (*place, _PICKUPS[o.name], False)

    def _set_missiles(self, objects: list[Any]) -> None:
        imps = np.flatnonzero(
            self._world["bodies"]["kind"][: self._world["body_count"]] == tables.IMP
        )
        objects = objects[:MAX_MISSILES] if len(imps) else []
        self._world["missile_count"] = len(objects)
        for index, o in enumerate(objects):
            motion = (
                o.position_x,
                o.position_y,
                o.position_z,
                o.velocity_x,
                o.velocity_y,
                o.velocity_z,
            )
            self._world["missiles"][index] = (*motion, tables.FIREBALL, imps[0])


class MoversBelief(EngineBelief):
    """On a map with movers. Its level has no doors: all sectors stand as the engine has them."""

    _kinds, _missiles = _KINDS | _TARGETS, frozenset(things.PROJECTILES)
    _most_bodies, _body_range, _item_range = 14, 750.0, 100.0

    def __init__(self, first: GameState, skill: int) -> None:
        level = level_of(first.game_map)
        frame, lines, sectors = level.frame.copy(), level.lines.copy(), level.sectors.copy()
        frame["doors"], lines["kind"], lines["door"], sectors["door"] = 0, PLAIN, -1, -1
        # It is never asked who would hear a shot.
        silent = {"zones": np.zeros_like(level.zones), "links": level.links[:0]}
        super().__init__(
            first, skill, level._replace(frame=frame, lines=lines, sectors=sectors, **silent)
        )

    def update(self, now: GameState) -> None:
        assert now.heights is not None
        self.level.sectors["floor"], self.level.sectors["ceiling"] = now.heights.T
        super().update(now)

    def _health_of(self, name: str) -> float:
        return _HIT_POINTS.get(name) or super()._health_of(name)
