"""A scripted player that knows the map. It uses the same seven buttons as any agent."""

import math
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs import actions
from doom_hrl_envs.agents.navigator import Point, navigator_of
from doom_hrl_envs.agents.privileged import PrivilegedAgent
from doom_hrl_envs.doom import engine, things
from doom_hrl_envs.doom.game import Moment
from doom_hrl_envs.doom.planar import crossing, nearest_point, side_of
from doom_hrl_envs.doom.structure import EXIT_SWITCH, USE_RANGE

_MONSTERS = frozenset(things.MONSTERS.values())
# How much nearer a monster counts when choosing a target: bullets cannot be outrun.
_URGENCY = {"ShotgunGuy": 1.5, "ChaingunGuy": 1.8, "Zombieman": 1.0}
_OTHER_URGENCY = 0.7
_FIGHT_RANGE = 420.0
_HOLD_RANGE = 450.0
_TURN_COST = 150.0
_DODGE = 0
_HEAL = 0.8
_GUN = 900.0
_BRAKE = 0
_SPRINT_RANGE = 200.0
_PISTOL, _ROCKET_LAUNCHER = 2, 5
_SPLASH_RANGE = 170.0
_GUNS = frozenset({"Shotgun", "SuperShotgun", "Chaingun", "PlasmaRifle"})
_HEALING = {"Stimpack": 10, "Medikit": 25, "Soulsphere": 100, "Berserk": 100, "Megasphere": 100}
_DOOR_OPEN_TICS = 190
_WALK_SPEED = 11.0
# (forward, left) in each button combination that moves.
_THRUSTS = ((1, 0), (1, 1), (1, -1), (0, 1), (0, -1))


class ExpertAgent(PrivilegedAgent):
    """Follows the path to the exit, fights, collects what it needs and opens doors."""

    def __init__(self) -> None:
        super().__init__(_Expert, ("pose", "labels", "objects"))


class _Enemy(NamedTuple):
    distance: float
    place: Point
    urgency: float


