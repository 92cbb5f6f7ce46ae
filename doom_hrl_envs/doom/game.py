"""The rules of a Doom episode, shared by the single and the vector env."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.core.tiers import TIERS, Tier
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.engine.bundle import locate_maps
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND, Engine, EngineSettings
from doom_hrl_envs.doom.level.quests import needed_unlocks, watched_tags
from doom_hrl_envs.doom.level.structure import USE_RANGE
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.contents import distance_to_exit
from doom_hrl_envs.doom.maps.map_sets import (
    GameMap,
    MapSource,
    contents_of,
    map_index,
    select_maps,
    tiers_of,
)
from doom_hrl_envs.doom.maps.mapdata import map_format
from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps, warn_of_gaps

TIME_LIMIT = Tier.time_limit
REWARDS = {"running": 0.0, "exit": 10.0, "death": -1.0, "timeout": -1.0, "script": 0.0}
STATUS_HIGH = np.array([200, 200, 600, 9], np.float32)
# The workers' practice scenarios, with their time limits.
SCENARIOS = {"attack": 10.0, "tool": 5.0, "resource": 5.0}

_NO_BUTTONS = [0] * 7
# A switch's reach, and a tic's run past it.
_EXIT_REACH = USE_RANGE + 32


@dataclass(frozen=True)
class DoomSettings:
    """An env's checked arguments."""

    maps: tuple[GameMap, ...]
    skill: int
    frame_skip: int
    resolution: tuple[int, int]
    tic_limit: int
    restarts_on_death: bool
    scenario: str | None
    is_quest: bool

    def observation_space(self) -> gym.spaces.Dict:
        width, height = self.resolution
        return gym.spaces.Dict(
            screen=gym.spaces.Box(0, 255, (height, width, 3), np.uint8), status=self.status_space()
        )

    def status_space(self) -> gym.spaces.Box:
        high = np.array(
            [*STATUS_HIGH, *unlocks.keys_in(unlocks.ALL_KEYS) * self.is_quest], np.float32
        )
        return gym.spaces.Box(np.zeros_like(high), high)


def make_settings(
    level: str | Sequence[str] = "level1",
    split: str | None = None,
    maps: MapSource | Sequence[MapSource] | None = None,
    skill: int = 3,
    frame_skip: int = 4,
    resolution: tuple[int, int] = (160, 120),
    time_limit: float | None = None,
    scenario: str | None = None,
    **unknown: Any,
) -> DoomSettings:
    if unknown:
        raise UsageError(f"unknown argument {next(iter(unknown))!r}")
    checks.one_of("scenario", scenario, [None, *SCENARIOS])
    tiers = tiers_of(level)
    is_quest = any(tier.is_quest for tier in tiers)
    if time_limit is None:
        time_limit = SCENARIOS[scenario] if scenario else max(tier.time_limit for tier in tiers)
    size = tuple(resolution) if isinstance(resolution, list | tuple) else resolution
    checks.one_of("resolution", size, sorted(engine.RESOLUTIONS))
    settings = DoomSettings(
        skill=checks.whole_number("skill", skill, 1, 5),
        frame_skip=checks.whole_number("frame_skip", frame_skip, 1, TICS_PER_SECOND),
        resolution=(int(size[0]), int(size[1])),
        tic_limit=round(checks.number("time_limit", time_limit, 0.1, 86_400) * TICS_PER_SECOND),
        restarts_on_death=isinstance(level, str) and tiers[0].restarts_on_death,
        scenario=scenario,
        is_quest=is_quest,
        maps=select_maps(level, split, maps),
    )
    if is_quest or scenario:
        warn_of_gaps("routes leave", settings.maps, geometry_gaps)
    return settings


