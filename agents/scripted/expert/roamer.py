"""The expert on a map with movers: it works lifts and switches, and fights what it meets."""

import math

import numpy as np

from doom_hrl_envs.agents.scripted.expert import driving, tactics
from doom_hrl_envs.agents.scripted.expert.belief import MoversBelief
from doom_hrl_envs.agents.scripted.expert.errands import Errands
from doom_hrl_envs.agents.scripted.expert.pilot import NO_ACTION, Pilot
from doom_hrl_envs.agents.scripted.expert.routes import SIGNPOST
from doom_hrl_envs.agents.scripted.expert.tracker import Tracker
from doom_hrl_envs.core import actions
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.moving import sites
from doom_hrl_envs.doom.level.moving.actions import HIGH, LOW, TOP
from doom_hrl_envs.doom.level.moving.ground import patch_heights
from doom_hrl_envs.doom.level.moving.terrain import terrain_of
from doom_hrl_envs.doom.level.planar import crossing, nearest_point, side_of
from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.maps import specials, things
from doom_hrl_envs.doom.settings import DoomSettings

_STUCK_TICS, _WANDER_TICS, _PATIENCE_TICS, _TRUCE_TICS = 105, 20, 100, 70
_ANSWER_TICS = 8
# In map units: how near a monster is shot at, by the weapon's slot.
_REACHES, _ARMS_LENGTH = (
    {1: 130.0, 2: 480.0, 3: 480.0, 4: 700.0, 5: 700.0, 6: 600.0, 7: 400.0},
    80.0,
)
_WEAK, _FEW_SHOTS = 35, 12
# In units of route: from where a line is tried, and from where it is faced.
_AT_GOAL, _NEARLY = 100.0, 20.0
_CELLS_AHEAD, _LAUNCHER_SLOT = 14, 5


