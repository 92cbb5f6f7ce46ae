"""The rules of a Doom episode, shared by the single and the vector env."""

import copy
import dataclasses
import warnings
import zlib
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import TURN_LEFT, TURN_RIGHT, USE
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.tiers import TIERS
from doom_hrl_envs.doom import achievements
from doom_hrl_envs.doom.achievements import features_of
from doom_hrl_envs.doom.draws import Draw
from doom_hrl_envs.doom.engine import engine, watcher
from doom_hrl_envs.doom.engine.engine import Engine, EngineSettings
from doom_hrl_envs.doom.engine.game_files import files_for
from doom_hrl_envs.doom.episode_maps import EpisodeMap, episode_map
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.quests import blocker_of, needed_unlocks, watched_tags
from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.maps import things
from doom_hrl_envs.doom.maps.contents import distance_to_exit
from doom_hrl_envs.doom.maps.map_sets import (
    GameMap,
    contents_of,
    data_of,
)
from doom_hrl_envs.doom.maps.mapdata import map_format
from doom_hrl_envs.doom.maps.movers import has_movers
from doom_hrl_envs.doom.maps.unmodelled import UnmodelledWarning
from doom_hrl_envs.doom.settings import DoomSettings

REWARDS = {"running": 0.0, "exit": 10.0, "death": -1.0, "timeout": -1.0, "script": 0.0}

_NO_BUTTONS = [0] * 7
# The others are the restoring env's own.
_SAVED_FIELDS = [
    field.name
    for field in dataclasses.fields(GameState)
    if field.name not in ("game_map", "engine_state", "life", "map_index")
]
# A switch's reach, and a tic's run past it.
_EXIT_REACH = USE_RANGE + 32


def shows_fuzz(game_map: GameMap) -> bool:
    if game_map.level in TIERS and not TIERS[game_map.level].may_have_spectres:
        return False
    is_named = game_map.file is not None and game_map.file.names_fuzz
    return is_named or bool(contents_of(game_map).thing_types & things.FUZZY)


def _has_scripts(game_map: GameMap) -> bool:
    if game_map.file is None:
        return False
    has_code = {"DECORATE", "LOADACS"} & {*game_map.file.rule_lumps}
    return bool(has_code) or map_format(game_map.lumps()) != "Doom"


class Game:
    """One player's run of episodes. Its engine starts with the first one.

    A copy (by pickle or fork) has no engine. It replays the episode so far in one of its own.
    """

    def __init__(self, settings: DoomSettings) -> None:
        self.settings = settings
        privileges = frozenset({"pose", "placement"} if settings.scenario else ())
        self.engine_settings = EngineSettings(
            settings.skill, settings.resolution, privileges, settings.messages
        )
        self.engine: Engine | None = None
        self.state: GameState | None = None
        self.draw = Draw(0, 0)
        # The episode's last saved state, if any, and the buttons since then or since its start.
        self._saved: dict[str, Any] | None = None
        self._history: list[list[int]] = []
        self._episodes = self._lives = self._turn_tics = 0
        # A saved game lacks the engine's count of the damage dealt.
        self._earlier_damage = 0.0
        self._warned: set[GameMap] = set()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"engine": None}

    @property
    def seed(self) -> int:
        return self.draw.seed

    def request(self, *privileges: str) -> None:
        """Have the engine supply more than the observation, from the next reset on."""
        for name in privileges:
            checks.one_of("privilege", name, engine.PRIVILEGES)
        wanted = self.engine_settings.privileges | set(privileges)
        if wanted != self.engine_settings.privileges:
            self.engine_settings = dataclasses.replace(self.engine_settings, privileges=wanted)
            self.close()

    def reset(self, draw: Draw) -> GameState:
        self._episodes += 1
        return self._begin(draw)

    def step(self, buttons: list[int]) -> GameState:
        before = self.state
        if before is None or before.outcome != "running":
            raise gym.error.ResetNeeded("no episode is running; call reset() first")
        running = self._running_engine()
        # Stays None if the engine fails, so that the episode cannot go on.
        self.state = None
        tics = min(self.settings.frame_skip, self._tic_limit - before.tic)
        engine_state = running.advance(buttons, tics)
        self._history.append(buttons)
        self._turn_tics = self._turn_tics + tics if buttons[TURN_LEFT] or buttons[TURN_RIGHT] else 0
        if engine_state is None:
            now = self._end_of_map(before, buttons, tics)
        else:
            variables = engine_state.game_variables.tolist()
            variables[engine.DAMAGE_DEALT] += self._earlier_damage
            kills = before.kills + int(variables[engine.KILLS] - before.variables[engine.KILLS])
            screen, tic = engine_state.screen_buffer, before.tic + tics
            now = GameState(
                before.game_map, engine_state, screen, variables, buttons, False, tic, kills
            )
        if now.tic >= self._tic_limit and now.outcome == "running":
            now.outcome = "timeout"
            now.reward += REWARDS["timeout"]
        now.needed, now.given, now.map_index = before.needed, before.given, before.map_index
        now.life, now.steps = (self._episodes, self._lives), before.steps + 1
        now.achieved, now.achieved_on = before.achieved, before.achieved_on
        if before.heights is not None and not now.is_fresh:
            now.heights = running.moved_heights(before.heights)
        self._achieve(now, 0 if now.is_fresh else self._deeds(before, now))
        self.state = now
        return now

    def save(self) -> dict[str, Any]:
        """The episode as plain data. It goes on from that, as it does after a `load`."""
        now = self.state
        if now is None:
            raise gym.error.ResetNeeded("there is no episode to save; call reset() first")
        if self._saved is None or self._history:
            running = self._running_engine() if now.outcome == "running" else None
            self.state = None
            saved = {name: copy.copy(getattr(now, name)) for name in _SAVED_FIELDS}
            saved |= {"seed": self.seed, "subgoal": self.draw.subgoal, "lives": self._lives}
            saved |= {
                "turn_tics": self._turn_tics,
                "game": running.save(now.buttons) if running else b"",
            }
            saved["checksum"] = zlib.crc32(saved["game"])
            self._load(saved, now.map_index)
            self.state = now
        assert self._saved is not None
        return copy.deepcopy(self._saved)

    def load(self, saved: dict[str, Any], map_index: int) -> GameState:
        if zlib.crc32(saved["game"]) != saved["checksum"]:
            raise InputError("the state is damaged: its saved game has changed")
        self._episodes += 1
        return self._load(copy.deepcopy(saved), map_index)

    def close(self) -> None:
        if self.engine is not None:
            self.engine.close()
        self.engine = self.state = None

    def _begin(self, draw: Draw) -> GameState:
        self.state = self._saved = None
        self.draw, self._history, self._lives = draw, [], 0
        reuses_engine = self.engine is not None
        try:
            now = self._spawn(tic=0, kills=0)
        except engine.EngineError:
            # An engine that died between episodes cost nothing, so the caller need not hear of it.
            if not reuses_engine:
                raise
            self._lives = 0
            now = self._spawn(tic=0, kills=0)
        self._achieve(now, 0)
        self.state = now
        return now

    def _load(self, saved: dict[str, Any], map_index: int) -> GameState:
        self.state, self.draw = None, Draw(map_index, saved["seed"], saved["subgoal"])
        game_map, engine_state = self.settings.maps[map_index], None
        self._enter(game_map)
        if saved["game"]:
            episode = episode_map(self.settings, self.draw)
            engine_state = self._engine_for(game_map, episode, True).load(
                episode.spec, saved["game"], saved["buttons"], saved["turn_tics"]
            )
            counted = engine_state.game_variables[engine.DAMAGE_DEALT].item()
            self._earlier_damage = saved["variables"][engine.DAMAGE_DEALT] - counted
        self._saved, self._history = saved, []
        self._lives, self._turn_tics = saved["lives"], saved["turn_tics"]
        fields = {name: copy.copy(saved[name]) for name in _SAVED_FIELDS}
        life = (self._episodes, self._lives)
        self.state = GameState(game_map, engine_state, life=life, map_index=map_index, **fields)
        return self.state

    def _enter(self, game_map: GameMap) -> None:
        self._features = features_of(game_map)
        self._tic_limit = self.settings.tic_limit_on(game_map)

    def _running_engine(self) -> Engine:
        if self.engine is None or not self.engine.is_usable:
            history = self._history
            if self._saved:
                self._load(self._saved, self.draw.map)
            else:
                self._begin(self.draw)
            for buttons in history:
                self.step(buttons)
        assert self.engine is not None
        return self.engine

    def _deeds(self, before: GameState, now: GameState) -> int:
        """The achievements that lie in a step, and not in the state that it leads to."""
        old, new = before.variables, now.variables
        deeds = achievements.EXITED if now.outcome == "exit" else 0
        if now.buttons[USE] and not before.buttons[USE]:
            # The press acts in the step's first tic, after that tic's turn.
            turned = (new[engine.ANGLE] - old[engine.ANGLE] + 180) % 360 - 180
            degrees = old[engine.ANGLE] + turned / (now.tic - before.tic)
            deeds |= self._features.of_press(old[engine.X], old[engine.Y], degrees, before.unlocks)
        if now.kills > before.kills and new[engine.DAMAGE_DEALT] > old[engine.DAMAGE_DEALT]:
            deeds |= achievements.FIRST_KILL
        if sum(new[engine.ARSENAL :]) > sum(old[engine.ARSENAL :]):
            deeds |= achievements.TOOK_WEAPON
        return deeds

    def _achieve(self, now: GameState, deeds: int) -> None:
        rooms = self._features.rooms_at(now.variables[engine.X], now.variables[engine.Y])
        if (
            new := (deeds | achievements.of_place(rooms, now.unlocks & self._features.shown))
            & ~now.achieved
        ):
            now.achieved |= new
            now.achieved_on = achievements.stamped(now.achieved_on, new, now.steps)

    def _end_of_map(self, before: GameState, buttons: list[int], tics: int) -> GameState:
        assert self.engine is not None
        has_died, engine_tic, variables = self.engine.ending()
        variables[engine.DAMAGE_DEALT] += self._earlier_damage
        tic = before.tic + min(max(engine_tic - before.engine_state.tic, 1), tics)
        kills = before.kills + int(variables[engine.KILLS] - before.variables[engine.KILLS])
        if has_died and self.settings.restarts_on_death:
            now = self._spawn(tic, kills)
            now.reward = REWARDS["death"]
            return now
        outcome = "death" if has_died else "exit"
        if not has_died and _has_scripts(before.game_map):
            exits = contents_of(before.game_map).exits
            if distance_to_exit(exits, *self.engine.position()) > _EXIT_REACH:
                outcome = "script"
        return dataclasses.replace(
            before,
            screen=before.screen.copy(),
            variables=variables,
            buttons=buttons,
            is_fresh=False,
            tic=tic,
            kills=kills,
            reward=REWARDS[outcome],
            outcome=outcome,
        )

    def _engine_for(self, game_map: GameMap, episode: EpisodeMap, is_new_episode: bool) -> Engine:
        current, has_fuzz = self.engine, shows_fuzz(game_map)
        files = files_for(game_map, episode.edited)
        is_fit = current is not None and current.is_usable and current.files == files
        if current is None or not is_fit or (is_new_episode and (has_fuzz or current.draws_fuzz)):
            self.close()
            self.engine = current = Engine(self.engine_settings, files, episode.spec, has_fuzz)
        return current

    def _spawn(self, tic: int, kills: int) -> GameState:
        start = self._scenario_start()
        game_map, is_first_life = self.settings.maps[self.draw.map], self._lives == 0
        episode = episode_map(self.settings, self.draw)
        given, heights = episode.done, None
        is_followed = has_movers(game_map) and "heights" in self.engine_settings.privileges
        # The tags of a map with movers come from its plan, which a plain env is spared.
        is_watched = is_followed or self.settings.is_quest or not has_movers(game_map)
        tags = watched_tags(game_map) if is_watched else {}
        commands = [watcher.watch_command(*pair) for pair in tags.items()]
        commands += watcher.give_commands(given)
        if is_followed:
            # Imported late, as the plain envs start faster without the compiler.
            from doom_hrl_envs.doom.level.moving.reports import report_commands

            commands += report_commands(game_map, self.settings.frame_skip)
            sectors = (episode.data or data_of(game_map)).sectors
            heights = np.column_stack([sectors["floor"], sectors["ceiling"]]).astype(np.float32)
        current = self._engine_for(game_map, episode, is_first_life)
        engine_state = current.begin(episode.spec, self.seed + self._lives, commands, is_first_life)
        if start is not None:
            engine_state = current.place(*start)
        self._lives, self._turn_tics, self._earlier_damage = self._lives + 1, 0, 0.0
        self._enter(game_map)
        screen, variables = engine_state.screen_buffer, engine_state.game_variables.tolist()
        now = GameState(game_map, engine_state, screen, variables, _NO_BUTTONS, True, tic, kills)
        now.heights = heights
        if is_followed and game_map not in self._warned and (blocker := blocker_of(game_map)):
            self._warned.add(game_map)
            message = f"map {game_map.name} has no known route: {blocker}"
            warnings.warn(message, UnmodelledWarning, stacklevel=2)
        now.needed = needed_unlocks(game_map) if self.settings.is_quest else None
        now.life, now.given, now.map_index = (self._episodes, self._lives), given, self.draw.map
        return now

    def _scenario_start(self) -> tuple[float, float, float] | None:
        """Where a practice episode starts. A map with no such place passes it on to the next."""
        settings = self.settings
        if settings.scenario is None or self.draw.subgoal:
            return None
        # Imported late, as the plain envs start faster without the compiler.
        from doom_hrl_envs.doom.level.builder import level_of
        from doom_hrl_envs.doom.level.scenarios import no_start_error, scenario_starts

        for _ in settings.maps:
            starts = scenario_starts(
                level_of(settings.maps[self.draw.map]), settings.scenario, settings.skill
            )
            if len(starts):
                return starts[["x", "y", "degrees"]][self.seed % len(starts)].item()
            self.draw = self.draw._replace(map=(self.draw.map + 1) % len(settings.maps))
        raise no_start_error(settings.scenario)