def draw_episode(maps: Sequence[GameMap], rng: np.random.Generator, choice: Any) -> tuple[int, int]:
    """A map's index and an episode seed. Choosing the map does not change the seed."""
    drawn, seed = int(rng.integers(len(maps))), int(rng.integers(2**31))
    index = drawn if choice is None else map_index(maps, choice)
    maps[index].check_unchanged()
    return index, seed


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


@dataclass(slots=True)
class GameState:
    """The game after a reset or step. `engine_state` is ViZDoom's last before any exit or death."""

    game_map: GameMap
    engine_state: Any
    screen: np.ndarray
    variables: list[float]
    buttons: list[int]
    # The player has just appeared at the start: after a reset, or a death in the competition.
    is_fresh: bool
    tic: int
    kills: int
    reward: float = 0.0
    outcome: str = "running"
    # In a quest, the unlocks of the map's plan; elsewhere None.
    needed: int | None = None
    # The number of the game's episode, and of the player's life in it.
    life: tuple[int, int] = (0, 0)

    def tics_since(self, before: "GameState | None") -> int | None:
        """None if `before` is of another life. A wrapper may have skipped the states between."""
        return self.tic - before.tic if before and before.life == self.life else None

    @property
    def unlocks(self) -> int:
        return int(self.variables[engine.UNLOCKS]) % 2**unlocks.MAX_UNLOCKS

    @property
    def terminated(self) -> bool:
        return self.outcome in ("exit", "death", "script")

    @property
    def truncated(self) -> bool:
        return self.outcome == "timeout"

    def status(self) -> list[float]:
        health, armor, ammo, weapon = self.variables[:4]
        # Compared one by one, which is several times faster than clipping a small array.
        status = [
            0 if health < 0 else 200 if health > 200 else health,
            200 if armor > 200 else armor,
            0 if ammo < 0 else 600 if ammo > 600 else ammo,
            0 if weapon < 0 else weapon,
        ]
        return status if self.needed is None else [*status, *unlocks.keys_in(self.unlocks)]

    def observation(self) -> dict[str, np.ndarray]:
        return {"screen": self.screen, "status": np.array(self.status(), np.float32)}

    def info(self) -> dict[str, Any]:
        info = {
            "outcome": self.outcome,
            "map": self.game_map.name,
            "seconds": self.tic / TICS_PER_SECOND,
            "kills": self.kills,
        }
        if self.needed is not None:
            counts = unlocks.subgoal_info(self.needed, self.unlocks, self.outcome == "exit")
            info |= {name: int(count) for name, count in counts.items()}
        return info


