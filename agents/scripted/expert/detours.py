"""Which item, if any, is worth a detour."""

import math
from collections.abc import Hashable

from doom_hrl_envs.agents.scripted.expert.belief import Belief
from doom_hrl_envs.agents.scripted.expert.routes import Route, Routes

_GUNS = frozenset({"Shotgun", "SuperShotgun", "Chaingun", "PlasmaRifle"})
_HEALING = {"Stimpack": 10, "Medikit": 25, "Soulsphere": 100, "Megasphere": 100}
_PISTOL_SLOT = 2
_SEARCH_RANGE = 640.0
# This near to a subgoal, nothing is worth turning aside for.
_HOME_STRETCH = 400.0


class Detours:
    def __init__(self, routes: Routes) -> None:
        self._routes, self.current = routes, routes.direct
        self._item: Hashable = None
        self._deadline = 0
        self._given_up: set[Hashable] = set()

    def give_up(self) -> None:
        if self._item is not None:
            self._given_up.add(self._item)
        self._item, self.current = None, self._routes.direct

    def route(self, now: Belief) -> Route:
        items = {item.id: item for item in now.things if _worth(item.name, now)}
        if self._item in items and now.tic < self._deadline:
            return self.current
        self.give_up()
        routes, place = self._routes, now.place
        to_goal, best_gain, chosen = routes.cost(routes.to_goal, *place), 0.0, None
        for item in items.values() if to_goal > _HOME_STRETCH else ():
            there, worth = (item.x, item.y), _worth(item.name, now)
            apart = math.dist(there, place)
            if item.id in self._given_up or apart > _SEARCH_RANGE:
                continue
            onward = routes.cost(routes.to_goal, *there) - to_goal
            if apart + onward < worth:
                walk = routes.cost(routes.to_item(*there), *place)
                if (gain := worth - 1.25 * walk - onward) > best_gain:
                    best_gain, chosen = gain, (item.id, there, walk)
        if chosen:
            self._item, there, walk = chosen
            self.current = routes.by_way_of(*there, worth=50.0)
            self._deadline = now.tic + 175 + int(walk / 2)
        return self.current


def _worth(name: str, now: Belief) -> float:
    """How long a detour an item is worth, in map units."""
    health, armor, ammo, slot = now.status
    if name in _GUNS:
        return 900.0 if slot <= _PISTOL_SLOT or ammo < 3 else 0.0
    if name in _HEALING and health < 90:
        return min(_HEALING[name], 100 - health) * (110 - health) * 0.8
    if name in ("GreenArmor", "BlueArmor") and armor < 50:
        return 700.0
    if name in ("Clip", "ClipBox", "Backpack") and slot <= _PISTOL_SLOT and ammo < 15:
        return 500.0
    return 0.0
