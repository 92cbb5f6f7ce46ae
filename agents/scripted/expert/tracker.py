"""A map with movers as the expert takes it to be, from its own deeds and the engine's heights."""

import numpy as np

from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.moving.actions import HIGH, LOW, TOP, effects
from doom_hrl_envs.doom.level.moving.plans import State, is_lasting, widest
from doom_hrl_envs.doom.level.moving.terrain import SPEEDS, Terrain
from doom_hrl_envs.doom.maps import specials

# No door or lift stands still for this long before it goes back.
_SETTLED_TICS = 170
_START_TICS = 16
_LEAST_LEFT = 250.0
_FURTHEST_STEP = 24.0  # a tic; anything further is a teleport


class Tracker:
    """`rest` are the heights that the sectors will settle at, and `live` those that they have.

    `news` counts what may change the way to go, and `changes` what may change the plan.
    """

    def __init__(self, terrain: Terrain, first: GameState) -> None:
        assert first.heights is not None
        self._terrain, self._before, self.rows = terrain, first, terrain.actions.rows
        self.live = first.heights[:, [0, 0, 1]]
        self.rest, self._reach = self.live.copy(), self.live.copy()
        self.is_used, self._lasts = np.zeros(len(self.rows), bool), is_lasting(self.rows)
        self.moved_at, self.motion = np.full(len(self.rest), first.tic), np.zeros_like(self.rest)
        self._set_off_at, self._deadline = self.moved_at.copy(), 0
        self._walked = np.flatnonzero(self.rows["trigger"] == specials.WALK)
        self._lines = terrain.structure.lines[self.rows["line"][self._walked]]
        self._is_displaced = np.zeros(len(self.rest), bool)
        self.keys, self.tic = first.unlocks & specials.ALL_KEYS, first.tic
        self.news = self.changes = 0
        self.done: list[int] = []
        self._refresh()

    def state(self, cell: int) -> State:
        left = max(SPEEDS[1] * (self._deadline - self.tic), _LEAST_LEFT)
        return State(self.rest, self.widest(), left, self.keys, self.is_used, cell)

    def widest(self) -> np.ndarray:
        """All that the sectors have now, will have, or are on their way to."""
        return widest(widest(self.rest, self._reach), self.live)

    def update(self, now: GameState) -> None:
        before, self._before, self.tic = self._before, now, now.tic
        if now.heights is not before.heights and now.heights is not None:
            live = now.heights[:, [0, 0, 1]]
            has_moved = (live != self.live).any(axis=1)
            self.motion[has_moved] = (live - self.live)[has_moved]
            self.live, self.moved_at[has_moved] = live, now.tic
        if (keys := now.unlocks & specials.ALL_KEYS) != self.keys:
            self.keys = keys
            self._refresh()
        self._note_crossings(before, now)
        self._note_returns()

    def set_off(self, number: int) -> None:
        actions, action = self._terrain.actions, self.rows[number]
        sectors, results = actions.sectors_of(number), self._results[actions.span(number)]
        self.is_used[number], self._set_off_at[sectors] = not action["repeats"], self.tic
        tics = abs(results - self.rest[sectors]).max(initial=0) / action["speed"] + action["wait"]
        self._deadline = max(self._deadline, self.tic + int(tics))
        if self._lasts[number]:
            self.rest = self.rest.copy()
            self.rest[sectors] = results
            self.done.append(number)
            self.changes += 1
        self._reach[sectors] = results
        self._refresh()

    def give_up(self, number: int) -> None:
        self.is_used[number] = True
        self.changes += 1
        self._refresh()

    def is_moving(self, sectors: np.ndarray, tics: int = 8) -> np.ndarray:
        return self.tic - self.moved_at[sectors] < tics

    def _refresh(self) -> None:
        self._results, self.is_live = effects(
            self._terrain.actions, self.rest, self.keys, self.is_used
        )
        self.news += 1

    def _note_crossings(self, before: GameState, now: GameState) -> None:
        (x, y), (to_x, to_y) = (one.variables[engine.X : engine.Y + 1] for one in (before, now))
        dx, dy, lines = to_x - x, to_y - y, self._lines
        if max(abs(dx), abs(dy)) > _FURTHEST_STEP * (now.tic - before.tic):
            self.news += 1
            return
        first, second = ((lines[f"x{n}"] - x) * dy - (lines[f"y{n}"] - y) * dx for n in "12")
        width, height = lines["x2"] - lines["x1"], lines["y2"] - lines["y1"]
        was, now_is = (
            (at_x - lines["x1"]) * height > (at_y - lines["y1"]) * width
            for at_x, at_y in ((x, y), (to_x, to_y))
        )
        for number in self._walked[((first > 0) != (second > 0)) & (was != now_is)].tolist():
            sectors = self._terrain.actions.sectors_of(number)
            # A sector that is under way takes no other action.
            is_busy = self._is_displaced[sectors].all() and not self._lasts[number]
            if self.is_live[number] and len(sectors) and not is_busy:
                self.set_off(number)

    def _note_returns(self) -> None:
        rest, live = self.rest, self.live
        is_displaced = (live[:, LOW] < rest[:, LOW]) | (live[:, HIGH] > rest[:, HIGH])
        is_displaced |= live[:, TOP] != rest[:, TOP]
        is_old = self.tic - self._set_off_at > _START_TICS
        is_returning = (self.motion[:, LOW] > 0) | (self.motion[:, TOP] < 0) | ~is_displaced
        is_over = is_old & is_returning & (self._reach != rest).any(axis=1)
        quiet = self.tic - np.maximum(self.moved_at, self._set_off_at)
        is_settled = (quiet > _SETTLED_TICS) & (is_displaced | (rest[:, LOW] != rest[:, HIGH]))
        if is_settled.any():
            self.rest = rest = np.where(is_settled[:, None], live, rest)
            self.changes += 1
            self._refresh()
        self._reach[is_over | is_settled] = rest[is_over | is_settled]
        self.news += bool(is_over.any() or (is_displaced != self._is_displaced).any())
        self._is_displaced = is_displaced
