"""The expert: follows the plan, fights, collects what it needs and opens doors."""

import math
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.scripted.expert import planner
from doom_hrl_envs.agents.scripted.expert.belief import Belief, EngineBelief, SketchBelief
from doom_hrl_envs.agents.scripted.expert.detours import Detours
from doom_hrl_envs.agents.scripted.expert.roamer import Roamer
from doom_hrl_envs.agents.scripted.expert.routes import Route, cost_at, routes_of
from doom_hrl_envs.agents.scripted.expert.tactician import CLOSE, TICS_BETWEEN_PLANS, best_tactic
from doom_hrl_envs.agents.scripted.expert.tactics import FOR_CALM, TACTICS, WITHOUT_EVASION
from doom_hrl_envs.agents.scripted.privileged import PrivilegedAgent, Script
from doom_hrl_envs.core import actions
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.arrays import leg_of
from doom_hrl_envs.doom.maps.map_sets import GameMap
from doom_hrl_envs.doom.maps.movers import has_movers
from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps, warn_of_gaps
from doom_hrl_envs.doom.settings import DoomSettings
from doom_hrl_envs.sketch.vector import SketchVectorEnv
from doom_hrl_envs.sketch.world import RUNNING

# In units of route: how much safer pressing on must be than fetching an item.
_ERRAND_LOYALTY = 1500.0
# After this long without progress, progress soon outweighs any danger.
_PATIENCE_TICS = 105
_STUCK_TICS, _WANDER_TICS = 280, 24
_OUT_OF_MIND = 900.0
_SIDES = [actions.MOVE_LEFT, actions.MOVE_RIGHT, actions.TURN_LEFT, actions.TURN_RIGHT]
_OTHER_SIDES = [actions.MOVE_RIGHT, actions.MOVE_LEFT, actions.TURN_RIGHT, actions.TURN_LEFT]


class ExpertAgent(PrivilegedAgent):
    """Plays in ViZDoom and in the sketch."""

    def __init__(self) -> None:
        super().__init__(_new_script, ("pose", "objects", "heights"), core_count())

    def attach(self, envs: VectorEnv) -> VectorEnv:
        base = envs.unwrapped
        self._sketch = base if isinstance(base, SketchVectorEnv) else None
        if self._sketch:
            for game_map in filter(has_movers, self._sketch.maps):
                raise InputError(
                    f"the expert cannot play {game_map.name} in the sketch, which has no lifts, "
                    "teleporters or moving floors; use an env that runs in ViZDoom"
                )
            self._make_slots(envs.num_envs)
            return envs
        super().attach(envs)
        maps = self._games[0].settings.maps
        warn_of_gaps("the expert's routes leave", maps, geometry_gaps)
        # The engine's list of sectors would take most of a step on a large map.
        for game in () if all(map(has_movers, maps)) else self._games:
            game.request("sectors")
        return envs

    def _act_in(self, slot: int) -> np.ndarray:
        if (sketch := self._sketch) is None:
            return super()._act_in(slot)
        now = sketch.slots[slot]
        if now["world"]["outcome"] != RUNNING:
            return DOOM_ACTIONS.press()
        if now["steps"] == 0 or slot not in self._scripts:
            belief, game_map = SketchBelief(sketch.level(now["map"])), sketch.maps[now["map"]]
            self._scripts[slot] = _Expert(belief, game_map, 0, sketch.settings, self._rngs[slot])
        buttons = self._scripts[slot].act(now)
        if now["camera"]["handed"] < 0:
            buttons[_SIDES] = buttons[_OTHER_SIDES]
        return buttons


def _new_script(first: GameState, settings: DoomSettings, rng: np.random.Generator) -> Script:
    if has_movers(first.game_map):
        return Roamer(first, settings, rng)
    return _Expert(EngineBelief(first, settings.skill), first.game_map, first.tic, settings, rng)


class _Expert:
    """On a map with no more than doors and levers."""

    def __init__(
        self,
        belief: Belief,
        game_map: GameMap,
        tic: int,
        settings: DoomSettings,
        rng: np.random.Generator,
    ) -> None:
        self._belief, self._map, self._rng, self._tics = belief, game_map, rng, settings.frame_skip
        self._take_leg(0)
        self._route = self._direct
        self._tactic = self._next_plan = self._wandered_at = 0
        self._closest, self._progress_at = math.inf, tic

    def act(self, now: Any) -> np.ndarray:
        belief, buttons = self._belief, DOOM_ACTIONS.press()
        belief.update(now)
        if (leg := leg_of(belief.level.frame[0], belief.unlocks)) != self._leg:
            self._take_leg(leg)
        route = self._detours.route(belief)
        stalled = self._stalled_for(route)
        if min(stalled, belief.tic - self._wandered_at) > _STUCK_TICS:
            # The sketch sees a way here that the engine does not have.
            self._tactic = int(self._rng.choice(np.flatnonzero(TACTICS["veer"])))
            self._wandered_at, self._next_plan = belief.tic, belief.tic + _WANDER_TICS
        elif belief.tic >= self._next_plan:
            self._tactic = self._plan(route, stalled)
            self._next_plan, route = belief.tic + TICS_BETWEEN_PLANS, self._detours.current
        planner.follow(belief.worlds, belief.level, route, self._tactic, self._tics, buttons)
        return buttons

    def _take_leg(self, leg: int) -> None:
        routes = routes_of(self._map, leg)
        self._leg, self._detours, self._direct = leg, Detours(routes), routes.direct

    def _stalled_for(self, route: Route) -> int:
        belief = self._belief
        to_go = cost_at(belief.level, route.first, *belief.place)
        if route is not self._route or to_go < self._closest - 16:
            self._route, self._closest, self._progress_at = route, to_go, belief.tic
        return belief.tic - self._progress_at

    def _plan(self, route: Route, stalled: int) -> int:
        nearest, nearest_awake = self._belief.nearest_monsters()
        if nearest > _OUT_OF_MIND:
            return 0
        # Putting danger off always looks good over a short horizon, so evasion needs a cause.
        may_evade = nearest_awake < CLOSE and stalled < 2 * _PATIENCE_TICS
        count = len(TACTICS) if may_evade else WITHOUT_EVASION
        count = count if nearest_awake < _OUT_OF_MIND else FOR_CALM
        haste = 1 + (stalled / _PATIENCE_TICS) ** 3
        tactic, value = self._best(route, count, haste)
        if route is not self._direct and nearest_awake < CLOSE:
            # Pressing on may be safer than fetching the item.
            onward, onward_value = self._best(self._direct, FOR_CALM, haste)
            if onward_value > value + _ERRAND_LOYALTY:
                self._detours.give_up()
                return onward
        return tactic

    def _best(self, route: Route, count: int, haste: float) -> tuple[int, float]:
        return best_tactic(self._belief, route, count, haste, self._tactic, self._tics, self._rng)
