"""Which item, or which boss, is worth a walk on a map with movers."""

import math

import numpy as np

from doom_hrl_envs.agents.scripted.expert.belief import EngineBelief, Thing
from doom_hrl_envs.agents.scripted.expert.pilot import Pilot
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.moving.ground import patch_heights

# Each gun's slot, and its worth in map units of detour.
_GUNS = {"Shotgun": (3, 3000), "SuperShotgun": (3, 3000), "Chaingun": (4, 3000)}
_GUNS |= {"PlasmaRifle": (6, 2000)}
# A weapon is drawn when it is picked up, and no button puts it away.
_UNWANTED = frozenset({"Chainsaw", "RocketLauncher"})
# The kind of ammunition, and how much.
_AMMUNITION = {"Clip": (0, 7), "ClipBox": (0, 50), "Backpack": (0, 30), "Chaingun": (0, 10)}
_AMMUNITION |= {"Shell": (1, 4), "ShellBox": (1, 20), "Shotgun": (1, 4), "SuperShotgun": (1, 8)}
_AMMUNITION |= {"Cell": (3, 20), "CellPack": (3, 100)}
# By kind: the damage that one unit does, the slot that fires it, and the most that is carried.
_STOCKS = ((10, 2, 200), (60, 3, 50), (0, 5, 50), (20, 6, 300))
_HEALING = {"Stimpack": 10, "Medikit": 25}
_BOOSTS = {"Soulsphere": 2500, "Megasphere": 4000, "HealthBonus": 30, "ArmorBonus": 30}
_TICS_BETWEEN_LOOKS, _MOST_COMPARED, _REACH = 24, 3, 24.0


class Errands:
    def __init__(self, pilot: Pilot, belief: EngineBelief) -> None:
        self._pilot, self._belief = pilot, belief
        self._item: int | None = None
        self._given_up: set[int] = set()
        self._deadline = self._next_look = 0
        for weapon in (
            one for one in belief.things if one.name in _UNWANTED and belief.has_monsters()
        ):
            pilot.keep_off(weapon.x, weapon.y)
            beside = (one for one in belief.things if math.dist(one[2:4], weapon[2:4]) < 64)
            self._given_up |= {one.id for one in beside}

    def update(self, now: GameState, cell: int, heights: np.ndarray, suit_worth: float) -> None:
        pilot = self._pilot
        if self._item is not None:
            is_there = any(thing.id == self._item for thing in self._belief.things)
            if is_there and pilot.errand is not None and now.tic < self._deadline:
                return
            self._given_up.add(self._item)
            self._item = pilot.errand = None
            pilot.rethink()
        elif now.tic < self._next_look:
            return
        self._next_look, place = now.tic + _TICS_BETWEEN_LOOKS, self._belief.place
        has_enemies = self._belief.has_monsters()
        wanted = [
            (worth, thing)
            for thing in self._belief.things
            if (
                worth := suit_worth
                if thing.name == "RadSuit"
                else _worth(thing.name, now, has_enemies)
            )
            and math.dist((thing.x, thing.y), place) < worth
            and thing.id not in self._given_up
        ]
        if wanted and pilot.order:
            self._choose(wanted, now.tic, cell, heights)

    def _choose(
        self, wanted: list[tuple[float, Thing]], tic: int, cell: int, heights: np.ndarray
    ) -> None:
        pilot, terrain, options = self._pilot, self._pilot.terrain, []
        walks, room = pilot.walks(cell), patch_heights(terrain.graph.patches, heights, False)
        costs = np.append(walks.labels["cost"], np.inf)[np.append(walks.of_patches, -1)]
        for worth, thing in wanted:
            own = terrain.cell_at(thing.x, thing.y)
            if costs[terrain.owners[own]] > worth and terrain.owners[own] >= 0:
                continue
            cells = terrain.cells_near(thing.x, thing.y, _REACH)
            cells = cells[abs(room[terrain.owners[cells], 0] - thing.z) <= _REACH]
            if len(cells) and (walk := costs[terrain.owners[cells]].min()) < worth:
                options.append((walk / worth, walk, worth, thing, cells))
        direct = pilot.cost_from(cell) if options else 0
        for _, walk, worth, thing, cells in sorted(options, key=lambda one: one[0])[
            :_MOST_COMPARED
        ]:
            nearest = int(cells[costs[terrain.owners[cells]].argmin()])
            onward = pilot.cost_from(nearest)
            if onward < np.inf and walk + onward - direct < worth:
                self._item, self._deadline = thing.id, tic + 350 + int(walk / 2)
                pilot.errand = (thing.x, thing.y), cells
                pilot.rethink()
                return


def _worth(name: str, now: GameState, has_enemies: bool) -> float:
    """How long a detour an item is worth, in map units."""
    health, armor = now.variables[:2]
    if name in _HEALING:
        return max(min(_HEALING[name], 95 - health), 0) * (115 - health) * 2.5
    if not has_enemies:
        return _BOOSTS.get(name, 0) * (health < 100)
    if name in _BOOSTS:
        return _BOOSTS[name] * (health < 170)
    if name in ("GreenArmor", "BlueArmor"):
        return 25 * max((75 if name == "GreenArmor" else 150) - armor, 0)
    stocks, arsenal = now.variables[engine.STOCKS : engine.ARSENAL], now.variables[engine.ARSENAL :]
    if name in _GUNS and not arsenal[_GUNS[name][0] - 1]:
        return _GUNS[name][1]
    if name not in _AMMUNITION:
        return 0.0
    kind, amount = _AMMUNITION[name]
    damage, _, most = _STOCKS[kind]
    held = sum(
        n * each * bool(arsenal[slot - 1])
        for n, (each, slot, _) in zip(stocks, _STOCKS, strict=True)
    )
    is_usable = arsenal[_STOCKS[kind][1] - 1] or kind == 1
    return min(2500 * damage * amount / (held + 150), 3000) * bool(
        is_usable and stocks[kind] < 0.8 * most
    )
