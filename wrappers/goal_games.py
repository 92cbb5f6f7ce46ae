"""What each game offers as goals: its achievements, and the places that can be walked to."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.doom import achievements
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.walks import places_within


class GoalGame(ABC):
    """`game` is the bare env. Lengths are in map units."""

    achievements: tuple[str, ...]

    def __init__(self, game: Any) -> None:
        self.game = game

    def pose(self, slot: int) -> np.void:
        return self.game.poses()[1][slot]

    @abstractmethod
    def label(self, slot: int) -> str:
        """Of where the episode plays, for an error's text."""

    @abstractmethod
    def offered(self, slot: int) -> list[str]:
        """The achievements that can happen in the episode."""

    @abstractmethod
    def places(self, slot: int, limit: float) -> np.ndarray:
        """Those within a walk of `limit`, as (x, y) rows."""

    @abstractmethod
    def ends(self, info: dict[str, Any]) -> tuple[Any, Any]:
        """Whether the game terminated, and whether it was truncated."""


class _Doom(GoalGame):
    achievements = achievements.ACHIEVEMENTS

    def label(self, slot: int) -> str:
        return f"map {self._map(slot).name}"

    def offered(self, slot: int) -> list[str]:
        settings, features = self.game.settings, achievements.features_of(self._map(slot))
        return features.offered(settings.skill, settings.monsters > 0)

    def places(self, slot: int, limit: float) -> np.ndarray:
        pose, own_level = self.pose(slot), getattr(self.game, "level", None)
        level = own_level(pose["map"]) if own_level else level_of(self._map(slot))
        return places_within(level, pose["x"], pose["y"], pose["unlocks"], limit)[0]

    def ends(self, info: dict[str, Any]) -> tuple[Any, Any]:
        outcome = info.get("outcome", "")
        return np.isin(outcome, ("exit", "death")), np.isin(outcome, "timeout")

    def _map(self, slot: int) -> Any:
        return self.game.settings.maps[self.pose(slot)["map"]]


class _Moba(GoalGame):
    def __init__(self, game: Any) -> None:
        # Imported late, as the Doom envs start faster without the MOBA.
        from doom_hrl_envs.moba import subtasks
        from doom_hrl_envs.moba.rules import lane

        super().__init__(game)
        self.achievements = subtasks.ACHIEVEMENTS
        self._offered = subtasks.offered_in(game.scenario)
        has_jungle = "target_monster" in game.action_layout.buttons
        ends = (lane.HALF_LENGTH, lane.JUNGLE_HALF_WIDTH if has_jungle else lane.HALF_WIDTH)
        metres = np.meshgrid(*(np.arange(-end, end + 0.1, 0.5) for end in ends))
        self._lane = lane.UNITS_A_METRE * np.stack(metres, -1).reshape(-1, 2)

    def label(self, slot: int) -> str:
        return f"the scenario {self.game.scenario}" if self.game.scenario else "the MOBA"

    def offered(self, slot: int) -> list[str]:
        return self._offered

    def places(self, slot: int, limit: float) -> np.ndarray:
        pose = self.pose(slot)
        return self._lane[np.hypot(*(self._lane - [pose["x"], pose["y"]]).T) <= limit]

    def ends(self, info: dict[str, Any]) -> tuple[Any, Any]:
        outcome = info.get("outcome", "")
        # Both sides can also fall in one tick.
        is_late = np.asarray(info.get("seconds", np.inf)) >= self.game.time_limit
        timed_out = np.isin(outcome, "draw") & is_late
        return np.isin(outcome, ("win", "loss", "draw")) & ~timed_out, timed_out


def goal_game(game: Any) -> GoalGame:
    if not hasattr(game, "poses"):
        raise UsageError(
            "GoalConditioned needs a Doom env, the sketch or the MOBA, single or natively "
            f"vectorised; got {game}"
        )
    return _Doom(game) if hasattr(game, "settings") else _Moba(game)