class Roamer:
    def __init__(self, first: GameState, settings: DoomSettings, rng: np.random.Generator) -> None:
        self._rng, self._tics, self._before = rng, settings.frame_skip, first
        self._terrain = terrain = terrain_of(first.game_map)
        self._belief, self._tracker = MoversBelief(first, settings.skill), Tracker(terrain, first)
        self._pilot = Pilot(terrain, self._tracker)
        self._belief.update(first)
        self._errands = Errands(self._pilot, self._belief)
        # Blank, as it stands still to shoot.
        self._posts = np.zeros(len(terrain.owners), SIGNPOST)
        self._cell, self._news, self._room = 0, -1, np.empty((0, 3), np.float32)
        self._tics_in_vain = self._truce_until = self._wander_until = 0
        self._progress_at = self._hit_at = first.tic
        self._anchor, self._wander = self._belief.place, DOOM_ACTIONS.press()
        # The action last pressed or shot at, when, and its sectors' motion before.
        self._tried: tuple[int, int, np.ndarray] | None = None

    def act(self, now: GameState) -> np.ndarray:
        belief, pilot, before, self._before = self._belief, self._pilot, self._before, now
        belief.update(now)
        self._tracker.update(now)
        self._note_answer(now)
        if now.variables[engine.DAMAGE_DEALT] > before.variables[engine.DAMAGE_DEALT]:
            self._hit_at, self._tics_in_vain = now.tic, 0
        if self._locate(now):
            self._note_bosses()
            self._errands.update(now, self._cell, self._tracker.rest, self._suit_worth())
            pilot.update(self._cell)
        buttons, field = DOOM_ACTIONS.press(), pilot.field
        if self._fight(now, buttons) or field is None:
            return buttons
        buttons[:] = 0
        if self._is_stuck(now):
            return self._wander
        if not self._work(now, field, buttons) and not self._must_wait(field):
            driving.drive(belief.worlds, belief.level, field, self._tics, pilot.is_daring, buttons)
        return buttons

    def _locate(self, now: GameState) -> bool:
        """False in the air."""
        terrain, tracker, player = self._terrain, self._tracker, self._belief.worlds[0]["bodies"][0]
        if tracker.news != self._news or not len(self._room):
            self._news = tracker.news
            self._room = patch_heights(terrain.graph.patches, tracker.widest(), True)
        place = now.variables[engine.X : engine.Z + 1]
        cell = driving.locate(self._belief.level, terrain.owners, self._room, *place)
        self._cell = cell if cell >= 0 else self._cell
        self._news = self._news if cell >= 0 else -1
        return cell >= 0 and player["z"] <= player["floor"] + 24

    def _note_answer(self, now: GameState) -> None:
        """A press or a shot has worked once its sectors move in a new way."""
        if self._tried is None:
            return
        (number, tic, motion), tracker = self._tried, self._tracker
        sectors = self._terrain.actions.sectors_of(number)
        is_new = (np.sign(tracker.motion[sectors]) != motion).any(axis=1)
        if (is_new & (tracker.moved_at[sectors] > tic)).any():
            tracker.set_off(number)
            self._tried, self._progress_at = None, now.tic
        elif now.tic >= tic + _ANSWER_TICS * (
            1 + (tracker.rows["trigger"][number] == specials.SHOOT)
        ):
            self._tried = None

    def _note_bosses(self) -> None:
        """Go for the bosses when the plan wants them dead."""
        pilot, tracker = self._pilot, self._tracker
        is_open = (tracker.rows["trigger"] == specials.KILL) & ~tracker.is_used
        for number in np.flatnonzero(is_open).tolist():
            name = (things.MONSTERS | things.TARGETS)[tracker.rows["thing"][number]]
            alive = [thing for thing in self._belief.things if thing.name == name]
            if not alive and len(self._terrain.actions.sectors_of(number)):
                (tracker.set_off if tracker.tic else tracker.give_up)(number)
            elif alive and pilot.order[:1] == [number] and tracker.tic % 64 < self._tics:
                boss = min(alive, key=lambda one: math.dist((one.x, one.y), self._belief.place))
                pilot.errand = (boss.x, boss.y), self._terrain.cells_near(boss.x, boss.y, 160)
                pilot.rethink()

    def _suit_worth(self) -> float:
        return 0.0 if self._pilot.field is None else min(self._pilot.to_go / 5, 2000.0)

    def _fight(self, now: GameState, buttons: np.ndarray) -> bool:
        """Shoot at what is in view, as long as that does it harm."""
        belief, (health, _, ammo, slot) = self._belief, now.variables[:4]
        floor = self._terrain.graph.patches[self._terrain.owners[self._cell]]
        is_pressed = floor["damage"] > 0 or (health < _WEAK and self._pilot.errand is not None)
        reach = _REACHES.get(int(slot), _ARMS_LENGTH) * (
            1 if ammo > _FEW_SHOTS or slot > 4 else 0.6
        )
        if is_pressed or now.tic < self._truce_until:
            reach = _ARMS_LENGTH
        if not tactics.shoot(belief.worlds, belief.level, self._posts, reach, self._tics, buttons):
            return False
        self._tics_in_vain += self._tics
        if self._tics_in_vain > _PATIENCE_TICS:
            self._truce_until = now.tic + _TRUCE_TICS
            # Even one at arm's length may be out of reach.
            self._tics_in_vain *= self._tics_in_vain < _PATIENCE_TICS + _TRUCE_TICS // 2
            return False
        if self._pilot.field:
            driving.dodge(belief.worlds, belief.level, self._pilot.field, buttons)
        return True

    def _is_stuck(self, now: GameState) -> bool:
        """After a while with nothing near moving, it notes a setback and steps aside at random."""
        tracker, place = self._tracker, self._belief.place
        movers = self._movers_ahead(self._pilot.field)
        if math.dist(place, self._anchor) > 64 or tracker.is_moving(movers).any():
            self._anchor, self._progress_at = place, now.tic
        is_waiting = (tracker.live[movers] != tracker.rest[movers]).any()
        if now.tic - max(self._progress_at, self._hit_at) > _STUCK_TICS * (1 + is_waiting):
            self._pilot.rethink()
            self._pilot.update(self._cell)
            self._pilot.note_stall(self._cell)
            side = self._rng.choice(["left", "right"])
            # A barrel may be in the way.
            may_shoot = self._pilot.is_daring and now.variables[engine.WEAPON] != _LAUNCHER_SLOT
            extra = self._rng.choice(["move_forward", f"turn_{side}", *["attack"] * may_shoot])
            self._wander = DOOM_ACTIONS.press(f"move_{side}", str(extra))
            self._progress_at, self._wander_until = (
                now.tic,
                now.tic + int(self._rng.integers(_WANDER_TICS)),
            )
        return now.tic < self._wander_until

    def _movers_ahead(self, field: driving.Field | None) -> np.ndarray:
        cells = [self._cell]
        while field and len(cells) < _CELLS_AHEAD and field.costs[cells[-1]] < np.inf:
            cells.append(field.following[cells[-1]])
        movers = self._terrain.graph.patches["movers"][self._terrain.owners[cells]]
        return movers[movers >= 0]

    def _must_wait(self, field: driving.Field) -> bool:
        """For a floor ahead that is still rising to carry the way."""
        tracker, movers = self._tracker, self._movers_ahead(field)
        z = self._before.variables[engine.Z]
        is_low = (tracker.live[movers, LOW] < z - 24) & (tracker.rest[movers, HIGH] >= z - 24)
        is_rising = tracker.is_moving(movers) & (tracker.motion[movers, LOW] > 0)
        return bool((is_low & is_rising).any())

    def _work(self, now: GameState, field: driving.Field, buttons: np.ndarray) -> bool:
        """Face the line to be pressed or shot, and do so. False if the player is not there yet."""
        number, tracker = self._pilot.action, self._tracker
        action, (x, y) = tracker.rows[number], self._belief.place
        is_tool = action["trigger"] in (specials.USE, specials.MANUAL, specials.SHOOT)
        if number == NO_ACTION or not is_tool or field.costs[self._cell] > _AT_GOAL:
            return False
        line, is_shot = (
            self._terrain.structure.lines[action["line"]],
            action["trigger"] == specials.SHOOT,
        )
        angle, reach = math.radians(now.variables[engine.ANGLE]), 2048 if is_shot else USE_RANGE - 1
        along = crossing(line, x, y, reach * math.cos(angle), reach * math.sin(angle))
        is_there = field.costs[self._cell] <= (0 if is_shot else _NEARLY)
        sectors = self._terrain.actions.sectors_of(number)
        # A second press would shut a door that is opening.
        is_opening = (tracker.is_moving(sectors) & (tracker.motion[sectors, TOP] > 0)).any()
        if 0 <= along < 1 and side_of(line, x, y) > 0 and (is_there or not is_shot):
            if self._tried is None and not now.buttons[actions.USE] and not is_opening:
                motion = np.sign(tracker.motion[sectors]) * tracker.is_moving(sectors)[:, None]
                self._tried = (number, now.tic, motion)
                buttons[actions.ATTACK if is_shot else actions.USE] = 1
                buttons[actions.TURN_LEFT] = buttons[actions.TURN_RIGHT] = 0
                return True
            return is_there
        if is_there:
            aim = nearest_point(line, x, y, sites.AIM_MARGIN * (1 + is_shot))
            tactics.face(self._belief.worlds, *aim, reach, self._tics, buttons)
        return is_there