class _Expert:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._used_at: dict[int, int] = {}
        self._errand: tuple[int, np.ndarray, int] | None = None  # item, field, deadline
        self._given_up: set[int] = set()
        self._anchor: tuple[Point, int] = ((math.inf, math.inf), 0)
        self._wriggle_until, self._wriggle = 0, 0.0
        self._last_hit = (0.0, 0)  # damage dealt so far, and the tic of the last of it
        self._truce_until = 0
        self._dodge = 1

    def act(self, now: Moment) -> np.ndarray:
        self._now, self._navigator = now, navigator_of(now.game_map)
        self._objects = now.state.objects
        self._place = place = (now.variables[engine.X], now.variables[engine.Y])
        self._angle = math.radians(now.variables[engine.ANGLE])
        buttons = np.zeros(len(actions.DOOM_ACTIONS.buttons), np.int8)

        field = self._choose_field()
        waypoint, path = self._navigator.waypoint(field, place)
        switch = self._switch_nearby() if field is self._navigator.to_exit else None
        goal = switch or (waypoint[0], waypoint[1])
        course = look = self._bearing(goal)
        enemy = None if switch else self._choose_enemy()
        if enemy is not None:
            look = self._bearing(enemy.place)
            buttons[actions.ATTACK] = self._should_fire(enemy, look)
        if self._is_stuck(is_fighting=enemy is not None):
            course = _wrapped(self._wriggle - self._angle)
            look = look if enemy else course
        self._turn(buttons, look)
        is_fetching = self._errand is not None and self._navigator.cost(field, place) < 80
        if enemy is not None and enemy.distance < _HOLD_RANGE and not is_fetching:
            self._sidestep(buttons, look, enemy)
        else:
            self._walk(buttons, course)
        buttons[actions.USE] = not now.buttons[actions.USE] and self._should_use(path)
        return buttons

    def _bearing(self, point: Point) -> float:
        """Radians to the left of the view."""
        direction = math.atan2(point[1] - self._place[1], point[0] - self._place[0])
        return _wrapped(direction - self._angle)

    def _choose_field(self) -> np.ndarray:
        now, navigator = self._now, self._navigator
        items = {item.id: item for item in self._objects if self._worth(item.name)}
        if self._errand is not None:
            item, field, deadline = self._errand
            if item in items and now.tic < deadline:
                return field
            self._given_up.add(item)
            self._errand = None
        to_exit, best_gain = navigator.cost(navigator.to_exit, self._place), 0.0
        for item in items.values() if to_exit > 2 * _SPRINT_RANGE else ():
            there, worth = (item.position_x, item.position_y), self._worth(item.name)
            onward = navigator.cost(navigator.to_exit, there) - to_exit
            apart = math.dist(there, self._place)
            if item.id in self._given_up or apart > 500 or not apart + onward < worth:
                continue
            field = navigator.to_item(*navigator.geometry.cell(*there))
            walk = navigator.cost(field, self._place)
            if (gain := worth - walk - onward - walk / 4) > best_gain:
                best_gain, self._errand = gain, (item.id, field, now.tic + 90 + int(walk / 3))
        return navigator.to_exit if self._errand is None else self._errand[1]

    def _worth(self, name: str) -> float:
        """How long a detour an item is worth, in map units."""
        health, armor, ammo, weapon = self._now.variables[:4]
        if name in _GUNS:
            return _GUN if weapon <= _PISTOL or ammo < 3 else 0.0
        if name in _HEALING and health < 85:
            return min(_HEALING[name], 100 - health) * (100 - health) * _HEAL
        if name in ("GreenArmor", "BlueArmor") and armor < 50:
            return 500.0
        if name in ("Clip", "ClipBox", "Backpack") and weapon <= _PISTOL and ammo < 15:
            return 500.0
        return 0.0

    def _choose_enemy(self) -> _Enemy | None:
        now = self._now
        is_sprinting = self._navigator.cost(self._navigator.to_exit, self._place) < _SPRINT_RANGE
        reach = 70 if is_sprinting or now.tic < self._truce_until else _FIGHT_RANGE
        in_view = {label.object_id for label in now.state.labels}
        eye = (*self._place, now.variables[engine.Z] + things.EYE_HEIGHT)
        open_doors = [d for d, tic in self._used_at.items() if 20 < now.tic - tic < _DOOR_OPEN_TICS]
        # Aim from where the player will be when the shot leaves.
        drift_x, drift_y = (3 * now.variables[v] for v in (engine.VELOCITY_X, engine.VELOCITY_Y))
        enemies = []
        for body in self._objects:
            if body.name in _MONSTERS:
                feet = (body.position_x, body.position_y, body.position_z)
                place = (feet[0] - drift_x, feet[1] - drift_y)
                distance = math.dist(place, self._place)
                urgency = _URGENCY.get(body.name, _OTHER_URGENCY)
                if distance < reach * max(urgency, 0.9) and (
                    body.id in in_view or self._navigator.has_shot(eye, feet, open_doors)
                ):
                    enemies.append(_Enemy(distance, place, urgency))
        enemy = min(
            enemies,
            key=lambda e: (
                e.distance / (e.urgency if e.distance > 100 else 2)
                + _TURN_COST * abs(self._bearing(e.place))
            ),
            default=None,
        )
        dealt = now.variables[engine.DAMAGE_DEALT]
        if enemy is None or dealt != self._last_hit[0]:
            self._last_hit = (dealt, now.tic)
        elif now.tic - self._last_hit[1] > 100:
            # It can be seen but not hit, as through a slit.
            self._truce_until = now.tic + 70
        return enemy

    def _should_fire(self, enemy: _Enemy, bearing: float) -> bool:
        weapon = self._now.variables[engine.WEAPON]
        if weapon == _ROCKET_LAUNCHER and enemy.distance < _SPLASH_RANGE:
            return False
        return abs(bearing) < math.atan2(24, enemy.distance) + math.radians(8)

    def _turn(self, buttons: np.ndarray, bearing: float) -> None:
        # A step turns 7 degrees, or up to 14 if either turn button was down in the last one.
        was_turning = self._now.buttons[actions.TURN_LEFT] or self._now.buttons[actions.TURN_RIGHT]
        if abs(bearing) > math.radians(9 if was_turning else 3.6):
            buttons[actions.TURN_LEFT if bearing > 0 else actions.TURN_RIGHT] = 1

    def _walk(self, buttons: np.ndarray, course: float, speed: float = _WALK_SPEED) -> None:
        """Thrust in whichever direction brings the velocity closest to a walk along `course`."""
        vx, vy = self._now.variables[engine.VELOCITY_X], self._now.variables[engine.VELOCITY_Y]
        cos, sin = math.cos(self._angle), math.sin(self._angle)
        ahead = speed * math.cos(course) - 0.67 * (vx * cos + vy * sin)
        left = speed * math.sin(course) - 0.67 * (vy * cos - vx * sin)
        forward, side = min(
            ((0, 0), *_THRUSTS), key=lambda t: math.hypot(ahead - 3 * t[0], left - 3 * t[1])
        )
        # A strafe that barely helps only makes the path weave.
        side = side if abs(left) > 2 else 0
        buttons[[actions.MOVE_FORWARD, actions.MOVE_LEFT, actions.MOVE_RIGHT]] = (
            forward,
            side > 0,
            side < 0,
        )

    def _sidestep(self, buttons: np.ndarray, bearing: float, enemy: _Enemy) -> None:
        """Hold the distance. Strafe to dodge, or to correct an aim too fine for a turn."""
        if _DODGE and enemy.distance > _DODGE:
            if not self._can_strafe(self._dodge):
                self._dodge = -self._dodge
            side = self._dodge
        elif buttons[actions.TURN_LEFT] or buttons[actions.TURN_RIGHT]:
            if _BRAKE:
                self._walk(buttons, 0.0, 0.0)
            return
        elif abs(bearing) * enemy.distance > 10:
            side = 1 if bearing > 0 else -1
        else:
            return
        if self._can_strafe(side):
            buttons[actions.MOVE_LEFT if side > 0 else actions.MOVE_RIGHT] = 1

    def _can_strafe(self, side: int) -> bool:
        x, y = self._place
        there = (x - 48 * side * math.sin(self._angle), y + 48 * side * math.cos(self._angle))
        return self._navigator.is_safe(self._place, there)

    def _is_stuck(self, is_fighting: bool) -> bool:
        """Whether to wriggle in a random direction, after too long in one place."""
        tic = self._now.tic
        if math.dist(self._place, self._anchor[0]) > 40:
            self._anchor = (self._place, tic)
        elif tic - self._anchor[1] > (140 if is_fighting else 70):
            self._anchor, self._used_at = (self._place, tic), {}
            self._wriggle_until = tic + int(self._rng.integers(12, 32))
            self._wriggle = self._angle + self._rng.uniform(-2.5, 2.5)
        return tic < self._wriggle_until

    def _switch_nearby(self) -> Point | None:
        if self._navigator.cost(self._navigator.to_exit, self._place) > 24:
            return None
        points = [nearest_point(line, *self._place, 16.0) for line in self._exit_lines()]
        return min(points, key=lambda point: math.dist(point, self._place), default=None)

    def _exit_lines(self) -> list[Any]:
        exits = self._navigator.geometry.exits
        return [e for e in exits if e["kind"] != EXIT_SWITCH or side_of(e, *self._place) > 0]

    def _should_use(self, path: np.ndarray) -> bool:
        reach = (USE_RANGE * math.cos(self._angle), USE_RANGE * math.sin(self._angle))
        tic = self._now.tic
        for line in self._navigator.geometry.doors:
            if side_of(line, *self._place) > 0 and 0 <= crossing(line, *self._place, *reach) < 0.95:
                door = int(line["back"])
                # A second press would shut it again.
                is_open = tic - self._used_at.get(door, -_DOOR_OPEN_TICS) < _DOOR_OPEN_TICS
                if is_open or all(side_of(line, x, y) > 0 for x, y in path):
                    return False
                self._used_at[door] = tic
                return True
        return any(0 <= crossing(line, *self._place, *reach) < 1 for line in self._exit_lines())


def _wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi
