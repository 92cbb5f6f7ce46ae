"""The expert: follows the plan, fights, collects what it needs and opens doors."""

import math

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.scripted.expert import planner
from doom_hrl_envs.agents.scripted.expert.belief import Belief
from doom_hrl_envs.agents.scripted.expert.detours import Detours
from doom_hrl_envs.agents.scripted.expert.routes import Route, cost_at, routes_of
from doom_hrl_envs.agents.scripted.expert.tactics import FOR_CALM, TACTICS, WITHOUT_EVASION
from doom_hrl_envs.agents.scripted.privileged import PrivilegedAgent
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.arrays import leg_of
from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps, warn_of_gaps
from doom_hrl_envs.doom.settings import DoomSettings

_TICS_BETWEEN_PLANS = 8
# In units of route. It keeps the luck of the trials from changing the tactic at every plan.
_LOYALTY, _ERRAND_LOYALTY = 120.0, 1500.0
# In each round: the trials of every remaining tactic, and how many tactics go on to the next.
_ROUNDS = ((3, 5), (5, 3), (8, 1))
# After this long without progress, progress soon outweighs any danger.
_PATIENCE_TICS = 105
_STUCK_TICS, _WANDER_TICS = 280, 24
_CLOSE, _OUT_OF_MIND = 400.0, 900.0


class ExpertAgent(PrivilegedAgent):
    def __init__(self) -> None:
        super().__init__(_Expert, ("pose", "objects", "sectors"), core_count())

    def attach(self, envs: VectorEnv) -> VectorEnv:
        attached = super().attach(envs)
        warn_of_gaps("the expert's routes leave", self._games[0].settings.maps, geometry_gaps)
        return attached


class _Expert:
    def __init__(self, first: GameState, settings: DoomSettings, rng: np.random.Generator) -> None:
        self._rng, self._tics = rng, settings.frame_skip
        self._belief = Belief(first, settings.skill)
        self._take_leg(0, first)
        self._route = self._direct
        self._tactic = self._next_plan = self._wandered_at = 0
        self._closest, self._progress_at = math.inf, first.tic

    def act(self, now: GameState) -> np.ndarray:
        belief, buttons = self._belief, DOOM_ACTIONS.press()
        belief.update(now)
        if (leg := leg_of(belief.level.frame[0], now.unlocks)) != self._leg:
            self._take_leg(leg, now)
        route = self._detours.route(now)
        stalled = self._stalled_for(now, route)
        if min(stalled, now.tic - self._wandered_at) > _STUCK_TICS:
            # The sketch sees a way here that the engine does not have.
            self._tactic = int(self._rng.choice(np.flatnonzero(TACTICS["veer"])))
            self._wandered_at, self._next_plan = now.tic, now.tic + _WANDER_TICS
        elif now.tic >= self._next_plan:
            self._tactic = self._plan(route, stalled)
            self._next_plan, route = now.tic + _TICS_BETWEEN_PLANS, self._detours.current
        planner.follow(belief.worlds, belief.level, route, self._tactic, self._tics, buttons)
        return buttons

    def _take_leg(self, leg: int, now: GameState) -> None:
        routes = routes_of(now.game_map, leg)
        self._leg, self._detours, self._direct = leg, Detours(routes), routes.direct

    def _stalled_for(self, now: GameState, route: Route) -> int:
        to_go = cost_at(self._belief.level, route.first, *now.variables[engine.X : engine.Y + 1])
        if route is not self._route or to_go < self._closest - 16:
            self._route, self._closest, self._progress_at = route, to_go, now.tic
        return now.tic - self._progress_at

    def _plan(self, route: Route, stalled: int) -> int:
        nearest, nearest_awake = self._belief.nearest_monsters()
        if nearest > _OUT_OF_MIND:
            return 0
        # Putting danger off always looks good over a short horizon, so evasion needs a cause.
        may_evade = nearest_awake < _CLOSE and stalled < 2 * _PATIENCE_TICS
        count = len(TACTICS) if may_evade else WITHOUT_EVASION
        count = count if nearest_awake < _OUT_OF_MIND else FOR_CALM
        haste = 1 + (stalled / _PATIENCE_TICS) ** 3
        tactic, value = self._best(route, count, haste)
        if route is not self._direct and nearest_awake < _CLOSE:
            # Pressing on may be safer than fetching the item.
            onward, onward_value = self._best(self._direct, FOR_CALM, haste)
            if onward_value > value + _ERRAND_LOYALTY:
                self._detours.give_up()
                return onward
        return tactic

    def _best(self, route: Route, count: int, haste: float) -> tuple[int, float]:
        """The best of the first `count` tactics, and its value. Close rivals get more trials."""
        belief, totals, tried = self._belief, np.zeros(count), 0
        numbers, scratch = np.arange(count), DOOM_ACTIONS.press()
        for trials, kept in _ROUNDS:
            seeds = self._rng.integers(2**63, size=trials, dtype=np.uint64)
            planner.try_tactics(
                belief.worlds,
                belief.level,
                route,
                self._tics,
                haste,
                numbers,
                seeds,
                scratch,
                totals,
            )
            tried += trials
            values = totals / tried + _LOYALTY * (np.arange(count) == self._tactic)
            numbers = numbers[np.argsort(-values[numbers], kind="stable")[:kept]]
            if belief.nearest_monsters()[1] > 1.5 * _CLOSE:
                break
        return int(numbers[0]), values[numbers[0]]