class Game:
    """One player's run of episodes. Its engine starts with the first one.

    A copy (by pickle or fork) has no engine. It replays the episode so far in one of its own.
    """

    def __init__(self, settings: DoomSettings) -> None:
        self.settings = settings
        privileges = frozenset({"pose", "placement"} if settings.scenario else ())
        self.engine_settings = EngineSettings(settings.skill, settings.resolution, privileges)
        self.engine: Engine | None = None
        self.state: GameState | None = None
        self.seed = 0
        self._locations: list[Any] = []
        self._map = 0
        self._history: list[list[int]] = []
        self._episodes = self._lives = 0

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"engine": None, "_locations": []}

    def request(self, *privileges: str) -> None:
        """Have the engine supply more than the observation, from the next reset on."""
        for name in privileges:
            checks.one_of("privilege", name, engine.PRIVILEGES)
        wanted = self.engine_settings.privileges | set(privileges)
        if wanted != self.engine_settings.privileges:
            self.engine_settings = dataclasses.replace(self.engine_settings, privileges=wanted)
            self.close()

    def reset(self, map_number: int, seed: int) -> GameState:
        self._episodes += 1
        return self._begin(map_number, seed)

    def _begin(self, map_number: int, seed: int) -> GameState:
        self.state = None
        self._map, self.seed, self._history, self._lives = map_number, seed, [], 0
        reuses_engine = self.engine is not None
        try:
            self.state = self._spawn(tic=0, kills=0)
        except engine.EngineError:
            # An engine that died between episodes cost nothing, so the caller need not hear of it.
            if not reuses_engine:
                raise
            self._lives = 0
            self.state = self._spawn(tic=0, kills=0)
        return self.state

    def step(self, buttons: list[int]) -> GameState:
        before = self.state
        if before is None or before.outcome != "running":
            raise gym.error.ResetNeeded("no episode is running; call reset() first")
        if self.engine is None or not self.engine.is_usable:
            before = self._replay()
        assert self.engine is not None
        # Stays None if the engine fails, so that the episode cannot go on.
        self.state = None
        tics = min(self.settings.frame_skip, self.settings.tic_limit - before.tic)
        engine_state = self.engine.advance(buttons, tics)
        self._history.append(buttons)
        if engine_state is None:
            now = self._end_of_map(before, buttons, tics)
        else:
            variables = engine_state.game_variables.tolist()
            kills = before.kills + int(variables[engine.KILLS] - before.variables[engine.KILLS])
            screen, tic = engine_state.screen_buffer, before.tic + tics
            now = GameState(
                before.game_map, engine_state, screen, variables, buttons, False, tic, kills
            )
        if now.tic >= self.settings.tic_limit and now.outcome == "running":
            now.outcome = "timeout"
            now.reward += REWARDS["timeout"]
        self.state, now.needed, now.life = now, before.needed, (self._episodes, self._lives)
        return now

    def close(self) -> None:
        if self.engine is not None:
            self.engine.close()
        self.engine = self.state = None

    def _end_of_map(self, before: GameState, buttons: list[int], tics: int) -> GameState:
        assert self.engine is not None
        has_died, engine_tic, variables = self.engine.ending()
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

    def _spawn(self, tic: int, kills: int) -> GameState:
        current = self.engine
        has_engine = current is not None and current.is_usable
        if not has_engine:
            # Looked up again for each engine, in case the cache folder was cleared.
            self._locations = locate_maps(self.settings.maps)
        start = self._scenario_start()
        files, marker = self._locations[self._map]
        game_map, is_first_life = self.settings.maps[self._map], self._lives == 0
        has_fuzz = shows_fuzz(game_map)
        if current is not None and is_first_life:
            has_engine &= not (has_fuzz or current.draws_fuzz)
        if current is None or not has_engine or current.files != files:
            self.close()
            self.engine = current = Engine(self.engine_settings, files, marker, has_fuzz)
        seed, tags = self.seed + self._lives, watched_tags(game_map)
        engine_state = current.begin(marker, seed, tags, settles=is_first_life)
        if start is not None:
            engine_state = current.place(*start)
        self._lives += 1
        screen, variables = engine_state.screen_buffer, engine_state.game_variables.tolist()
        now = GameState(game_map, engine_state, screen, variables, _NO_BUTTONS, True, tic, kills)
        now.needed = needed_unlocks(game_map) if self.settings.is_quest else None
        now.life = (self._episodes, self._lives)
        return now

    def _scenario_start(self) -> tuple[float, float, float] | None:
        """Where a practice episode starts. A map with no such place passes it on to the next."""
        settings = self.settings
        if settings.scenario is None:
            return None
        # Imported late, as the plain envs start faster without the compiler.
        from doom_hrl_envs.doom.level.builder import level_of
        from doom_hrl_envs.doom.level.scenarios import no_start_error, scenario_starts

        for _ in settings.maps:
            starts = scenario_starts(
                level_of(settings.maps[self._map]), settings.scenario, settings.skill
            )
            if len(starts):
                return starts[["x", "y", "degrees"]][self.seed % len(starts)].item()
            self._map = (self._map + 1) % len(settings.maps)
        raise no_start_error(settings.scenario)

    def _replay(self) -> GameState:
        history = self._history
        state = self._begin(self._map, self.seed)
        for buttons in history:
            state = self.step(buttons)
        return state
