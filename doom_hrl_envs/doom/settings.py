"""The arguments of a Doom env, in ViZDoom or in the sketch."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.core.tiers import FREEDOOM, Tier
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.maps import things, unlocks
from doom_hrl_envs.doom.maps.map_sets import (
    GameMap,
    MapSource,
    data_of,
    map_names,
    select_maps,
    tiers_of,
)
from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps, warn_of_gaps

TIME_LIMIT = Tier.time_limit
STATUS_HIGH = np.array([200, 200, 600, 9], np.float32)
# The workers' practice scenarios, with their time limits.
SCENARIOS = {"attack": 10.0, "tool": 5.0, "resource": 5.0}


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
    monsters: float
    # Each map has a time limit by its size, and `tic_limit` is the longest.
    has_own_limits: bool = False
    messages: bool = True

    def tic_limit_on(self, game_map: GameMap) -> int:
        return own_tic_limit(game_map) if self.has_own_limits else self.tic_limit

    def rules(self) -> dict[str, Any]:
        """All but the maps. A saved game holds the message that it shows, so that counts too."""
        return {name: own for name, own in vars(self).items() if name != "maps"}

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


@functools.lru_cache(maxsize=1024)
def own_tic_limit(game_map: GameMap) -> int:
    """Five minutes, and one more for every 400 lines and every 30 monsters at skill 3."""
    data = data_of(game_map)
    monsters = things.of_types(things.present(data.things, 3), things.MONSTERS)
    minutes = math.ceil(5 + len(data.linedefs) / 400 + len(monsters) / 30)
    return round(min(60 * minutes, FREEDOOM.time_limit)) * TICS_PER_SECOND


def make_settings(
    level: str | Sequence[str] = "level1",
    split: str | None = None,
    maps: MapSource | Sequence[MapSource] | None = None,
    skill: int = 3,
    frame_skip: int = 4,
    resolution: tuple[int, int] = (160, 120),
    time_limit: float | None = None,
    scenario: str | None = None,
    monsters: float = 1.0,
    tier: str | None = None,
    messages: bool = True,
    **unknown: Any,
) -> DoomSettings:
    if unknown:
        raise UsageError(f"unknown argument {next(iter(unknown))!r}")
    checks.one_of("scenario", scenario, [None, *SCENARIOS])
    chosen = select_maps(level, split, maps, tier)
    level = (tier or "level1") if map_names(level) else level
    tiers = tiers_of(level)
    has_own_limits = time_limit is None and not scenario and tiers == [FREEDOOM]
    if has_own_limits:
        time_limit = max(map(own_tic_limit, chosen)) / TICS_PER_SECOND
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
        monsters=checks.number("monsters", monsters, 0, 1),
        maps=chosen,
        has_own_limits=has_own_limits,
        messages=checks.one_of("messages", messages, (True, False)),
    )
    if is_quest or scenario or monsters < 1:
        warn_of_gaps("routes leave", settings.maps, geometry_gaps)
    return settings
